// passes: inline  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32}
  %y = tfg.again(%x)
}
tfg.func @again(%a: f32) -> (f32) {
  %call = tfg.again(%a)
  return(%call)
}
