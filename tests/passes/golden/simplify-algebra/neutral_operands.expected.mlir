module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x3>} : () -> (tensor<*xf32>)
    %i, %i.ctl = Placeholder name("i") {dtype = i32, shape = #tf_type.shape<*>} : () -> (tensor<*xi32>)
    %y, %y.ctl = Identity(%x) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %z, %z.ctl = Identity(%i) name("z") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
