module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = i32} : () -> (tensor<*xi32>)
    %zero, %zero.ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %enter, %enter.ctl = Enter(%x) name("enter") {T = i32, frame_name = "loop"} : (tensor<*xi32>) -> (tensor<*xi32>)
    %bound, %bound.ctl = Enter(%zero) name("bound") {T = i32, frame_name = "loop", is_constant = true} : (tensor<*xi32>) -> (tensor<*xi32>)
    %merge:2, %merge.ctl = Merge(%enter, %next) name("merge") {N = 2, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
    %more, %more.ctl = Greater(%merge#0, %bound) name("more") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    %condition, %condition.ctl = LoopCond(%more) name("condition") : (tensor<*xi1>) -> (tensor<*xi1>)
    %switch:2, %switch.ctl = Switch(%merge#0, %condition) name("switch") {T = i32} : (tensor<*xi32>, tensor<*xi1>) -> (tensor<*xi32>, tensor<*xi32>)
    %body, %body.ctl = Identity(%switch#1) name("body") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %step, %step.ctl = Const [%body.ctl] name("step") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (tensor<*xi32>)
    %sum, %sum.ctl = AddV2(%body, %step) name("sum") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %next, %next.ctl = NextIteration(%sum) name("next") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %y, %y.ctl = Exit(%switch#0) name("y") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
