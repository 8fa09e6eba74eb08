// passes: readonly-references-to-resources
tfg.graph {
  %average = VariableV2 {dtype = f32, shape = #tf_type.shape<>, _class = ["loc:@weight"]}
  %average.read = Identity(%average)
  %weight = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %weight.read = Identity(%weight) {_class = ["loc:@weight"]}
  %a = VariableV2 {dtype = f32, shape = #tf_type.shape<>, _class = ["loc:@gone"]}
  %a.read = Identity(%a)
  %b = VariableV2 {dtype = f32, shape = #tf_type.shape<>, _class = ["loc:@gone"]}
  %b.read = Identity(%b)
  %handle = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "taken"}
  %c = VariableV2 {dtype = f32, shape = #tf_type.shape<>, _class = ["loc:@taken"]}
  %c.read = Identity(%c)
}
