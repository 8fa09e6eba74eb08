// passes: constant-fold
// Nodes come in any order. -(2 + 3) * 2 is -10.
tfg.graph {
  %product = Mul(%negated, %two) {T = i32}
  %negated = Neg(%sum) {T = i32}
  %two = Const {value = dense<2> : tensor<i32>}
  %three = Const {value = dense<3> : tensor<i32>}
  %sum = AddV2(%two, %three)
  %x = Placeholder {dtype = i32}
  %y = Sub(%x, %product)
}
