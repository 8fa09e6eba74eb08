// passes: fuse-elementwise,prune  outputs: y,positive
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4>}
  %one = Const {value = dense<1.0> : tensor<f32>}
  %s = Sigmoid(%x)
  %swish = Mul(%x, %s)
  %y = AddV2(%swish, %one)
  %positive = Greater(%swish, %s)
}
