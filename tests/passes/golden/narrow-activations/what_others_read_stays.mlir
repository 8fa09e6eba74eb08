// passes: fuse-layers,lower-precision,narrow-activations  precision: int8  outputs: y,a,z
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x16>}
  %w = Const {value = dense<0.3> : tensor<1x1x16x16xf32>}
  %axis = Const {value = dense<1> : tensor<i32>}
  %a = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %b = Conv2D(%a, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %z = Exp(%b)
  %c = Conv2D(%b, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %both = ConcatV2(%c, %x, %axis)
  %y = Conv2D(%both, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
}
