// passes: fuse-layers,lower-precision  precision: int8  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x16>}
  %w = Const {value = dense<0.3> : tensor<1x1x16x16xf32>}
  %deep = Const {value = dense<0.3> : tensor<5x5x16x1xf32>}
  %few = Const {value = dense<0.3> : tensor<1x1x16x2xf32>}
  %measured = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
  %calibrated = Conv2D(%measured, %w) {strides = [1, 1, 1, 1], padding = "SAME", _floe_input_range = [-1.0, 254.0]}
  %spared = Conv2D(%calibrated, %w) {strides = [1, 1, 1, 1], padding = "SAME", _floe_input_range = [0.0, 9.0], _floe_has_outliers = true}
  %depthwise = DepthwiseConv2dNative(%spared, %deep) {strides = [1, 1, 1, 1], padding = "SAME"}
  %y = Conv2D(%depthwise, %few) {strides = [1, 1, 1, 1], padding = "SAME"}
}
