// passes: remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %yes = Const {value = dense<true> : tensor<i1>}
  %no = Const {value = dense<false> : tensor<i1>}
  %finite = Const {value = dense<2.0> : tensor<f32>}
  %infinite = Const {value = dense<0x7F800000> : tensor<f32>}
  %passes = Assert(%yes, %x)
  %fails = Assert(%no, %x)
  %a = CheckNumerics(%finite) {message = "a"}
  %b = CheckNumerics(%infinite) {message = "b"}
  %y = AddV2(%a, %b) [%passes, %fails]
}
