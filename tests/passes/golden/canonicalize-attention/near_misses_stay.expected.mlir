module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %q, %q.ctl = Placeholder name("q") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %k, %k.ctl = Placeholder name("k") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %keep, %keep.ctl = Placeholder name("keep") {dtype = i1, shape = #tf_type.shape<?x1x?x?>} : () -> (tensor<*xi1>)
    %low, %low.ctl = Const name("low") {dtype = f32, value = dense<-1.0e+09> : tensor<f32>} : () -> (tensor<*xf32>)
    %yes, %yes.ctl = Const name("yes") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %rotation, %rotation.ctl = Const name("rotation") {dtype = i32, value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %dims, %dims.ctl = Shape(%q) name("dims") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %all, %all.ctl = Fill(%dims, %yes) name("all") {T = i1} : (tensor<*xi32>, tensor<*xi1>) -> (tensor<*xi1>)
    %both, %both.ctl = LogicalAnd(%all, %keep) name("both") : (tensor<*xi1>, tensor<*xi1>) -> (tensor<*xi1>)
    %masked, %masked.ctl = SelectV2(%both, %q, %low) name("masked") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %product, %product.ctl = BatchMatMulV2(%k, %q) name("product") {T = f32, adj_y = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %rotated, %rotated.ctl = Transpose(%product, %rotation) name("rotated") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}
