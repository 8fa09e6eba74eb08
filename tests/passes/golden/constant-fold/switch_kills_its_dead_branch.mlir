// passes: constant-fold  outputs: y
// The Merge takes input 1, and the dead branch holds a check and a branch of its own.
tfg.graph {
  %x = Placeholder {dtype = i32}
  %p = Placeholder {dtype = i1}
  %yes = Const {value = dense<true> : tensor<i1>}
  %data:2 = Switch(%x, %yes)
  %flag:2 = Switch(%p, %yes)
  %check = Assert(%flag#0, %x)
  %inner:2 = Switch(%data#0, %flag#0) [%check]
  %dead:2 = Merge(%inner#0, %inner#1)
  %live = Neg(%data#1)
  %merge:2 = Merge(%dead#0, %live)
  %y = AddV2(%merge#0, %merge#1)
}
