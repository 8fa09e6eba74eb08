// passes: readonly-references-to-resources  error: node 'v' (VariableV2): all its users must be Identity nodes, but 'y' is Neg
tfg.graph {
  %v = VariableV2 {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %read = Identity(%v)
  %y = Neg(%v)
}
