// passes: fold-dilation,remove-identities  outputs: y  target: runtime
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x8x2>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<1x3x2x2>}
  %block = Const {value = dense<2> : tensor<1xi32>}
  %paddings = Const {value = dense<[[4, 0]]> : tensor<1x2xi32>}
  %crops = Const {value = dense<0> : tensor<1x2xi32>}
  %axis = Const {value = dense<-3> : tensor<i32>}
  %spread = SpaceToBatchND(%x, %block, %paddings)
  %wide = ExpandDims(%spread, %axis)
  %conv = Conv2D(%wide, %w) {strides = [1, 1, 1, 1], padding = "VALID"}
  %narrow = Squeeze(%conv) {squeeze_dims = [-3]}
  %y = BatchToSpaceND(%narrow, %block, %crops)
}
