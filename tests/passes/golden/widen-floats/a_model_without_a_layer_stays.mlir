// passes: widen-floats  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x32>}
  %narrow = Cast(%x) {DstT = f16}
  %square = Mul(%narrow, %narrow)
  %y = Cast(%square) {DstT = f32}
}
