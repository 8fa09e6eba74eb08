// passes: remove-identities  outputs: y  inputs: fed
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %p = Placeholder {dtype = i1, shape = #tf_type.shape<>}
  %v = VariableV2 {dtype = f32, shape = #tf_type.shape<>}
  %read = Identity(%v) {T = f32}
  %fed = Identity(%x)
  %s:2 = Switch(%p, %p)
  %taken = Identity(%s#1)
  %skipped = Identity(%s#0)
  %one = Const [%taken] {value = dense<1.0> : tensor<f32>}
  // A Merge would not die with this control input.
  %other = Identity(%fed) [%skipped]
  %m:2 = Merge(%one, %other)
  %y = AddV2(%m#0, %read)
}
