module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x?x2>} : () -> (tensor<*xf32>)
    %up, %up.ctl = Const name("up") {dtype = f32, value = dense<0.3> : tensor<1x1x2x4xf32>} : () -> (tensor<*xf32>)
    %deep, %deep.ctl = Const name("deep") {dtype = f32, value = dense<0.3> : tensor<3x3x4x1xf32>} : () -> (tensor<*xf32>)
    %down, %down.ctl = Const name("down") {dtype = f32, value = dense<0.3> : tensor<1x1x4x2xf32>} : () -> (tensor<*xf32>)
    %wide, %wide.ctl = _FloeConvolution(%x, %up) name("wide") {activation = "clamp", activation_args = [0.0 : f32, 6.0 : f32], padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = _FloeInvertedResidual(%wide, %deep, %down) name("y") {depthwise_padding = "SAME", depthwise_strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
