// passes: initialize-variables-in-session-init
// Two nodes name one variable, and a third has its name in another container.
module attributes {floe.initializers = ["first", "second"]} {
tfg.graph {
  %one = Const {value = dense<1.0> : tensor<f32>}
  %two = Const {value = dense<2.0> : tensor<f32>}
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %again = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %boxed = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v", container = "box"}
  %set_v = AssignVariableOp(%v, %one)
  %set_boxed = AssignVariableOp(%boxed, %two)
  %first = NoOp
  %second = NoOp [%set_v, %set_boxed]
}
}
