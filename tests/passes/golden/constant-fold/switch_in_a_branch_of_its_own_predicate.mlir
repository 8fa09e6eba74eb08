// passes: constant-fold  outputs: y
tfg.graph {
  %x = Placeholder {dtype = i32}
  %yes = Const {value = dense<true> : tensor<i1>}
  %outer:2 = Switch(%x, %yes)
  %dead:2 = Switch(%outer#0, %yes)
  %live:2 = Switch(%outer#1, %yes)
  %y:2 = Merge(%dead#0, %dead#1, %live#0, %live#1)
}
