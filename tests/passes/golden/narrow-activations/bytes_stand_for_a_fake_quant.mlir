// passes: fuse-layers,lower-precision,narrow-activations  precision: int8  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x16>}
  %w = Const {value = dense<0.3> : tensor<1x1x16x16xf32>}
  %a = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %rounded = FakeQuantWithMinMaxArgs(%a) {min = -1.0, max = 254.0}
  %y = Conv2D(%rounded, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
}
