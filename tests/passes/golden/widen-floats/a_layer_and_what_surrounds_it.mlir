// passes: widen-floats,simplify-algebra,remove-identities  outputs: y,bits,rounded
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x32>}
  %w = Const {value = dense<0.5> : tensor<32x32xf16>}
  %root = Const {value = dense<0.70703125> : tensor<f16>}
  %narrow = Cast(%x) {DstT = f16}
  %product = MatMul(%narrow, %w)
  %scaled = Mul(%product, %root)
  %y = Identity(%scaled)
  // These depend on the type.
  %bits = Bitcast(%product) {type = i16}
  %other = Cast(%x) {DstT = bf16}
  %rounded = Cast(%other) {DstT = f32}
}
