// passes: inline,simplify-arguments,prune,remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %limit = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %start = Const {value = dense<0.0> : tensor<f32>}
  %gain = Const {value = dense<2.0> : tensor<f32>}
  // The first operand is constant too, but the body changes it.
  %w:5 = While(%start, %gain, %x, %x, %limit) {cond = @more, body = @step}
  %y = AddV2(%w#0, %w#4)
}
tfg.func @more(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> (i1) {
  %less = Less(%a, %e)
  return(%less)
}
tfg.func @step(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> (f32, f32, f32, f32, f32) {
  %sum = AddN(%a, %b, %c, %d)
  return(%sum, %b, %c, %d, %e)
}
