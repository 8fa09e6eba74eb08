// passes: remove-dropout,prune  outputs: floored,cast,selected
tfg.graph {
  %x = Placeholder {dtype = f32}
  %shape = Shape(%x)
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %one = Const {value = dense<1.0> : tensor<f32>}
  %noise = RandomUniform(%shape) {dtype = f32}
  %scaled = RealDiv(%x, %one)
  %sum = Add(%one, %noise)
  %floor = Floor(%sum)
  %floored = Mul(%scaled, %floor)
  %below = Less(%noise, %one)
  %mask = Cast(%below) {DstT = f32}
  %cast = Mul(%mask, %x)
  %keeps = GreaterEqual(%noise, %zero)
  %selected = SelectV2(%keeps, %scaled, %zero)
}
