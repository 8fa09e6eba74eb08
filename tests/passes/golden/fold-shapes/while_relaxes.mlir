// passes: inline,fold-shapes  outputs: grown,kept
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<1x3>}
  %p = Placeholder {dtype = i1, shape = #tf_type.shape<>}
  %w:3 = While(%p, %x, %x) {cond = @more, body = @step, output_shapes = [#tf_type.shape<>, #tf_type.shape<1x3>, #tf_type.shape<1x3>]}
  %grown = Size(%w#1)
  %kept = Size(%w#2)
}
tfg.func @more(%p: i1, %a: f32, %b: f32) -> (i1) {
  return(%p)
}
tfg.func @step(%p: i1, %a: f32, %b: f32) -> (i1, f32, f32) {
  %axis = Const {value = dense<0> : tensor<i32>}
  %q = LogicalNot(%p)
  %c = ConcatV2(%a, %b, %axis)
  %d = Neg(%b)
  return(%q, %c, %d)
}
