// passes: fold-scales,remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %w = Const {value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>}
  %gain = Const {value = dense<[2.0, 6.0]> : tensor<2xf32>}
  %offset = Const {value = dense<[1.0, -1.0]> : tensor<2xf32>}
  %mean = Const {value = dense<[0.5, 1.0]> : tensor<2xf32>}
  %variance = Const {value = dense<[0.0, 3.0]> : tensor<2xf32>}
  %b = Const {value = dense<[1.0, 2.0]> : tensor<2xf32>}
  // The norm scales by [2, 3], and with the bias it shifts by [2, 2].
  %conv = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "VALID"}
  %biased = BiasAdd(%conv, %b)
  %norm:6 = FusedBatchNormV3(%biased, %gain, %offset, %mean, %variance) {epsilon = 1.0, is_training = false}
  %y = Relu(%norm#0)
}
