// passes: inline,prune  outputs: y
// The loop loses a result, and so would no longer fit its recorded shapes.
tfg.graph {
  %p = Placeholder {dtype = i1}
  %x = Placeholder {dtype = f32}
  %loop:2 = While(%x, %p) {cond = @more, body = @step, _output_shapes = [#tf_type.shape<3>, #tf_type.shape<>]}
  %y = Identity(%loop#1)
}
tfg.func @more(%a: f32, %b: i1) -> (i1) {
  return(%b)
}
tfg.func @step(%a: f32, %b: i1) -> (f32, i1) {
  %not = LogicalNot(%b)
  return(%a, %not)
}
