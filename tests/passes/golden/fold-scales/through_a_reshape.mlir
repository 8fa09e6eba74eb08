// passes: fold-scales,remove-identities  outputs: y,mixed
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %w = Const {value = dense<1.0> : tensor<1x4xf32>}
  %v = Const {value = dense<1.0> : tensor<1x4xf32>}
  %heads = Const {value = dense<[-1, 2, 2]> : tensor<3xi32>}
  %pairs = Const {value = dense<[-1, 2]> : tensor<2xi32>}
  %s = Const {value = dense<[[1.0, 2.0], [4.0, 8.0]]> : tensor<2x2xf32>}
  %a = MatMul(%x, %w)
  %split = Reshape(%a, %heads)
  %y = Mul(%split, %s)
  %b = MatMul(%x, %v)
  %rows = Reshape(%b, %pairs)
  %mixed = Mul(%rows, %s)
}
