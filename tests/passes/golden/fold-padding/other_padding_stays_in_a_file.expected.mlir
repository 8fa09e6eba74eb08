module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (tensor<*xf32>)
    %around, %around.ctl = Const name("around") {dtype = i32, value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> (tensor<*xi32>)
    %p, %p.ctl = Pad(%x, %around) name("p") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %a, %a.ctl = Conv2D(%p, %w) name("a") {T = f32, padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = MaxPool(%p) name("b") {ksize = [1, 3, 3, 1], padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
