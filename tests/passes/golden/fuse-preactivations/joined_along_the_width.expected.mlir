module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %a, %a.ctl = Placeholder name("a") {dtype = f32, shape = #tf_type.shape<?x4x4x3>} : () -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<1x1x3x2xf32>} : () -> (tensor<*xf32>)
    %wide, %wide.ctl = ConcatV2(%a, %a, %axis) name("wide") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %positive, %positive.ctl = Relu(%wide) name("positive") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = _FloeConvolution(%positive, %w) name("y") {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
