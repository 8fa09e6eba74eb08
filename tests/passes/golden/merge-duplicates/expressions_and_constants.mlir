// passes: merge-duplicates  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %a = Const {value = dense<[1.0, 2.0]> : tensor<2xf32>}
  %b = Const {value = dense<[1.0, 2.0]> : tensor<2xf32>}
  %xa = Mul(%x, %a)
  %bx = Mul(%b, %x)
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %w = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %first = ReadVariableOp(%v) {dtype = f32}
  %second = ReadVariableOp(%w) {dtype = f32}
  %y = AddN(%xa, %bx, %first, %second)
}
