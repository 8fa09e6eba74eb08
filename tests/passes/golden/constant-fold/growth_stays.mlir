// passes: constant-fold
// 16,385 numbers of four bytes are just over 64 KiB.
tfg.graph {
  %zero = Const {value = dense<0> : tensor<i32>}
  %one = Const {value = dense<1> : tensor<i32>}
  %limit = Const {value = dense<16385> : tensor<i32>}
  %range = Range(%zero, %limit, %one)
}
