// passes: fuse-layers,hoist-strides  outputs: y,z,wide
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x?x2>}
  %w = Const {value = dense<0.3> : tensor<3x3x2x2xf32>}
  %pick = Const {value = dense<0.3> : tensor<1x1x2x2xf32>}
  %twice = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %y = Conv2D(%twice, %pick) {strides = [1, 2, 2, 1], padding = "VALID"}
  %z = Neg(%twice)
  %once = Conv2D(%z, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %wide = Conv2D(%once, %w) {strides = [1, 2, 2, 1], padding = "VALID"}
}
