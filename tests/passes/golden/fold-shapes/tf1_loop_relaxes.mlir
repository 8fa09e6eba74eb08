// passes: fold-shapes,prune  outputs: y,rank
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x3>}
  %p = Placeholder {dtype = i1, shape = #tf_type.shape<>}
  %enter = Enter(%x) {frame_name = "loop"}
  %go = Enter(%p) {frame_name = "loop", is_constant = true}
  %m:2 = Merge(%enter, %next) {T = f32, N = 2}
  %more = LoopCond(%go)
  %s:2 = Switch(%m#0, %more)
  %body = Identity(%s#1)
  %axis = Const [%body] {value = dense<0> : tensor<i32>}
  %grown = ConcatV2(%body, %body, %axis)
  %next = NextIteration(%grown)
  %exit = Exit(%s#0)
  %y = Size(%exit)
  %rank = Rank(%exit)
}
