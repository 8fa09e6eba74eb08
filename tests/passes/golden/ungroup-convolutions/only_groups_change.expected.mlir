module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x4>} : () -> (tensor<*xf32>)
    %half, %half.ctl = Placeholder name("half") {dtype = f32, shape = #tf_type.shape<3x3x2x6>} : () -> (tensor<*xf32>)
    %whole, %whole.ctl = Placeholder name("whole") {dtype = f32, shape = #tf_type.shape<3x3x4x6>} : () -> (tensor<*xf32>)
    %bias, %bias.ctl = Placeholder name("bias") {dtype = f32, shape = #tf_type.shape<6>} : () -> (tensor<*xf32>)
    %a, %a.ctl = Conv2D(%x, %half) name("a") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %grouped, %grouped.ctl = AddV2(%a, %bias) name("grouped") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = Conv2D(%x, %whole) name("b") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %plain, %plain.ctl = BiasAdd(%b, %bias) name("plain") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v, %v.ctl = Placeholder name("v") {dtype = f32, shape = #tf_type.shape<1x8x8x8x4>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x3x2x6>} : () -> (tensor<*xf32>)
    %volume, %volume.ctl = ConcatV2(%volume.group, %volume.group_1, %volume.axis) name("volume") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %volume.axis, %volume.axis.ctl = Const name("volume/axis") {dtype = i32, value = dense<4> : tensor<i32>} : () -> (tensor<*xi32>)
    %volume.split:2, %volume.split.ctl = Split(%volume.axis, %v) name("volume/split") {T = f32, num_split = 2} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    %volume.split_1:2, %volume.split_1.ctl = Split(%volume.axis, %w) name("volume/split_1") {T = f32, num_split = 2} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    %volume.group, %volume.group.ctl = Conv3D(%volume.split#0, %volume.split_1#0) name("volume/group") {T = f32, padding = "VALID", strides = [1, 1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %volume.group_1, %volume.group_1.ctl = Conv3D(%volume.split#1, %volume.split_1#1) name("volume/group_1") {T = f32, padding = "VALID", strides = [1, 1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
