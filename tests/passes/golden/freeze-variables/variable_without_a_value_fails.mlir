// passes: freeze-variables  error: variable 'v' has no value
tfg.graph {
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %y = ReadVariableOp(%v) {dtype = f32}
}
