// passes: readonly-references-to-resources
tfg.graph {
  %a = VariableV2 {dtype = f32, shape = #tf_type.shape<>, shared_name = "b"}
  %a.read = Identity(%a)
  %b = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %b.read = Identity(%b) {_class = ["loc:@b"]}
}
