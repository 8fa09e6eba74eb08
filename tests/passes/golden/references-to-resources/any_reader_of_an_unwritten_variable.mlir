// passes: references-to-resources
tfg.graph {
  %p = Placeholder {dtype = i1}
  %weight = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %branch:2 = RefSwitch(%weight, %p)
  %y = Neg(%branch#1)
  %written = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %write = Assign(%written, %y)
}
