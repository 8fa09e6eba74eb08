// passes: inline,fold-branches,prune  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %yes = Const {value = dense<true> : tensor<i1>}
  %past_the_end = Const {value = dense<7> : tensor<i32>}
  %a = If(%yes, %x) {then_branch = @negate, else_branch = @absolute, Tout = [f32]}
  %b = Case(%past_the_end, %a) {branches = [@negate, @absolute], Tout = [f32]}
  %c = While(%b) {cond = @never, body = @negate}
  %y = Identity(%c)
}
tfg.func @negate(%a: f32) -> (f32) {
  %n = Neg(%a)
  return(%n)
}
tfg.func @absolute(%a: f32) -> (f32) {
  %m = Abs(%a)
  return(%m)
}
tfg.func @never(%a: f32) -> (i1) {
  %no = Const {value = dense<false> : tensor<i1>}
  return(%no)
}
