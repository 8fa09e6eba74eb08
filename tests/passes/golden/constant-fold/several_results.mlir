// passes: constant-fold  outputs: y,kept
tfg.graph {
  %list = Const {value = dense<[3, 1, 3]> : tensor<3xi32>}
  %x = Placeholder {dtype = i32}
  %unique:2 = Unique(%list) [%x]
  %y = AddV2(%x, %unique#1) [%unique]
  %kept:3 = Unpack(%list) {num = 3}
}
