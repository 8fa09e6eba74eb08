// passes: fuse-attention  outputs: y,weights,z
tfg.graph {
  %q = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %k = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %v = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %keep = Placeholder {dtype = i1, shape = #tf_type.shape<?x1x?x?>}
  %zero = Const {value = dense<0.0> : tensor<f32>}
  // The weights are an output.
  %scores = Einsum(%q, %k) {equation = "btnh,bsnh->bnts"}
  %weights = Softmax(%scores)
  %y = Einsum(%weights, %v) {equation = "bnts,bsnh->btnh"}
  // This mask would hide a NaN that a product with it keeps.
  %other_scores = Einsum(%q, %k) {equation = "btnh,bsnh->bnts"}
  %other_weights = Softmax(%other_scores)
  %cleared = SelectV2(%keep, %other_weights, %zero)
  %z = Einsum(%cleared, %v) {equation = "bnts,bsnh->btnh"}
}
