module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4x3>} : () -> (tensor<*xf32>)
    %y, %y.ctl = Reshape(%x, %y.shape) name("y") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %flat, %flat.ctl = Reshape(%x, %flat.shape) name("flat") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %rank, %rank.ctl = Const name("rank") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %y.shape, %y.shape.ctl = Const name("y/shape") {dtype = i32, value = dense<[-1, 12]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %flat.shape, %flat.shape.ctl = Const name("flat/shape") {dtype = i32, value = dense<[-1, 12]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  }
}
