module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x3x4x5>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x2x3>} : () -> (tensor<*xf32>)
    %two, %two.ctl = Const name("two") {dtype = i32, value = dense<[8, 10]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %whole, %whole.ctl = Transpose(%whole.channels_last, %whole.axes_2) name("whole") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %spatial, %spatial.ctl = Transpose(%spatial.channels_last, %spatial.axes_1) name("spatial") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %whole.channels_last, %whole.channels_last.ctl = Conv2DBackpropInput(%whole.Gather, %w, %whole.Transpose) name("whole/channels_last") {T = f32, data_format = "NHWC", padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %whole.Gather, %whole.Gather.ctl = Const name("whole/Gather") {dtype = i32, value = dense<[1, 8, 10, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %whole.axes_1, %whole.axes_1.ctl = Const name("whole/axes_1") {dtype = i32, value = dense<[0, 2, 3, 1]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %whole.Transpose, %whole.Transpose.ctl = Transpose(%x, %whole.axes_1) name("whole/Transpose") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %whole.axes_2, %whole.axes_2.ctl = Const name("whole/axes_2") {dtype = i32, value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %spatial.channels_last, %spatial.channels_last.ctl = Conv2DBackpropInput(%two, %w, %spatial.Transpose) name("spatial/channels_last") {T = f32, data_format = "NHWC", padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %spatial.axes, %spatial.axes.ctl = Const name("spatial/axes") {dtype = i32, value = dense<[0, 2, 3, 1]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %spatial.Transpose, %spatial.Transpose.ctl = Transpose(%x, %spatial.axes) name("spatial/Transpose") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %spatial.axes_1, %spatial.axes_1.ctl = Const name("spatial/axes_1") {dtype = i32, value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
  }
}
