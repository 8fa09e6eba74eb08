module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x5x5x3>} : () -> (tensor<*xf32>)
    %axes, %axes.ctl = Const name("axes") {dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %moved, %moved.ctl = Const name("moved") {dtype = i32, value = dense<[-1, 3, 1, 1]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %mean, %mean.ctl = Mean(%x, %axes) name("mean") {T = f32, keep_dims = true} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%mean) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %sum, %sum.ctl = Sum(%x, %axes) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %other, %other.ctl = Reshape(%sum, %moved) name("other") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}
