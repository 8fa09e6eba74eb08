// passes: channels-last  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x3x8x8>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<2x2x3x4>}
  %y = Conv(%x, %w) {data_format = "CHANNELS_FIRST", strides = [1, 1, 2, 3], padding = "SAME"}
}
