module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4x4x16>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<1x1x16x16xf32>} : () -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %a, %a.ctl = _FloeConvolution(%x, %w) name("a") {Tout = ui8, output_scale = 1.0 : f32, output_zero_point = 0, padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xui8>)
    %b, %b.ctl = _FloeConvolution(%a, %w) name("b") {Tin = ui8, Tout = bf16, _floe_input_range = [0.0 : f32, 255.0 : f32], input_scale = 1.0 : f32, input_zero_point = 0, padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xui8>, tensor<*xf32>) -> (tensor<*xbf16>)
    %sum, %sum.ctl = _FloeConvolution(%b, %w, %a) name("sum") {Tin = bf16, Tout = ui8, Tresidual = ui8, has_residual = 1, output_scale = 2.0 : f32, output_zero_point = 1, padding = "SAME", precision = "int8", residual_scale = 1.0 : f32, residual_zero_point = 0, strides = [1, 1, 1, 1]} : (tensor<*xbf16>, tensor<*xf32>, tensor<*xui8>) -> (tensor<*xui8>)
    %d, %d.ctl = _FloeConvolution(%x, %w) name("d") {Tout = ui8, output_scale = 2.0 : f32, output_zero_point = 1, padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xui8>)
    %both, %both.ctl = ConcatV2(%sum, %d, %axis) name("both") {N = 2, T = ui8} : (tensor<*xui8>, tensor<*xui8>, tensor<*xi32>) -> (tensor<*xui8>)
    %y, %y.ctl = _FloeConvolution(%both, %w) name("y") {Tin = ui8, _floe_input_range = [-2.0 : f32, 508.0 : f32], input_scale = 2.0 : f32, input_zero_point = 1, padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xui8>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
