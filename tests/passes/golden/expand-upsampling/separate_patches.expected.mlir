module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x3>} : () -> (tensor<*xf32>)
    %sizes, %sizes.ctl = Const name("sizes") {dtype = i32, value = dense<[1, 8, 8, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<2x2x2x3xf32>} : () -> (tensor<*xf32>)
    %y, %y.ctl = Reshape(%large.rows, %sizes) name("y") {T = f32, Tshape = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %large.patches, %large.patches.ctl = Einsum(%x, %w) name("large/patches") {N = 2, T = f32, equation = "bhwi,yxoi->bhwyxo"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %large.bias, %large.bias.ctl = Const name("large/bias") {dtype = f32, value = dense<[[[1.0, 2.0], [1.0, 2.0]], [[1.0, 2.0], [1.0, 2.0]]]> : tensor<2x2x2xf32>} : () -> (tensor<*xf32>)
    %large.biased, %large.biased.ctl = AddV2(%large.patches, %large.bias) name("large/biased") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %large.order, %large.order.ctl = Const name("large/order") {dtype = i32, value = dense<[0, 1, 3, 2, 4, 5]> : tensor<6xi32>} : () -> (tensor<*xi32>)
    %large.rows, %large.rows.ctl = Transpose(%large.biased, %large.order) name("large/rows") {T = f32, Tperm = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}
