module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x2>} : () -> (tensor<*xf32>)
    %fed, %fed.ctl = Placeholder name("fed") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
    %image, %image.ctl = Placeholder name("image") {dtype = f32, shape = #tf_type.shape<?x2x4x4>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
    %f, %f.ctl = Const name("f") {dtype = f32, value = dense<0.3> : tensor<1x1x2x2xf32>} : () -> (tensor<*xf32>)
    %epsilon, %epsilon.ctl = Const name("epsilon") {dtype = f32, value = dense<1.0e-07> : tensor<f32>} : () -> (tensor<*xf32>)
    %unknown, %unknown.ctl = MatMul(%x, %fed) name("unknown") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %planes, %planes.ctl = Conv2D(%image, %f) name("planes") {T = f32, data_format = "NCHW", padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %shared, %shared.ctl = _FloeProduct(%x, %w) name("shared") : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %first, %first.ctl = Relu(%shared) name("first") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %odds, %odds.ctl = _FloeProduct(%first, %w) name("odds") {activation = "sigmoid"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %clipped, %clipped.ctl = AddV2(%odds, %epsilon) name("clipped") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
