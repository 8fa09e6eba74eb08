// passes: constant-fold  outputs: y
tfg.graph {
  %x = Placeholder {dtype = i32}
  %zero = Const {value = dense<0> : tensor<i32>}
  %enter = Enter(%x) {frame_name = "loop"}
  %bound = Enter(%zero) {frame_name = "loop", is_constant = true}
  %merge:2 = Merge(%enter, %next)
  %more = Greater(%merge#0, %bound)
  %condition = LoopCond(%more)
  %switch:2 = Switch(%merge#0, %condition)
  %body = Identity(%switch#1)
  %one = Const [%body] {value = dense<1> : tensor<i32>}
  %step = Neg(%one)
  %sum = AddV2(%body, %step)
  %next = NextIteration(%sum)
  %y = Exit(%switch#0)
}
