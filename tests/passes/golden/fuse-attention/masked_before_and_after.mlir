// passes: fuse-attention  outputs: y
tfg.graph {
  %q = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %k = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %v = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %keep = Placeholder {dtype = i1, shape = #tf_type.shape<?x1x?x?>}
  %low = Const {value = dense<-1.0e9> : tensor<f32>}
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %scores = Einsum(%q, %k) {equation = "btnh,bsnh->bnts"}
  %masked = SelectV2(%keep, %scores, %low)
  %weights = Softmax(%masked)
  %cleared = SelectV2(%keep, %weights, %zero)
  %y = Einsum(%cleared, %v) {equation = "bnts,bsnh->btnh"}
}
