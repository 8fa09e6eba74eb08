// passes: channels-last,constant-fold  outputs: whole,spatial
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x3x4x5>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<2x2x2x3>}
  %four = Const {value = dense<[1, 2, 8, 10]> : tensor<4xi32>}
  %two = Const {value = dense<[8, 10]> : tensor<2xi32>}
  %whole = Conv2DBackpropInput(%four, %w, %x) {data_format = "NCHW", strides = [1, 1, 2, 2], padding = "SAME"}
  %spatial = Conv2DBackpropInput(%two, %w, %x) {data_format = "NCHW", strides = [1, 1, 2, 2], padding = "SAME"}
}
