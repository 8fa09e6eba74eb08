module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x?x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<3x3x2x2xf32>} : () -> (tensor<*xf32>)
    %pick, %pick.ctl = Const name("pick") {dtype = f32, value = dense<0.3> : tensor<1x1x2x2xf32>} : () -> (tensor<*xf32>)
    %twice, %twice.ctl = _FloeConvolution(%x, %w) name("twice") {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = _FloeConvolution(%twice, %pick) name("y") {strides = [1, 2, 2, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %z, %z.ctl = Neg(%twice) name("z") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %once, %once.ctl = _FloeConvolution(%z, %w) name("once") {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %wide, %wide.ctl = _FloeConvolution(%once, %w) name("wide") {strides = [1, 2, 2, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
