module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %p, %p.ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %v, %v.ctl = VariableV2 name("v") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*x!tf_type.f32ref>)
    %switch:2, %switch.ctl = RefSwitch(%v, %p) name("switch") {T = f32} : (tensor<*x!tf_type.f32ref>, tensor<*xi1>) -> (tensor<*x!tf_type.f32ref>, tensor<*x!tf_type.f32ref>)
    %y, %y.ctl = Const [%switch.anchor.ctl] name("y") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %switch.anchor, %switch.anchor.ctl = RefIdentity(%switch#1) name("switch/anchor") {T = f32} : (tensor<*x!tf_type.f32ref>) -> (tensor<*x!tf_type.f32ref>)
  }
}
