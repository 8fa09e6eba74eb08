// passes: fold-shapes,prune  outputs: y,other
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x3>}
  %z = Placeholder {dtype = f32, shape = #tf_type.shape<?x3>}
  %w = Placeholder {dtype = f32, shape = #tf_type.shape<3x3>}
  %product = MatMul(%x, %w)
  %a = Tanh(%product)
  %b = Sigmoid(%x)
  %c = Mul(%a, %b)
  %y = ZerosLike(%c)
  // Either batch may be 1, and broadcast to the other.
  %d = Tanh(%x)
  %e = Sigmoid(%z)
  %f = Mul(%d, %e)
  %g = Neg(%f)
  %other = ZerosLike(%g)
}
