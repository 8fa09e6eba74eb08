// passes: constant-fold  outputs: dead,y
// The other Switch on that predicate is still decided.
tfg.graph {
  %x = Placeholder {dtype = i32}
  %yes = Const {value = dense<true> : tensor<i1>}
  %first:2 = Switch(%x, %yes)
  %dead = Neg(%first#0)
  %second:2 = Switch(%x, %yes)
  %y:2 = Merge(%second#0, %second#1)
}
