module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = i32} : () -> (tensor<*xi32>)
    %outer, %outer.ctl = Identity(%x) name("outer") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %live, %live.ctl = Identity(%outer) name("live") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %y, %y.ctl = Identity(%live) name("y") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
