// passes: constant-fold
tfg.graph {
  %a = NoOp
  %b = NoOp
  %c = NoOp
  %d = NoOp
  %e = NoOp
  %f = NoOp
  %g = NoOp
  %h = NoOp
  %i = NoOp
  %two = Const [%a, %b, %c, %d, %e, %f, %g, %h, %i] {value = dense<2> : tensor<i32>}
  %negated = Neg(%two)
  %squared = Square(%two)
}
