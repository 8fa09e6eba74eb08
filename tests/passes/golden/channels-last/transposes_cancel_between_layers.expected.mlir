module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x3x8x8>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x3x2>} : () -> (tensor<*xf32>)
    %bias, %bias.ctl = Placeholder name("bias") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %y, %y.ctl = Transpose(%y.channels_last, %y.axes) name("y") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %conv.channels_last, %conv.channels_last.ctl = Conv2D(%conv.Transpose, %w) name("conv/channels_last") {T = f32, data_format = "NHWC", explicit_paddings = [0, 0, 1, 2, 3, 4, 0, 0], padding = "EXPLICIT", strides = [1, 2, 3, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %conv.axes, %conv.axes.ctl = Const name("conv/axes") {dtype = i32, value = dense<[0, 2, 3, 1]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %conv.Transpose, %conv.Transpose.ctl = Transpose(%x, %conv.axes) name("conv/Transpose") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %biased.channels_last, %biased.channels_last.ctl = BiasAdd(%conv.channels_last, %bias) name("biased/channels_last") {T = f32, data_format = "NHWC"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %scaled.channels_last, %scaled.channels_last.ctl = Mul(%biased.channels_last, %scaled.Transpose) name("scaled/channels_last") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %scaled.Transpose, %scaled.Transpose.ctl = Const name("scaled/Transpose") {dtype = f32, value = dense<[[[[2.0, 3.0]]]]> : tensor<1x1x1x2xf32>} : () -> (tensor<*xf32>)
    %joined.channels_last, %joined.channels_last.ctl = ConcatV2(%scaled.channels_last, %conv.channels_last, %joined.axis) name("joined/channels_last") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %joined.axis, %joined.axis.ctl = Const name("joined/axis") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %y.channels_last, %y.channels_last.ctl = MaxPool(%joined.channels_last) name("y/channels_last") {data_format = "NHWC", ksize = [1, 2, 1, 1], padding = "VALID", strides = [1, 2, 1, 1]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y.axes, %y.axes.ctl = Const name("y/axes") {dtype = i32, value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
  }
}
