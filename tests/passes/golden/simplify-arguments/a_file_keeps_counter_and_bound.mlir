// passes: inline,strip-annotations,simplify-arguments,prune,remove-identities  outputs: y  target: graph
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<4x2>}
  %zero = Const {value = dense<0> : tensor<i32>}
  %bound = Const {value = dense<-1> : tensor<i32>}
  %rows = TensorListFromTensor(%x, %bound)
  // Nothing reads the counter or the bound, and the third operand counts as the first does.
  %w:4 = While(%zero, %bound, %zero, %rows) {cond = @more, body = @step, _lower_using_switch_merge = true}
  %y = TensorListGetItem(%w#3, %w#2, %bound) {element_dtype = f32}
}
tfg.func @more(%counter: i32, %bound: i32, %i: i32, %rows: !tf_type.variant) -> (i1) {
  %three = Const {value = dense<3> : tensor<i32>}
  %less = Less(%i, %three)
  return(%less)
}
tfg.func @step(%counter: i32, %bound: i32, %i: i32, %rows: !tf_type.variant) -> (i32, i32, i32, !tf_type.variant) {
  %one = Const {value = dense<1> : tensor<i32>}
  %count = AddV2(%counter, %one)
  %next = AddV2(%i, %one)
  %row = TensorListGetItem(%rows, %i, %bound) {element_dtype = f32}
  %copied = TensorListSetItem(%rows, %next, %row)
  return(%count, %bound, %next, %copied)
}
