module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4x4x16>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<1x1x16x16xf32>} : () -> (tensor<*xf32>)
    %deep, %deep.ctl = Const name("deep") {dtype = f32, value = dense<0.3> : tensor<5x5x16x1xf32>} : () -> (tensor<*xf32>)
    %few, %few.ctl = Const name("few") {dtype = f32, value = dense<0.3> : tensor<1x1x16x2xf32>} : () -> (tensor<*xf32>)
    %measured, %measured.ctl = _FloeConvolution(%x, %w) name("measured") {padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %calibrated, %calibrated.ctl = _FloeConvolution(%measured, %w) name("calibrated") {_floe_input_range = [-1.0 : f32, 254.0 : f32], input_scale = 1.0 : f32, input_zero_point = 1, padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %spared, %spared.ctl = _FloeConvolution(%calibrated, %w) name("spared") {_floe_has_outliers = true, _floe_input_range = [0.0 : f32, 9.0 : f32], padding = "SAME", precision = "bfloat16", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %depthwise, %depthwise.ctl = _FloeConvolution(%spared, %deep) name("depthwise") {depthwise = true, padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = _FloeConvolution(%depthwise, %few) name("y") {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
