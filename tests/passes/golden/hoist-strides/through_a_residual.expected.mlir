module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x?x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<3x3x2x2xf32>} : () -> (tensor<*xf32>)
    %pick, %pick.ctl = Const name("pick") {dtype = f32, value = dense<0.3> : tensor<1x1x2x2xf32>} : () -> (tensor<*xf32>)
    %sum, %sum.ctl = _FloeConvolution(%x, %w, %sum.residual) name("sum") {explicit_paddings = [0, 0, 1, 1, 1, 1, 0, 0], has_residual = 1, padding = "EXPLICIT", strides = [1, 2, 2, 1]} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = _FloeConvolution(%sum, %pick) name("y") : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %sum.zeros, %sum.zeros.ctl = Const name("sum/zeros") {dtype = i32, value = dense<0> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %sum.strides, %sum.strides.ctl = Const name("sum/strides") {dtype = i32, value = dense<[1, 2, 2, 1]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %sum.residual, %sum.residual.ctl = StridedSlice(%x, %sum.zeros, %sum.zeros, %sum.strides) name("sum/residual") {Index = i32, T = f32, begin_mask = 15, end_mask = 15} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}
