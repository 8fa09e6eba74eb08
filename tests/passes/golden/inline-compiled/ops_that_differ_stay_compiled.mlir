// passes: inline,strip-annotations,follow-xla,inline-compiled,constant-fold  outputs: rows,noise,whole  target: graph
tfg.graph {
  %x = Placeholder {dtype = f32}
  %i = Placeholder {dtype = i32}
  %rows = PartitionedCall(%x, %i) {f = @pick, Tout = [f32], _XlaMustCompile = true}
  %noise = PartitionedCall {f = @draw, Tin = [], Tout = [f32], _XlaMustCompile = true}
  %whole = PartitionedCall(%x) {f = @truncate, Tout = [i32], _XlaMustCompile = true}
}
tfg.func @pick(%a: f32, %indices: i32) -> (f32) {
  %picked = GatherNd(%a, %indices)
  return(%picked)
}
tfg.func @draw() -> (f32) {
  %pair = Const {value = dense<[1, 2]> : tensor<2xi32>}
  %drawn = StatelessRandomUniform(%pair, %pair) {dtype = f32}
  return(%drawn)
}
tfg.func @truncate(%a: f32) -> (i32) {
  %cast = Cast(%a) {DstT = i32}
  return(%cast)
}
