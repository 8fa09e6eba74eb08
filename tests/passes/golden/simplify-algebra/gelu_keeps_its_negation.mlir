// passes: simplify-algebra  outputs: y  target: graph
tfg.graph {
  %x = Placeholder {dtype = f32}
  %root = Const {value = dense<0.75> : tensor<f32>}
  %negated = Neg(%x)
  %scaled = Mul(%negated, %root)
  %y = Erfc(%scaled)
}
