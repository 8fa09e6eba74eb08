// passes: fold-padding  outputs: a,b,c  target: graph
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x8x8x2>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<3x3x2x2>}
  %around = Const {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>}
  %after = Const {value = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi32>}
  %p = Pad(%x, %around)
  %a = Conv2D(%p, %w) {strides = [1, 1, 1, 1], padding = "VALID"}
  %q = Pad(%x, %after)
  %b = DepthwiseConv2dNative(%q, %w) {strides = [1, 2, 2, 1], padding = "VALID"}
  %relu = Relu(%x)
  %r = Pad(%relu, %around)
  %c = MaxPool(%r) {ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = "VALID"}
}
