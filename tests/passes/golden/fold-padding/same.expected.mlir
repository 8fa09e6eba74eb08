module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (tensor<*xf32>)
    %a, %a.ctl = Conv2D(%x, %w) name("a") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = DepthwiseConv2dNative(%x, %w) name("b") {T = f32, padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %relu, %relu.ctl = Relu(%x) name("relu") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %c, %c.ctl = MaxPool(%relu) name("c") {ksize = [1, 3, 3, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
