module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4x4x16>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<1x1x16x16xf32>} : () -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %a, %a.ctl = _FloeConvolution(%x, %w) name("a") {padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b.ctl = _FloeConvolution(%a, %w) name("b") {padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %z, %z.ctl = Exp(%b) name("z") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %c, %c.ctl = _FloeConvolution(%b, %w) name("c") {padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %both, %both.ctl = ConcatV2(%c, %x, %axis) name("both") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %y, %y.ctl = _FloeConvolution(%both, %w) name("y") {padding = "SAME", precision = "int8", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
