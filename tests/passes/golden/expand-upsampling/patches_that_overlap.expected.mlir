module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x3>} : () -> (tensor<*xf32>)
    %sizes, %sizes.ctl = Const name("sizes") {dtype = i32, value = dense<[1, 8, 8, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<3x3x2x3xf32>} : () -> (tensor<*xf32>)
    %bias, %bias.ctl = Const name("bias") {dtype = f32, value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %large, %large.ctl = Conv2DBackpropInput(%sizes, %w, %x) name("large") {T = f32, padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = BiasAdd(%large, %bias) name("y") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
