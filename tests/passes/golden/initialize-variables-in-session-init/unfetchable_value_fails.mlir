// passes: initialize-variables-in-session-init  error: node 'v' (VarHandleOp): its value, of type int32, cannot be fetched
module attributes {floe.initializers = ["start"]} {
tfg.graph {
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %other = VarHandleOp {dtype = i32, shape = #tf_type.shape<>, shared_name = "v"}
  %one = Const {value = dense<1> : tensor<i32>}
  %start = AssignVariableOp(%other, %one)
}
}
