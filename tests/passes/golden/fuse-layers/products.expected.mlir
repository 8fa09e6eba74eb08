module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %m, %m.ctl = Placeholder name("m") {dtype = f32, shape = #tf_type.shape<?x2>} : () -> (tensor<*xf32>)
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x?x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<3x2xf32>} : () -> (tensor<*xf32>)
    %k, %k.ctl = Const name("k") {dtype = f32, value = dense<0.3> : tensor<2x2x3xf32>} : () -> (tensor<*xf32>)
    %v, %v.ctl = Const name("v") {dtype = f32, value = dense<0.3> : tensor<2x4xf32>} : () -> (tensor<*xf32>)
    %b, %b.ctl = Const name("b") {dtype = f32, value = dense<0.5> : tensor<2x3xf32>} : () -> (tensor<*xf32>)
    %dims, %dims.ctl = Const name("dims") {dtype = i32, value = dense<[-1, 2, 2]> : tensor<3xi32>} : () -> (tensor<*xi32>)
    %transposed, %transposed.ctl = _FloeProduct(%m, %w) name("transposed") {transpose_weights = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %heads, %heads.ctl = _FloeProduct(%x, %k, %b) name("heads") {has_bias = 1, max_rank = 12, min_rank = 1} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %gelu, %gelu.ctl = _FloeProduct(%x, %v, %dims) name("gelu") {activation = "gelu", has_shape = 1, max_rank = 12} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}
