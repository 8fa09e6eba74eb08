// passes: ungroup-convolutions  outputs: grouped,plain,volume
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x8x8x4>}
  %half = Placeholder {dtype = f32, shape = #tf_type.shape<3x3x2x6>}
  %whole = Placeholder {dtype = f32, shape = #tf_type.shape<3x3x4x6>}
  %bias = Placeholder {dtype = f32, shape = #tf_type.shape<6>}
  %a = Conv2D(%x, %half) {strides = [1, 1, 1, 1], padding = "VALID"}
  %grouped = BiasAdd(%a, %bias)
  %b = Conv2D(%x, %whole) {strides = [1, 1, 1, 1], padding = "VALID"}
  %plain = BiasAdd(%b, %bias)
  %v = Placeholder {dtype = f32, shape = #tf_type.shape<1x8x8x8x4>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<3x3x3x2x6>}
  %volume = Conv3D(%v, %w) {strides = [1, 1, 1, 1, 1], padding = "VALID"}
}
