// passes: initialize-variables-in-session-init
// The variable has no value, and is skipped.
tfg.graph {
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %y = ReadVariableOp(%v) {dtype = f32}
}
