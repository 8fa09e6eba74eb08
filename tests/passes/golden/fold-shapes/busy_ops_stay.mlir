// passes: fold-shapes  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x3>}
  %back = Const {value = dense<-1> : tensor<2xi32>}
  %zeros = Const {value = dense<0> : tensor<2xi32>}
  %two_rows = Const {value = dense<[2, 3]> : tensor<2xi32>}
  %a = StridedSlice(%x, %zeros, %zeros, %back) {begin_mask = 3, end_mask = 3}
  %b = EnsureShape(%x) {shape = #tf_type.shape<2x3>}
  %c = Slice(%x, %zeros, %two_rows)
  %d = BroadcastTo(%x, %two_rows)
  %y = AddN(%a, %b, %c, %d)
}
