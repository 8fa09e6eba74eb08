module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %sizes, %sizes.ctl = Placeholder name("sizes") {dtype = i32, shape = #tf_type.shape<4>} : () -> (tensor<*xi32>)
    %m, %m.ctl = Const name("m") {dtype = f32, value = dense<[[-4.0, -8.0], [-48.0, -64.0]]> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
    %d, %d.ctl = Const name("d") {dtype = f32, value = dense<[[[[4.0], [32.0]]]]> : tensor<1x1x2x1xf32>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<[[[[4.0, 8.0], [48.0, 64.0]]]]> : tensor<1x1x2x2xf32>} : () -> (tensor<*xf32>)
    %e, %e.ctl = Const name("e") {dtype = f32, value = dense<[[4.0, 32.0], [12.0, 64.0]]> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
    %a, %a.ctl = MatMul(%x, %m) name("a") {T = f32, transpose_b = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %product, %product.ctl = BiasAdd(%a, %product.bias) name("product") {T = f32, data_format = "NHWC"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = DepthwiseConv2dNative(%x, %d) name("b") {T = f32, data_format = "NCHW", padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %depthwise, %depthwise.ctl = BiasAdd(%b, %depthwise.bias) name("depthwise") {T = f32, data_format = "NCHW"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %c, %c.ctl = Conv2DBackpropInput(%sizes, %w, %x) name("c") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %transposed, %transposed.ctl = Identity(%c) name("transposed") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %f, %f.ctl = Einsum(%x, %e) name("f") {N = 2, T = f32, equation = "abc,cd->abd"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %einsum, %einsum.ctl = Identity(%f) name("einsum") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %product.bias, %product.bias.ctl = Const name("product/bias") {dtype = f32, value = dense<[4.0, 16.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %depthwise.bias, %depthwise.bias.ctl = Const name("depthwise/bias") {dtype = f32, value = dense<[16.0, 256.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  }
}
