// passes: remove-dropout,prune  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32}
  %shape = Shape(%x)
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %one = Const {value = dense<1.0> : tensor<f32>}
  %noise = RandomUniform(%shape) {dtype = f32}
  %other = Placeholder {dtype = f32}
  %keeps = GreaterEqual(%noise, %zero)
  %y = SelectV2(%keeps, %other, %zero)
}
