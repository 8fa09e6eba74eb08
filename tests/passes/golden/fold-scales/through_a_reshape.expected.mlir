module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<[[1.0, 2.0, 4.0, 8.0]]> : tensor<1x4xf32>} : () -> (tensor<*xf32>)
    %v, %v.ctl = Const name("v") {dtype = f32, value = dense<1.0> : tensor<1x4xf32>} : () -> (tensor<*xf32>)
    %heads, %heads.ctl = Const name("heads") {dtype = i32, value = dense<[-1, 2, 2]> : tensor<3xi32>} : () -> (tensor<*xi32>)
    %pairs, %pairs.ctl = Const name("pairs") {dtype = i32, value = dense<[-1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %s, %s.ctl = Const name("s") {dtype = f32, value = dense<[[1.0, 2.0], [4.0, 8.0]]> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
    %a, %a.ctl = MatMul(%x, %w) name("a") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %split, %split.ctl = Reshape(%a, %heads) name("split") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%split) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = MatMul(%x, %v) name("b") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %rows, %rows.ctl = Reshape(%b, %pairs) name("rows") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %mixed, %mixed.ctl = Mul(%rows, %s) name("mixed") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
