module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %joined, %joined.ctl = LogSoftmax(%x) name("joined") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %shared, %shared.ctl = Softmax(%joined) name("shared") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %apart, %apart.ctl = Log(%shared) name("apart") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
