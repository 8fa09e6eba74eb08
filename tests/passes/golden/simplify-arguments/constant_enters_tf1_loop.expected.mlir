module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %a, %a.ctl = Enter(%x) name("a") {T = f32, frame_name = "loop"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %always, %always.ctl = Enter(%w) name("always") {T = f32, frame_name = "loop", is_constant = true} : (tensor<*xf32>) -> (tensor<*xf32>)
    %once, %once.ctl = Enter(%w) name("once") {T = f32, frame_name = "loop"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %sum, %sum.ctl = AddN(%a, %always.value, %once) name("sum") {N = 3, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Exit(%sum) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %always.value, %always.value.ctl = Const [%always.ctl] name("always/value") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  }
}
