// passes: canonicalize-attention  outputs: masked,dims,swapped
tfg.graph {
  %q = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %k = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %keep = Placeholder {dtype = i1, shape = #tf_type.shape<?x1x?x?>}
  %low = Const {value = dense<-1.0e9> : tensor<f32>}
  %half = Const {value = dense<0.5> : tensor<f32>}
  %yes = Const {value = dense<true> : tensor<i1>}
  %swap = Const {value = dense<[0, 1, 3, 2]> : tensor<4xi32>}
  %scores = Einsum(%q, %k) {equation = "btnh,bsnh->bnts"}
  %scaled = Mul(%scores, %half)
  %dims = Shape(%scaled)
  %all = Fill(%dims, %yes)
  %both = LogicalAnd(%all, %keep)
  %masked = SelectV2(%both, %scaled, %low)
  %product = BatchMatMulV2(%k, %q) {adj_y = true}
  %swapped = Transpose(%product, %swap)
}
