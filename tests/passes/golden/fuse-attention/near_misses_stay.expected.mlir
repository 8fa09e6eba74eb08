module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %q, %q.ctl = Placeholder name("q") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %k, %k.ctl = Placeholder name("k") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %v, %v.ctl = Placeholder name("v") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %keep, %keep.ctl = Placeholder name("keep") {dtype = i1, shape = #tf_type.shape<?x1x?x?>} : () -> (tensor<*xi1>)
    %zero, %zero.ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %scores, %scores.ctl = Einsum(%q, %k) name("scores") {N = 2, T = f32, equation = "btnh,bsnh->bnts"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %weights, %weights.ctl = Softmax(%scores) name("weights") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Einsum(%weights, %v) name("y") {N = 2, T = f32, equation = "bnts,bsnh->btnh"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %other_scores, %other_scores.ctl = Einsum(%q, %k) name("other_scores") {N = 2, T = f32, equation = "btnh,bsnh->bnts"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %other_weights, %other_weights.ctl = Softmax(%other_scores) name("other_weights") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %cleared, %cleared.ctl = SelectV2(%keep, %other_weights, %zero) name("cleared") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %z, %z.ctl = Einsum(%cleared, %v) name("z") {N = 2, T = f32, equation = "bnts,bsnh->btnh"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
