module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %product, %product.ctl = Const name("product") {dtype = i32, value = dense<-10> : tensor<i32>} : () -> (tensor<*xi32>)
    %x, %x.ctl = Placeholder name("x") {dtype = i32} : () -> (tensor<*xi32>)
    %y, %y.ctl = Sub(%x, %product) name("y") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  }
}
