module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %n, %n.ctl = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<>} : () -> (tensor<*xi32>)
    %zero, %zero.ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %two_unknown, %two_unknown.ctl = Pack(%n, %n) name("two_unknown") {N = 2, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %y, %y.ctl = Reshape(%x, %two_unknown) name("y") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %beside_zero, %beside_zero.ctl = Pack(%n, %zero) name("beside_zero") {N = 2, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %empty, %empty.ctl = Reshape(%x, %beside_zero) name("empty") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %stale, %stale.ctl = Neg(%x) name("stale") {T = f32, _output_shapes = [#tf_type.shape<3>]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %size, %size.ctl = Size(%stale) name("size") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  }
}
