// passes: fold-scales  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %gain = Const {value = dense<[2.0, 6.0]> : tensor<2xf32>}
  %offset = Const {value = dense<[1.0, -1.0]> : tensor<2xf32>}
  %mean = Const {value = dense<[0.5, 1.0]> : tensor<2xf32>}
  %variance = Const {value = dense<[0.0, 3.0]> : tensor<2xf32>}
  %u = Const {value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>}
  %v = Const {value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>}
  %w = Const {value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>}
  %z = Const {value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>}
  %shared = Const {value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>}
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %rows = Const {value = dense<[[2.0], [3.0]]> : tensor<2x1xf32>}
  %read_twice = Conv2D(%x, %u) {strides = [1, 1, 1, 1], padding = "VALID"}
  %a = Mul(%read_twice, %gain)
  %trained = Conv2D(%x, %v) {strides = [1, 1, 1, 1], padding = "VALID"}
  %b:6 = FusedBatchNormV3(%trained, %gain, %offset, %mean, %variance) {epsilon = 1.0, is_training = true}
  %infinite = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "VALID"}
  %c = RealDiv(%infinite, %zero)
  %by_row = Conv2D(%x, %z) {strides = [1, 1, 1, 1], padding = "VALID"}
  %d = Mul(%by_row, %rows)
  %first = Conv2D(%x, %shared) {strides = [1, 1, 1, 1], padding = "VALID"}
  %e = Mul(%first, %gain)
  %second = Conv2D(%a, %shared) {strides = [1, 1, 1, 1], padding = "VALID"}
  %y = AddN(%read_twice, %b#0, %c, %d, %e, %second)
}
