module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %check.ctl = Assert(%p, %x) name("check") {T = [f32]} : tensor<*xi1>, tensor<*xf32>
    %b, %b.ctl = Neg(%x) [%check.ctl] name("b") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Abs(%b) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
