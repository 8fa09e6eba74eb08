module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %y, %y.ctl = Const name("y") {dtype = i32, value = dense<-4> : tensor<i32>} : () -> (tensor<*xi32>)
  }
}
