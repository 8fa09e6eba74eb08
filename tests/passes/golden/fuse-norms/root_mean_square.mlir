// passes: fuse-norms  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2>}
  %axis = Const {value = dense<2> : tensor<1xi32>}
  %epsilon = Const {value = dense<0.001> : tensor<f32>}
  %squares = Square(%x)
  %power = Mean(%squares, %axis) {keep_dims = true}
  %padded = AddV2(%power, %epsilon)
  %root = Sqrt(%padded)
  %y = RealDiv(%x, %root)
}
