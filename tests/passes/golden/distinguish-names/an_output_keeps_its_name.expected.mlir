module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %Softmax_1, %Softmax_1.ctl = Softmax(%x) name("Softmax_1") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %softmax, %softmax.ctl = Neg(%Softmax_1) name("softmax") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
