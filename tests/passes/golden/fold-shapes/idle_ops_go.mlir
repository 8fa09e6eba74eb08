// passes: fold-shapes,remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x3>}
  %ones = Const {value = dense<1> : tensor<2xi32>}
  %zeros = Const {value = dense<0> : tensor<2xi32>}
  %same = Const {value = dense<[-1, 3]> : tensor<2xi32>}
  %padding = Const {value = dense<0> : tensor<2x2xi32>}
  %none = Const {value = dense<> : tensor<0xi32>}
  %a = Reshape(%x, %same)
  %b = Tile(%a, %ones)
  %c = Slice(%b, %zeros, %same)
  %d = Pad(%c, %padding)
  %e = Sum(%d, %none)
  %f = StridedSlice(%e, %zeros, %zeros, %ones) {begin_mask = 3, end_mask = 3}
  %g = EnsureShape(%f) {shape = #tf_type.shape<?x3>}
  %y = Neg(%g)
}
