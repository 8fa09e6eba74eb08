// passes: fold-scales  outputs: y  exact
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %w = Const {value = dense<[[1.0, 2.0]]> : tensor<1x2xf32>}
  %two = Const {value = dense<2.0> : tensor<f32>}
  %product = MatMul(%x, %w)
  %y = Mul(%product, %two)
}
