module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %q, %q.ctl = Placeholder name("q") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %k, %k.ctl = Placeholder name("k") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %v, %v.ctl = Placeholder name("v") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %mask, %mask.ctl = Placeholder name("mask") {dtype = f32, shape = #tf_type.shape<?x1x1x?>} : () -> (tensor<*xf32>)
    %y, %y.ctl = _FloeAttention(%q, %k, %v, %mask) name("y") {has_bias = 1, key_axes = [0, 2, 1, 3], output_axes = [0, 2, 1, 3], query_axes = [0, 2, 1, 3], scale = 0.5 : f32, value_axes = [0, 2, 1, 3]} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
