module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = i32} : () -> (tensor<*xi32>)
    %yes, %yes.ctl = Const name("yes") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %first:2, %first.ctl = Switch(%x, %yes) name("first") {T = i32} : (tensor<*xi32>, tensor<*xi1>) -> (tensor<*xi32>, tensor<*xi32>)
    %dead, %dead.ctl = Neg(%first#0) name("dead") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %second, %second.ctl = Identity(%x) name("second") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %y, %y.ctl = Identity(%second) name("y") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
