// passes: prune  outputs: y
tfg.graph {
  %p = Placeholder {dtype = i1}
  %v = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %switch:2 = RefSwitch(%v, %p)
  %unused = Neg(%switch#1)
  %y = Const [%unused] {value = dense<1.0> : tensor<f32>}
}
