// passes: readonly-references-to-resources  error: node 'v' (VariableV2): it has neither a 'shared_name' nor a '_class'
tfg.graph {
  %v = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %read = Identity(%v)
}
