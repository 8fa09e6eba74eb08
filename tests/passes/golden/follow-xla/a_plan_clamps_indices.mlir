// passes: inline,follow-xla,inline-compiled,fold-shapes,constant-fold,prune  outputs: y  target: runtime
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<5x3>}
  %i = Placeholder {dtype = i32}
  %y = PartitionedCall(%x, %i) {f = @pick, Tout = [f32], _XlaMustCompile = true}
}
tfg.func @pick(%a: f32, %indices: i32) -> (f32) {
  %axis = Const {value = dense<1> : tensor<i32>}
  %picked = GatherV2(%a, %indices, %axis)
  return(%picked)
}
