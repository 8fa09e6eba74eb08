module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<1x3x2x2>} : () -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<-3> : tensor<i32>} : () -> (tensor<*xi32>)
    %wide, %wide.ctl = ExpandDims(%x, %axis) name("wide") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %conv, %conv.ctl = Conv2D(%wide, %w) name("conv") {T = f32, dilations = [1, 1, 2, 1], explicit_paddings = [0, 0, 0, 0, 4, 0, 0, 0], padding = "EXPLICIT", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %narrow, %narrow.ctl = Squeeze(%conv) name("narrow") {T = f32, squeeze_dims = [-3]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%narrow) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
