module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = i32} : () -> (tensor<*xi32>)
    %unique.ctl = NoOp [%x.ctl] name("unique")
    %y, %y.ctl = AddV2(%x, %unique_1) [%unique.ctl] name("y") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %kept:3, %kept.ctl = IdentityN(%kept_0, %kept_1, %kept_2) name("kept") {T = [i32, i32, i32]} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>)
    %unique_1, %unique_1.ctl = Const [%x.ctl] name("unique_1") {dtype = i32, value = dense<[0, 1, 0]> : tensor<3xi32>} : () -> (tensor<*xi32>)
    %kept_0, %kept_0.ctl = Const name("kept_0") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %kept_1, %kept_1.ctl = Const name("kept_1") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %kept_2, %kept_2.ctl = Const name("kept_2") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
  }
}
