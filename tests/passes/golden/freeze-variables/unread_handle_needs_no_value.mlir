// passes: freeze-variables  outputs: y
tfg.graph {
  %p = Placeholder {dtype = i1}
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %switch:2 = Switch(%v, %p)
  %anchor = Identity(%switch#1)
  %y = Const [%anchor] {value = dense<1.0> : tensor<f32>}
}
