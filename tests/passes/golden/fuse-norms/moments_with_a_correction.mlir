// passes: fuse-norms  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2>}
  %axis = Const {value = dense<2> : tensor<1xi32>}
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %epsilon = Const {value = dense<0.001> : tensor<f32>}
  %gain = Const {value = dense<[2.0, 3.0]> : tensor<2xf32>}
  %offset = Const {value = dense<[0.5, 1.5]> : tensor<2xf32>}
  %mean = Mean(%x, %axis) {keep_dims = true}
  %centered = Sub(%x, %mean)
  %squares = Square(%centered)
  %rough = Mean(%squares, %axis) {keep_dims = true}
  %error = Mean(%centered, %axis) {keep_dims = true}
  %squared_error = Square(%error)
  %corrected = Sub(%rough, %squared_error)
  %variance = Maximum(%corrected, %zero)
  %padded = AddV2(%variance, %epsilon)
  %inverse = Rsqrt(%padded)
  %factor = Mul(%inverse, %gain)
  %scaled = Mul(%centered, %factor)
  %y = AddV2(%scaled, %offset)
}
