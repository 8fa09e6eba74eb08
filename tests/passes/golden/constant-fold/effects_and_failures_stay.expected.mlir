module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %size, %size.ctl = Const name("size") {dtype = i32, value = dense<2> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %zero, %zero.ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %yes, %yes.ctl = Const name("yes") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %seeded, %seeded.ctl = RandomUniform(%size) name("seeded") {T = i32, dtype = f32, seed = 1, seed2 = 2} : (tensor<*xi32>) -> (tensor<*xf32>)
    %printed, %printed.ctl = Print(%zero, %size) name("printed") {T = i32, U = [i32]} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %check.ctl = Assert(%yes, %zero) name("check") {T = [i32]} : tensor<*xi1>, tensor<*xi32>
    %division, %division.ctl = FloorDiv(%size, %zero) name("division") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %unknown, %unknown.ctl = Custom(%zero) name("unknown") : (tensor<*xi32>) -> (!tf_type.tensor)
  }
}
