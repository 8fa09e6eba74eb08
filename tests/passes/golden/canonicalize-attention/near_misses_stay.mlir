// passes: canonicalize-attention  outputs: masked,both,rotated
tfg.graph {
  %q = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %k = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %keep = Placeholder {dtype = i1, shape = #tf_type.shape<?x1x?x?>}
  %low = Const {value = dense<-1.0e9> : tensor<f32>}
  %yes = Const {value = dense<true> : tensor<i1>}
  %rotation = Const {value = dense<[0, 3, 1, 2]> : tensor<4xi32>}
  // The mask is an output, so its shape counts.
  %dims = Shape(%q)
  %all = Fill(%dims, %yes)
  %both = LogicalAnd(%all, %keep)
  %masked = SelectV2(%both, %q, %low)
  %product = BatchMatMulV2(%k, %q) {adj_y = true}
  %rotated = Transpose(%product, %rotation)
}
