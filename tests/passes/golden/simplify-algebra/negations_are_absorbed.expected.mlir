module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %z, %z.ctl = Placeholder name("z") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %two, %two.ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %a, %a.ctl = Mul(%x, %a.factor) name("a") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %product, %product.ctl = Mul(%x, %z) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = Sub(%two, %product) name("b") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %shared, %shared.ctl = Neg(%z) name("shared") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %c, %c.ctl = AddV2(%x, %shared) name("c") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %a.factor, %a.factor.ctl = Const name("a/factor") {dtype = f32, value = dense<-2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  }
}
