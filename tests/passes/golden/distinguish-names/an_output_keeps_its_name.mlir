// passes: distinguish-names  outputs: softmax
tfg.graph {
  %x = Placeholder {dtype = f32}
  %Softmax = Softmax(%x)
  %softmax = Neg(%Softmax)
}
