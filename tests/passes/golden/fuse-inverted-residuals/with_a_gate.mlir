// passes: fuse-layers,fuse-inverted-residuals  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x?x2>}
  %up = Const {value = dense<0.3> : tensor<1x1x2x4xf32>}
  %deep = Const {value = dense<0.3> : tensor<3x3x4x1xf32>}
  %down = Const {value = dense<0.3> : tensor<1x1x4x2xf32>}
  %expanded = Conv2D(%x, %up) {strides = [1, 1, 1, 1], padding = "SAME"}
  %wide = Relu6(%expanded)
  %filtered = DepthwiseConv2dNative(%wide, %deep) {strides = [1, 1, 1, 1], padding = "SAME"}
  %axes = Const {value = dense<[1, 2]> : tensor<2xi32>}
  %narrow = Const {value = dense<0.3> : tensor<1x1x4x1xf32>}
  %widen = Const {value = dense<0.3> : tensor<1x1x1x4xf32>}
  %bias = Const {value = dense<0.5> : tensor<4xf32>}
  %mean = Mean(%filtered, %axes) {keep_dims = true}
  %squeezed = Conv2D(%mean, %narrow) {strides = [1, 1, 1, 1], padding = "SAME"}
  %excited = Conv2D(%squeezed, %widen) {strides = [1, 1, 1, 1], padding = "SAME"}
  %biased = BiasAdd(%excited, %bias)
  %gate = Sigmoid(%biased)
  %gated = Mul(%filtered, %gate)
  %projected = Conv2D(%gated, %down) {strides = [1, 1, 1, 1], padding = "SAME"}
  %y = AddV2(%projected, %x)
}
