// passes: constant-fold
// What is inside a function folds all the same.
tfg.graph {
  %zero = Const {value = dense<0> : tensor<i32>}
  %size = Const {value = dense<2> : tensor<1xi32>}
  %call = PartitionedCall(%zero) {f = @less_one, Tout = [i32]}
  %direct = tfg.less_one(%zero)
  %branch = StatelessIf(%zero, %zero) {then_branch = @less_one, else_branch = @less_one, Tout = [i32]}
  %variant = TensorListReserve(%size, %zero) {element_dtype = f32}
  %resource = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
}
tfg.func @less_one(%a: i32) -> (i32) {
  %one = Const {value = dense<1> : tensor<i32>}
  %step = Neg(%one)
  %sum = AddV2(%a, %step)
  return(%sum)
}
