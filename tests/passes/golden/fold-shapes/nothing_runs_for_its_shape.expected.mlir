module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x3>} : () -> (tensor<*xf32>)
    %z, %z.ctl = Placeholder name("z") {dtype = f32, shape = #tf_type.shape<?x3>} : () -> (tensor<*xf32>)
    %y, %y.ctl = Fill(%y.dims, %y.value) name("y") {T = f32} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
    %d, %d.ctl = Tanh(%x) name("d") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %e, %e.ctl = Sigmoid(%z) name("e") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %f, %f.ctl = Mul(%d, %e) name("f") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %g, %g.ctl = Neg(%f) name("g") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %other, %other.ctl = ZerosLike(%g) name("other") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y.shape, %y.shape.ctl = Shape(%x) name("y/shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %y.bound, %y.bound.ctl = Const name("y/bound") {dtype = i32, value = dense<0> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %y.bound_1, %y.bound_1.ctl = Const name("y/bound_1") {dtype = i32, value = dense<1> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %y.bound_2, %y.bound_2.ctl = Const name("y/bound_2") {dtype = i32, value = dense<1> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %y.dimension, %y.dimension.ctl = StridedSlice(%y.shape, %y.bound, %y.bound_1, %y.bound_2) name("y/dimension") {Index = i32, T = i32, shrink_axis_mask = 1} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %y.dimension_1, %y.dimension_1.ctl = Const name("y/dimension_1") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %y.dims, %y.dims.ctl = Pack(%y.dimension, %y.dimension_1) name("y/dims") {N = 2, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %y.value, %y.value.ctl = Const name("y/value") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  }
}
