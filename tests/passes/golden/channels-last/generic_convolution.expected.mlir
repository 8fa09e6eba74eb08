module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x3x8x8>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x3x4>} : () -> (tensor<*xf32>)
    %y, %y.ctl = Transpose(%y.channels_last, %y.axes_1) name("y") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %y.channels_last, %y.channels_last.ctl = Conv(%y.Transpose, %w) name("y/channels_last") {T = f32, data_format = "CHANNELS_LAST", padding = "SAME", strides = [1, 2, 3, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y.axes, %y.axes.ctl = Const name("y/axes") {dtype = i32, value = dense<[0, 2, 3, 1]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %y.Transpose, %y.Transpose.ctl = Transpose(%x, %y.axes) name("y/Transpose") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %y.axes_1, %y.axes_1.ctl = Const name("y/axes_1") {dtype = i32, value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
  }
}
