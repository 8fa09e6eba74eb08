// passes: fold-padding  outputs: a,b  target: runtime
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x8x8x2>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<3x3x2x2>}
  %around = Const {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>}
  %p = Pad(%x, %around)
  // With this stride SAME would pad only at the end.
  %a = Conv2D(%p, %w) {strides = [1, 2, 2, 1], padding = "VALID"}
  // The input may be negative.
  %b = MaxPool(%p) {ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = "VALID"}
}
