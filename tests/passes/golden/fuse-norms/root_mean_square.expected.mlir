module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x2>} : () -> (tensor<*xf32>)
    %y, %y.ctl = _FloeLayerNorm(%x) name("y") {epsilon = 0.001 : f32, is_centered = false} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
