module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %s:2, %s.ctl = Switch(%x, %p) name("s") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %size, %size.ctl = Const [%s.anchor.ctl] name("size") {dtype = i32, value = dense<6> : tensor<i32>} : () -> (tensor<*xi32>)
    %rank, %rank.ctl = Const [%s.anchor_1.ctl] name("rank") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
    %y:2, %y.ctl = Merge(%size, %rank) name("y") {N = 2, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
    %s.anchor, %s.anchor.ctl = Identity(%s#1) name("s/anchor") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %s.anchor_1, %s.anchor_1.ctl = Identity(%s#0) name("s/anchor_1") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
