// passes: fuse-layers,fuse-inverted-residuals  outputs: y,wide
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x?x2>}
  %up = Const {value = dense<0.3> : tensor<1x1x2x4xf32>}
  %deep = Const {value = dense<0.3> : tensor<3x3x4x1xf32>}
  %down = Const {value = dense<0.3> : tensor<1x1x4x2xf32>}
  %expanded = Conv2D(%x, %up) {strides = [1, 1, 1, 1], padding = "SAME"}
  %wide = Relu6(%expanded)
  %filtered = DepthwiseConv2dNative(%wide, %deep) {strides = [1, 1, 1, 1], padding = "SAME"}
  %y = Conv2D(%filtered, %down) {strides = [1, 1, 1, 1], padding = "SAME"}
}
