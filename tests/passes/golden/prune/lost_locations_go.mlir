// passes: prune  outputs: y
tfg.graph {
  %weight = VariableV2 {dtype = f32, shape = #tf_type.shape<2>}
  %average = VariableV2 {dtype = f32, shape = #tf_type.shape<2>, _class = ["loc:@weight"]}
  %read = Identity(%average) {_class = ["loc:@weight"]}
  %y = Neg(%read) {_class = ["loc:@read"]}
}
