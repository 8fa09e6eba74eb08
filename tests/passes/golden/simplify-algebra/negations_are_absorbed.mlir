// passes: simplify-algebra  outputs: a,b,c,shared
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %z = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %two = Const {value = dense<2.0> : tensor<f32>}
  %m = Neg(%x)
  %a = Mul(%m, %two)
  %n = Neg(%x)
  %product = Mul(%n, %z)
  %b = AddV2(%product, %two)
  %shared = Neg(%z)
  %c = AddV2(%x, %shared)
}
