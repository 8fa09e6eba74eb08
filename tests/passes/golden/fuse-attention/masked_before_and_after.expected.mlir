module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %q, %q.ctl = Placeholder name("q") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %k, %k.ctl = Placeholder name("k") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %v, %v.ctl = Placeholder name("v") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %keep, %keep.ctl = Placeholder name("keep") {dtype = i1, shape = #tf_type.shape<?x1x?x?>} : () -> (tensor<*xi1>)
    %y, %y.ctl = _FloeAttention(%q, %k, %v, %keep, %y.factor) name("y") {filler = -1.0e+09 : f32, has_factor = 1, has_keep = 1, key_axes = [0, 2, 1, 3], output_axes = [0, 2, 1, 3], query_axes = [0, 2, 1, 3], value_axes = [0, 2, 1, 3]} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
    %y.factor, %y.factor.ctl = Cast(%keep) name("y/factor") {DstT = f32, SrcT = i1} : (tensor<*xi1>) -> (tensor<*xf32>)
  }
}
