// passes: fuse-layers,fuse-preactivations,prune  outputs: y
tfg.graph {
  %a = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x1>}
  %b = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x4x1>}
  %axis = Const {value = dense<-1> : tensor<i32>}
  %four = Const {value = dense<4.0> : tensor<3xf32>}
  %w = Const {value = dense<0.3> : tensor<1x1x3x2xf32>}
  %two = ConcatV2(%a, %b, %axis)
  %three = ConcatV2(%two, %a, %axis)
  %norm:6 = FusedBatchNormV3(%three, %four, %four, %four, %four) {epsilon = 0.0, is_training = false}
  %positive = Relu(%norm#0)
  %y = Conv2D(%positive, %w) {strides = [1, 1, 1, 1], padding = "SAME"}
}
