module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x2x2>} : () -> (tensor<*xf32>)
    %unknown, %unknown.ctl = Placeholder name("unknown") {dtype = f32} : () -> (tensor<*xf32>)
    %bias, %bias.ctl = Placeholder name("bias") {dtype = f32, shape = #tf_type.shape<4>} : () -> (tensor<*xf32>)
    %lone, %lone.ctl = BiasAdd(%x, %bias) name("lone") {T = f32, data_format = "NCHW"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %spread, %spread.ctl = Transpose(%spread.channels_last, %spread.axes_1) name("spread") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %any_rank, %any_rank.ctl = Mul(%spread, %unknown) name("any_rank") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %axes, %axes.ctl = Const name("axes") {dtype = i32, value = dense<[2, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %mean, %mean.ctl = Mean(%spread, %axes) name("mean") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %softmax, %softmax.ctl = Softmax(%spread) name("softmax") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %spread.channels_last, %spread.channels_last.ctl = DepthToSpace(%spread.Transpose) name("spread/channels_last") {T = f32, block_size = 2, data_format = "NHWC"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %spread.axes, %spread.axes.ctl = Const name("spread/axes") {dtype = i32, value = dense<[0, 2, 3, 1]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %spread.Transpose, %spread.Transpose.ctl = Transpose(%x, %spread.axes) name("spread/Transpose") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %spread.axes_1, %spread.axes_1.ctl = Const name("spread/axes_1") {dtype = i32, value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
  }
}
