// passes: channels-last,constant-fold  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x3x8x8>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<3x3x3x2>}
  %bias = Placeholder {dtype = f32, shape = #tf_type.shape<2>}
  %gain = Const {value = dense<[[[2.0]], [[3.0]]]> : tensor<2x1x1xf32>}
  %conv = Conv2D(%x, %w) {data_format = "NCHW", strides = [1, 1, 2, 3], padding = "EXPLICIT", explicit_paddings = [0, 0, 0, 0, 1, 2, 3, 4]}
  %biased = BiasAdd(%conv, %bias) {data_format = "NCHW"}
  %scaled = Mul(%biased, %gain)
  %axis = Const {value = dense<1> : tensor<i32>}
  %joined = ConcatV2(%scaled, %conv, %axis)
  %y = MaxPool(%joined) {data_format = "NCHW", ksize = [1, 1, 2, 1], strides = [1, 1, 2, 1], padding = "VALID"}
}
