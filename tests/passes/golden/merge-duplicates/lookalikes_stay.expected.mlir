module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %zero, %zero.ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %minus_zero, %minus_zero.ctl = Const name("minus_zero") {dtype = f32, value = dense<-0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %vector, %vector.ctl = Const name("vector") {dtype = f32, value = dense<0.0> : tensor<1xf32>} : () -> (tensor<*xf32>)
    %waiting, %waiting.ctl = Const [%x.ctl] name("waiting") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %size, %size.ctl = Const name("size") {dtype = i32, value = dense<2> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %a, %a.ctl = Sub(%x, %zero) name("a") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = Sub(%zero, %x) name("b") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %r, %r.ctl = RandomUniform(%size) name("r") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
    %s, %s.ctl = RandomUniform(%size) name("s") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
    %low, %low.ctl = LeakyRelu(%x) name("low") {alpha = 0.1 : f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %high, %high.ctl = LeakyRelu(%x) name("high") : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = AddN(%a, %b, %r, %s, %low, %high, %minus_zero, %vector, %waiting) name("y") {N = 9, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
