module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x7x7x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (tensor<*xf32>)
    %conv, %conv.ctl = Conv2D(%x, %w) name("conv") {T = f32, dilations = [1, 2, 2, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%conv) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
