module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x?x2>} : () -> (tensor<*xf32>)
    %up, %up.ctl = Const name("up") {dtype = f32, value = dense<0.3> : tensor<1x1x2x4xf32>} : () -> (tensor<*xf32>)
    %deep, %deep.ctl = Const name("deep") {dtype = f32, value = dense<0.3> : tensor<3x3x4x1xf32>} : () -> (tensor<*xf32>)
    %down, %down.ctl = Const name("down") {dtype = f32, value = dense<0.3> : tensor<1x1x4x2xf32>} : () -> (tensor<*xf32>)
    %narrow, %narrow.ctl = Const name("narrow") {dtype = f32, value = dense<0.3> : tensor<1x1x4x1xf32>} : () -> (tensor<*xf32>)
    %widen, %widen.ctl = Const name("widen") {dtype = f32, value = dense<0.3> : tensor<1x1x1x4xf32>} : () -> (tensor<*xf32>)
    %bias, %bias.ctl = Const name("bias") {dtype = f32, value = dense<0.5> : tensor<4xf32>} : () -> (tensor<*xf32>)
    %y, %y.ctl = _FloeInvertedResidual(%x, %up, %deep, %narrow, %widen, %bias, %down, %x) name("y") {depthwise_padding = "SAME", depthwise_strides = [1, 1, 1, 1], excite_activation = "sigmoid", excite_has_bias = 1, expand_activation = "clamp", expand_activation_args = [0.0 : f32, 6.0 : f32], expand_padding = "SAME", expand_strides = [1, 1, 1, 1], has_expand = 1, has_gate = 1, has_residual = 1} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
