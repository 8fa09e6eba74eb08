// passes: remove-dropout,prune  outputs: positive,nearly_all,rounded_up,narrowed
tfg.graph {
  %x = Placeholder {dtype = f32}
  %shape = Shape(%x)
  %zero = Const {value = dense<0.0> : tensor<f32>}
  %one = Const {value = dense<1.0> : tensor<f32>}
  %noise = RandomUniform(%shape) {dtype = f32}
  %positive = Greater(%noise, %zero)
  %nearly_one = Const {value = dense<0.99999994> : tensor<f32>}
  %sum = Add(%nearly_one, %noise)
  %nearly_all = Floor(%sum)
  %two = Add(%one, %one)
  %shifted = Add(%two, %noise)
  %three = Add(%two, %one)
  %rounded_up = Less(%shifted, %three)
  %half_noise = Cast(%noise) {DstT = f16}
  %half_one = Cast(%one) {DstT = f16}
  %narrowed = Less(%half_noise, %half_one)
}
