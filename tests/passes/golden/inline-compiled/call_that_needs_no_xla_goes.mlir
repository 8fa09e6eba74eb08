// passes: inline,strip-annotations,follow-xla,inline-compiled,remove-identities,prune  outputs: y  target: graph
tfg.graph {
  %x = Placeholder {dtype = f32}
  %y = PartitionedCall(%x) {f = @square, Tout = [f32], _XlaMustCompile = true}
}
tfg.func @square(%a: f32) -> (f32) {
  %checked = CheckNumerics(%a) {message = "a"}
  %product = Mul(%checked, %checked)
  return(%product)
}
