// passes: fuse-attention  outputs: y
tfg.graph {
  %q = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %k = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %v = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2x4>}
  %mask = Placeholder {dtype = f32, shape = #tf_type.shape<?x1x1x?>}
  %heads = Const {value = dense<[0, 2, 1, 3]> : tensor<4xi32>}
  %root = Const {value = dense<2.0> : tensor<f32>}
  %queries = Transpose(%q, %heads)
  %keys = Transpose(%k, %heads)
  %values = Transpose(%v, %heads)
  %scores = BatchMatMulV2(%queries, %keys) {adj_y = true}
  %scaled = RealDiv(%scores, %root)
  %masked = AddV2(%scaled, %mask)
  %weights = Softmax(%masked)
  %mixed = BatchMatMulV2(%weights, %values)
  %y = Transpose(%mixed, %heads)
}
