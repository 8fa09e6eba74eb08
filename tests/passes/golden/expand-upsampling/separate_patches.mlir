// passes: expand-upsampling,prune  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x4x4x3>}
  %sizes = Const {value = dense<[1, 8, 8, 2]> : tensor<4xi32>}
  %w = Const {value = dense<0.3> : tensor<2x2x2x3xf32>}
  %bias = Const {value = dense<[1.0, 2.0]> : tensor<2xf32>}
  %large = Conv2DBackpropInput(%sizes, %w, %x) {strides = [1, 2, 2, 1], padding = "SAME"}
  %y = BiasAdd(%large, %bias)
}
