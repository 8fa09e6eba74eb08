// passes: inline,batch-steps,prune  outputs: y,length
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<3x?x2>}
  %first = Placeholder {dtype = f32, shape = #tf_type.shape<?x2>}
  %zero = Const {value = dense<0> : tensor<i32>}
  %dims = Const {value = dense<[-1, 2]> : tensor<2xi32>}
  %xs = TensorListFromTensor(%x, %dims)
  %loop:3 = StatelessWhile(%zero, %first, %xs) {cond = @more, body = @step}
  %y = Identity(%loop#1)
  %length = TensorListLength(%loop#2)
}
tfg.func @more(%i: i32, %h: f32, %xs: !tf_type.variant) -> (i1) {
  %count = Const {value = dense<3> : tensor<i32>}
  %less = Less(%i, %count)
  return(%less)
}
tfg.func @step(%i: i32, %h: f32, %xs: !tf_type.variant) -> (i32, f32, !tf_type.variant) {
  %one = Const {value = dense<1> : tensor<i32>}
  %dims = Const {value = dense<[-1, 2]> : tensor<2xi32>}
  %w = Const {value = dense<0.3> : tensor<2x2xf32>}
  %x = TensorListGetItem(%xs, %i, %dims) {element_dtype = f32}
  %product = MatMul(%x, %w)
  %sum = AddV2(%product, %h)
  %next = AddV2(%i, %one)
  return(%next, %sum, %xs)
}
