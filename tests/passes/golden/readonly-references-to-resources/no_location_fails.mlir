// passes: readonly-references-to-resources  error: node 'v' (VariableV2): '_class' names no location
tfg.graph {
  %v = VariableV2 {dtype = f32, shape = #tf_type.shape<>, _class = ["note"]}
  %read = Identity(%v) {_class = ["loc:@v"]}
}
