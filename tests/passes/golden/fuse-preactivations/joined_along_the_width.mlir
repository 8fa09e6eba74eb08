// passes: fuse-layers,fuse-preactivations,prune  outputs: y
tfg.graph {
  %a = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x3>}
  %axis = Const {value = dense<2> : tensor<i32>}
  %w = Const {value = dense<0.3> : tensor<1x1x3x2xf32>}
  %wide = ConcatV2(%a, %a, %axis)
  %positive = Relu(%wide)
  %y = Conv2D(%positive, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
}
