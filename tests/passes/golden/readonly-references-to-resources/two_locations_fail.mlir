// passes: readonly-references-to-resources  error: node 'v' (VariableV2): '_class' names two locations, 'a' and 'b'
tfg.graph {
  %v = VariableV2 {dtype = f32, shape = #tf_type.shape<>, _class = ["loc:@a", "loc:@b"]}
  %read = Identity(%v)
}
