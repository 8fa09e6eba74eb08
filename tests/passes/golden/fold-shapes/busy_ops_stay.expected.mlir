module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x3>} : () -> (tensor<*xf32>)
    %back, %back.ctl = Const name("back") {dtype = i32, value = dense<-1> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %zeros, %zeros.ctl = Const name("zeros") {dtype = i32, value = dense<0> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %two_rows, %two_rows.ctl = Const name("two_rows") {dtype = i32, value = dense<[2, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %a, %a.ctl = StridedSlice(%x, %zeros, %zeros, %back) name("a") {Index = i32, T = f32, begin_mask = 3, end_mask = 3} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %b, %b.ctl = EnsureShape(%x) name("b") {T = f32, shape = #tf_type.shape<2x3>} : (tensor<*xf32>) -> (tensor<*xf32>)
    %c, %c.ctl = Slice(%x, %zeros, %two_rows) name("c") {Index = i32, T = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %d, %d.ctl = BroadcastTo(%x, %two_rows) name("d") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %y, %y.ctl = AddN(%a, %b, %c, %d) name("y") {N = 4, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
