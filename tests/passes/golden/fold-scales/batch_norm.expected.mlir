module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<[[[[2.0, 6.0], [6.0, 12.0]]]]> : tensor<1x1x2x2xf32>} : () -> (tensor<*xf32>)
    %conv, %conv.ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %norm, %norm.ctl = BiasAdd(%conv, %norm.bias) name("norm") {T = f32, data_format = "NHWC"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Relu(%norm) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %norm.bias, %norm.bias.ctl = Const name("norm/bias") {dtype = f32, value = dense<2.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  }
}
