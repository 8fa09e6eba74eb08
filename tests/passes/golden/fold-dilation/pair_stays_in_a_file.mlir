// passes: fold-dilation  outputs: y  target: graph
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x7x7x2>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<3x3x2x2>}
  %block = Const {value = dense<2> : tensor<2xi32>}
  %paddings = Const {value = dense<[[2, 3], [2, 3]]> : tensor<2x2xi32>}
  %crops = Const {value = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>}
  %spread = SpaceToBatchND(%x, %block, %paddings)
  %conv = Conv2D(%spread, %w) {strides = [1, 1, 1, 1], padding = "VALID"}
  %y = BatchToSpaceND(%conv, %block, %crops)
}
