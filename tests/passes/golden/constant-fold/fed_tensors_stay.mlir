// passes: constant-fold  inputs: fed,middle
tfg.graph {
  %fed = Const {value = dense<2> : tensor<i32>}
  %one = Const {value = dense<1> : tensor<i32>}
  %middle = Neg(%one)
  %default = PlaceholderWithDefault(%one) {shape = #tf_type.shape<>}
  %a = Neg(%fed)
  %b = Neg(%middle)
  %c = Neg(%default)
}
