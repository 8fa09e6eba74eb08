// passes: inline,inline-compiled  error: needs the pass 'follow-xla' to run first
tfg.graph {
  %x = Placeholder {dtype = f32}
  %y = PartitionedCall(%x) {f = @square, Tout = [f32], _XlaMustCompile = true}
}
tfg.func @square(%a: f32) -> (f32) {
  %checked = CheckNumerics(%a) {message = "a"}
  %product = Mul(%checked, %checked)
  return(%product)
}
