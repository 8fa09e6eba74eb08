module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %v, %v.ctl = VariableV2 name("v") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*x!tf_type.f32ref>)
    %read, %read.ctl = Identity(%v) name("read") {T = f32} : (tensor<*x!tf_type.f32ref>) -> (tensor<*xf32>)
    %fed, %fed.ctl = Identity(%x) name("fed") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %s:2, %s.ctl = Switch(%p, %p) name("s") {T = i1} : (tensor<*xi1>, tensor<*xi1>) -> (tensor<*xi1>, tensor<*xi1>)
    %taken, %taken.ctl = Identity(%s#1) name("taken") {T = i1} : (tensor<*xi1>) -> (tensor<*xi1>)
    %skipped, %skipped.ctl = Identity(%s#0) name("skipped") {T = i1} : (tensor<*xi1>) -> (tensor<*xi1>)
    %one, %one.ctl = Const [%taken.ctl] name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %other, %other.ctl = Identity(%fed) [%skipped.ctl] name("other") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %m:2, %m.ctl = Merge(%one, %other) name("m") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %y, %y.ctl = AddV2(%m#0, %read) name("y") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
