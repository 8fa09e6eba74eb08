module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %zero, %zero.ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %one, %one.ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %limit, %limit.ctl = Const name("limit") {dtype = i32, value = dense<16385> : tensor<i32>} : () -> (tensor<*xi32>)
    %range, %range.ctl = Range(%zero, %limit, %one) name("range") : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  }
}
