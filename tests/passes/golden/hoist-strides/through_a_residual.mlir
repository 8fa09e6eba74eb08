// passes: fuse-layers,hoist-strides  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x?x2>}
  %w = Const {value = dense<0.3> : tensor<3x3x2x2xf32>}
  %pick = Const {value = dense<0.3> : tensor<1x1x2x2xf32>}
  %conv = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %sum = AddV2(%conv, %x)
  %y = Conv2D(%sum, %pick) {strides = [1, 2, 2, 1], padding = "VALID"}
}
