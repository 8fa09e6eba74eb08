// passes: fuse-layers,lower-precision,narrow-activations  precision: int8  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x16>}
  %w = Const {value = dense<0.3> : tensor<1x1x16x16xf32>}
  %axis = Const {value = dense<1> : tensor<i32>}
  %a = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %b = Conv2D(%a, %w) {strides = [1, 1, 1, 1], padding = "SAME", _floe_input_range = [0.0, 255.0]}
  %c = Conv2D(%b, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %sum = AddV2(%c, %a)
  %d = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %both = ConcatV2(%sum, %d, %axis)
  %y = Conv2D(%both, %w) {strides = [1, 1, 1, 1], padding = "SAME", _floe_input_range = [-2.0, 508.0]}
}
