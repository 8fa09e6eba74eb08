// passes: keep-initializers  error: only as part of freezing
tfg.graph {
  %x = Placeholder {dtype = f32}
}
