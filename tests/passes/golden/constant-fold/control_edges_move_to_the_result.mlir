// passes: constant-fold
tfg.graph {
  %first = Placeholder {dtype = i32}
  %second = Placeholder {dtype = i32}
  %two = Const [%first] {value = dense<2> : tensor<i32>}
  %negated = Neg(%two) [%second]
  %after = NoOp [%negated]
}
