// passes: inline,fold-branches  outputs: y  inputs: p
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %p = Const {value = dense<true> : tensor<i1>}
  %y = If(%p, %x) {then_branch = @negate, else_branch = @absolute, Tout = [f32]}
}
tfg.func @negate(%a: f32) -> (f32) {
  %n = Neg(%a)
  return(%n)
}
tfg.func @absolute(%a: f32) -> (f32) {
  %m = Abs(%a)
  return(%m)
}
