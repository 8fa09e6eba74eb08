// passes: constant-fold
tfg.graph {
  %size = Const {value = dense<2> : tensor<1xi32>}
  %zero = Const {value = dense<0> : tensor<i32>}
  %yes = Const {value = dense<true> : tensor<i1>}
  %seeded = RandomUniform(%size) {dtype = f32, seed = 1, seed2 = 2}
  %printed = Print(%zero, %size)
  %check = Assert(%yes, %zero)
  %division = FloorDiv(%size, %zero)
  %unknown = Custom(%zero) : (i32) -> (!tf_type.tensor)
}
