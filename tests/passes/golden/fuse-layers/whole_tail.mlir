// passes: fold-scales,remove-identities,fuse-layers  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x2>}
  %w = Const {value = dense<0.3> : tensor<3x3x2x2xf32>}
  %s = Const {value = dense<[2.0, 3.0]> : tensor<2xf32>}
  %b = Const {value = dense<[0.5, 1.5]> : tensor<2xf32>}
  %conv = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %scaled = Mul(%conv, %s)
  %biased = BiasAdd(%scaled, %b)
  %sum = AddV2(%biased, %x)
  %y = Relu6(%sum)
}
