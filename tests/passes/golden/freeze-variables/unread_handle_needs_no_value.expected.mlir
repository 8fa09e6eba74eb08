module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %p, %p.ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %v, %v.ctl = Const name("v") {dtype = f32, value = dense<> : tensor<0xf32>} : () -> (tensor<*xf32>)
    %switch:2, %switch.ctl = Switch(%v, %p) name("switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %anchor, %anchor.ctl = Identity(%switch#1) name("anchor") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Const [%anchor.ctl] name("y") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  }
}
