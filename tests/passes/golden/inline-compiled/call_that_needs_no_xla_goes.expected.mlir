module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %y, %y.ctl = IdentityN(%product) name("y") {T = [f32]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %product, %product.ctl = Mul(%x, %x) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @square(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %checked, %checked.ctl = CheckNumerics(%a) name("checked") {T = f32, message = "a"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %product, %product.ctl = Mul(%checked, %checked) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%product) : tensor<*xf32>
  }
}
