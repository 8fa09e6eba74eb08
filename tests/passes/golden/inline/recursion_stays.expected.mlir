module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %y, %y.ctl = IdentityN(%call) name("y") {T = [f32]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %call, %call.ctl = tfg.again(%x) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @again(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %call, %call.ctl = tfg.again(%a) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%call) : tensor<*xf32>
  }
}
