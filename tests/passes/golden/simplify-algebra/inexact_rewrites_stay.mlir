// passes: simplify-algebra  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?>}
  %ones = Const {value = dense<1.0> : tensor<3xf32>}
  %one = Const {value = dense<1.0> : tensor<f32>}
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %broadcasts = Mul(%x, %ones)
  %loses_sign = AddV2(%x, %zero)
  %keeps_nan = Mul(%x, %zero)
  %negates = Sub(%zero, %x)
  %inverts = RealDiv(%one, %x)
  %narrow = Cast(%x) {DstT = f16}
  %rounded = Cast(%narrow) {DstT = f32}
  %y = AddN(%broadcasts, %loses_sign, %keeps_nan, %negates, %inverts, %rounded)
}
