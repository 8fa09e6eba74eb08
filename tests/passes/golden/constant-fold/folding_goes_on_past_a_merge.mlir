// passes: constant-fold  outputs: y
tfg.graph {
  %no = Const {value = dense<false> : tensor<i1>}
  %two = Const {value = dense<2> : tensor<i32>}
  %switch:2 = Switch(%two, %no)
  %else = Neg(%switch#0)
  %then = Square(%switch#1)
  %merge:2 = Merge(%else, %then)
  %y = Mul(%merge#0, %two)
}
