module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %switch:2, %switch.ctl = Switch(%x, %p) name("switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %y:2, %y.ctl = Merge(%switch#0, %one) name("y") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %switch.anchor, %switch.anchor.ctl = Identity(%switch#1) name("switch/anchor") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %one, %one.ctl = Const [%switch.anchor.ctl] name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  }
  tfg.func @constant(%unused: tensor<*xf32> {tfg.name = "unused"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %one, %one.ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
    return(%one) : tensor<*xf32>
  }
}
