// passes: simplify-algebra,remove-identities  outputs: y,other
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x5x5x3>}
  %axes = Const {value = dense<[1, 2]> : tensor<2xi32>}
  %kept = Const {value = dense<[-1, 1, 1, 3]> : tensor<4xi32>}
  %moved = Const {value = dense<[-1, 3, 1, 1]> : tensor<4xi32>}
  %mean = Mean(%x, %axes)
  %y = Reshape(%mean, %kept)
  %sum = Sum(%x, %axes)
  %other = Reshape(%sum, %moved)
}
