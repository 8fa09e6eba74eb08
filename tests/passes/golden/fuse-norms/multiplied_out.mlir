// passes: fuse-norms  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2>}
  %axis = Const {value = dense<2> : tensor<1xi32>}
  %epsilon = Const {value = dense<0.001> : tensor<f32>}
  %gain = Const {value = dense<[2.0, 3.0]> : tensor<2xf32>}
  %offset = Const {value = dense<[0.5, 1.5]> : tensor<2xf32>}
  %mean = Mean(%x, %axis) {keep_dims = true}
  %squares = SquaredDifference(%x, %mean)
  %variance = Mean(%squares, %axis) {keep_dims = true}
  %padded = AddV2(%variance, %epsilon)
  %inverse = Rsqrt(%padded)
  %factor = Mul(%inverse, %gain)
  %scaled = Mul(%x, %factor)
  %scaled_mean = Mul(%mean, %factor)
  %shift = Sub(%offset, %scaled_mean)
  %y = AddV2(%scaled, %shift)
}
