module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %first, %first.ctl = Placeholder name("first") {dtype = i32} : () -> (tensor<*xi32>)
    %second, %second.ctl = Placeholder name("second") {dtype = i32} : () -> (tensor<*xi32>)
    %negated, %negated.ctl = Const [%first.ctl, %second.ctl] name("negated") {dtype = i32, value = dense<-2> : tensor<i32>} : () -> (tensor<*xi32>)
    %after.ctl = NoOp [%negated.ctl] name("after")
  }
}
