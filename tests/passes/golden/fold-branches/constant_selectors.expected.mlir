module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %c, %c.ctl = IdentityN(%m) name("c") {T = [f32]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%c) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %n, %n.ctl = Neg(%x) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %m, %m.ctl = Abs(%n) name("m") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @negate(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %n, %n.ctl = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%n) : tensor<*xf32>
  }
  tfg.func @absolute(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %m, %m.ctl = Abs(%a) name("m") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%m) : tensor<*xf32>
  }
  tfg.func @never(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    %no, %no.ctl = Const name("no") {dtype = i1, value = dense<false> : tensor<i1>} : () -> (tensor<*xi1>)
    return(%no) : tensor<*xi1>
  }
}
