// passes: readonly-references-to-resources
tfg.graph {
  %unused = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %awaited = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %after = NoOp [%awaited]
}
