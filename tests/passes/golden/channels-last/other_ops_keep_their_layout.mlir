// passes: channels-last  outputs: lone,any_rank,mean,softmax  exact
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x4x2x2>}
  %unknown = Placeholder {dtype = f32}
  %bias = Placeholder {dtype = f32, shape = #tf_type.shape<4>}
  %lone = BiasAdd(%x, %bias) {data_format = "NCHW"}
  %spread = DepthToSpace(%x) {data_format = "NCHW", block_size = 2}
  %any_rank = Mul(%spread, %unknown)
  %axes = Const {value = dense<[2, 3]> : tensor<2xi32>}
  %mean = Mean(%spread, %axes)
  %softmax = Softmax(%spread)
}
