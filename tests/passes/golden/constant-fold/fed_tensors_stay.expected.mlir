module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %fed, %fed.ctl = Const name("fed") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
    %one, %one.ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %middle, %middle.ctl = Neg(%one) name("middle") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %default, %default.ctl = PlaceholderWithDefault(%one) name("default") {dtype = i32, shape = #tf_type.shape<>} : (tensor<*xi32>) -> (tensor<*xi32>)
    %a, %a.ctl = Neg(%fed) name("a") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %b, %b.ctl = Neg(%middle) name("b") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %c, %c.ctl = Neg(%default) name("c") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
