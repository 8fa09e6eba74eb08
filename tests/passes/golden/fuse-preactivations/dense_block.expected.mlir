module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %a, %a.ctl = Placeholder name("a") {dtype = f32, shape = #tf_type.shape<?x4x4x1>} : () -> (tensor<*xf32>)
    %b, %b.ctl = Placeholder name("b") {dtype = f32, shape = #tf_type.shape<?x4x4x1>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<1x1x3x2xf32>} : () -> (tensor<*xf32>)
    %positive, %positive.ctl = _FloePreactivation(%a, %b, %a, %positive.mean, %positive.factor, %positive.offset) name("positive") {N = 3, has_norm = 1, rectifies = true} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = _FloeConvolution(%positive, %w) name("y") {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %positive.mean, %positive.mean.ctl = Const name("positive/mean") {dtype = f32, value = dense<4.0> : tensor<3xf32>} : () -> (tensor<*xf32>)
    %positive.factor, %positive.factor.ctl = Const name("positive/factor") {dtype = f32, value = dense<2.0> : tensor<3xf32>} : () -> (tensor<*xf32>)
    %positive.offset, %positive.offset.ctl = Const name("positive/offset") {dtype = f32, value = dense<4.0> : tensor<3xf32>} : () -> (tensor<*xf32>)
  }
}
