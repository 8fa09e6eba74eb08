// passes: inline,follow-xla  outputs: y  target: runtime
tfg.graph {
  %x = Placeholder {dtype = f32}
  %i = Placeholder {dtype = i32}
  %y = PartitionedCall(%x, %i) {f = @pick, Tout = [f32], _XlaMustCompile = false}
}
tfg.func @pick(%a: f32, %indices: i32) -> (f32) {
  %checked = CheckNumerics(%a) {message = "a"}
  %picked = GatherNd(%checked, %indices)
  return(%picked)
}
