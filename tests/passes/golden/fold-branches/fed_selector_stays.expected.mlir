module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %p, %p.ctl = Const name("p") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %y, %y.ctl = If(%p, %x) name("y") {Tcond = i1, Tin = [f32], Tout = [f32], else_branch = #tf_type.func<@absolute_3, {}>, then_branch = #tf_type.func<@negate_2, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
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
  tfg.func @negate_2(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %n, %n.ctl = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%n) : tensor<*xf32>
  }
  tfg.func @absolute_3(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %m, %m.ctl = Abs(%a) name("m") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%m) : tensor<*xf32>
  }
}
