module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x2>} : () -> (tensor<*xf32>)
    %gain, %gain.ctl = Const name("gain") {dtype = f32, value = dense<[2.0, 3.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %offset, %offset.ctl = Const name("offset") {dtype = f32, value = dense<[0.5, 1.5]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %y, %y.ctl = _FloeLayerNorm(%x, %gain, %offset) name("y") {epsilon = 0.001 : f32, has_gain = 1, has_offset = 1} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
