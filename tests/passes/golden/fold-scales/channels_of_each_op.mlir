// passes: fold-scales,remove-identities  outputs: product,depthwise,transposed,einsum
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %sizes = Placeholder {dtype = i32, shape = #tf_type.shape<4>}
  %s = Const {value = dense<[4.0, 16.0]> : tensor<2xf32>}
  %planes = Const {value = dense<[[[4.0]], [[16.0]]]> : tensor<2x1x1xf32>}
  %m = Const {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}
  %d = Const {value = dense<[[[[1.0], [2.0]]]]> : tensor<1x1x2x1xf32>}
  %w = Const {value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>}
  %e = Const {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}
  %a = MatMul(%x, %m) {transpose_b = true}
  %scaled = Mul(%s, %a)
  %product = Sub(%s, %scaled)
  %b = DepthwiseConv2dNative(%x, %d) {strides = [1, 1, 1, 1], padding = "VALID", data_format = "NCHW"}
  %shifted = AddV2(%b, %planes)
  %depthwise = Mul(%shifted, %planes)
  %c = Conv2DBackpropInput(%sizes, %w, %x) {strides = [1, 1, 1, 1], padding = "VALID"}
  %transposed = Mul(%c, %s)
  %f = Einsum(%x, %e) {equation = "abc,cd->abd"}
  %einsum = Mul(%f, %s)
}
