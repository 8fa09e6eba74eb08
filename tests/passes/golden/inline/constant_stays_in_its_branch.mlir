// passes: inline,prune  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32}
  %p = Placeholder {dtype = i1}
  %switch:2 = Switch(%x, %p)
  %call = tfg.constant(%switch#1)
  %y:2 = Merge(%switch#0, %call)
}
tfg.func @constant(%unused: f32) -> (f32) {
  %one = Const {value = dense<1.0> : tensor<f32>}
  return(%one)
}
