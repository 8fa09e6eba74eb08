// passes: fold-branches  error: needs the pass 'inline' to run first, because of node 'y' (If)
tfg.graph {
  %x = Placeholder {dtype = f32}
  %yes = Const {value = dense<true> : tensor<i1>}
  %y = If(%yes, %x) {then_branch = @same, else_branch = @same, Tout = [f32]}
}
tfg.func @same(%a: f32) -> (f32) {
  return(%a)
}
