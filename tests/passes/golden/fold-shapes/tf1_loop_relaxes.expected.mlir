module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x3>} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %enter, %enter.ctl = Enter(%x) name("enter") {T = f32, frame_name = "loop"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %go, %go.ctl = Enter(%p) name("go") {T = i1, frame_name = "loop", is_constant = true} : (tensor<*xi1>) -> (tensor<*xi1>)
    %m:2, %m.ctl = Merge(%enter, %next) name("m") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %more, %more.ctl = LoopCond(%go) name("more") : (tensor<*xi1>) -> (tensor<*xi1>)
    %s:2, %s.ctl = Switch(%m#0, %more) name("s") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %body, %body.ctl = Identity(%s#1) name("body") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %axis, %axis.ctl = Const [%body.ctl] name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %grown, %grown.ctl = ConcatV2(%body, %body, %axis) name("grown") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %next, %next.ctl = NextIteration(%grown) name("next") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %exit, %exit.ctl = Exit(%s#0) name("exit") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Size(%exit) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %rank, %rank.ctl = Const [%exit.ctl] name("rank") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  }
}
