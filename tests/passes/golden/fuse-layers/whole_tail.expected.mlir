module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4x4x2>} : () -> (tensor<*xf32>)
    %y, %y.ctl = _FloeConvolution(%x, %conv.weights, %conv.scale, %biased.bias, %x) name("y") {activation = "clamp", activation_args = [0.0 : f32, 6.0 : f32], has_bias = 1, has_residual = 1, has_scale = 1, padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %biased.bias, %biased.bias.ctl = Const name("biased/bias") {dtype = f32, value = dense<[0.5, 1.5]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %conv.scale, %conv.scale.ctl = Const name("conv/scale") {dtype = f32, value = dense<[2.0, 3.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %conv.weights, %conv.weights.ctl = Const name("conv/weights") {dtype = f32, value = dense<0.3> : tensor<3x3x2x2xf32>} : () -> (tensor<*xf32>)
  }
}
