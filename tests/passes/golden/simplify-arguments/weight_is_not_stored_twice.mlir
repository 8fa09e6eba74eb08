// passes: inline,simplify-arguments,prune,remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %p = Placeholder {dtype = i1, shape = #tf_type.shape<>}
  %w = Const {value = dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0, 18.0, 19.0, 20.0, 21.0, 22.0, 23.0, 24.0, 25.0, 26.0, 27.0, 28.0, 29.0, 30.0, 31.0, 32.0, 33.0, 34.0, 35.0, 36.0, 37.0, 38.0, 39.0, 40.0, 41.0, 42.0, 43.0, 44.0, 45.0, 46.0, 47.0, 48.0, 49.0, 50.0, 51.0, 52.0, 53.0, 54.0, 55.0, 56.0, 57.0, 58.0, 59.0, 60.0, 61.0, 62.0, 63.0, 64.0]> : tensor<65xf32>}
  %r:3 = If(%p, %x, %w) {then_branch = @left, else_branch = @right, Tout = [f32, f32, f32]}
  %y = AddN(%r#0, %r#1, %r#2)
}
tfg.func @left(%a: f32, %w: f32) -> (f32, f32, f32) {
  %p = Mul(%a, %w)
  return(%p, %a, %p)
}
tfg.func @right(%a: f32, %w: f32) -> (f32, f32, f32) {
  %q = Sub(%a, %w)
  return(%q, %a, %q)
}
