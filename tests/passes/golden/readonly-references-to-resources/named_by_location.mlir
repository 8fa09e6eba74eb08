// passes: readonly-references-to-resources
// A variable's own comes first, and then that of its first reader.
tfg.graph {
  %a = VariableV2 {dtype = f32, shape = #tf_type.shape<>, _class = ["note", "loc:@own"]}
  %a.read = Identity(%a) {_class = ["loc:@unused"]}
  %b = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %b.first = Identity(%b) {_class = ["loc:@readers"]}
  %b.second = Identity(%b) {_class = ["loc:@unused"]}
}
