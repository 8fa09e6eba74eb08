module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4x4x16>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<1x1x16x16xf32>} : () -> (tensor<*xf32>)
    %a, %a.ctl = _FloeConvolution(%x, %w) name("a") {Tout = ui8, output_scale = 1.0 : f32, output_zero_point = 1, padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xui8>)
    %rounded, %rounded.ctl = Identity(%a) name("rounded") {T = ui8} : (tensor<*xui8>) -> (tensor<*xui8>)
    %y, %y.ctl = _FloeConvolution(%rounded, %w) name("y") {Tin = ui8, input_scale = 1.0 : f32, input_zero_point = 1, padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xui8>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
