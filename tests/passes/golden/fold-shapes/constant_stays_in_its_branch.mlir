// passes: fold-shapes,prune  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<2x3>}
  %p = Placeholder {dtype = i1, shape = #tf_type.shape<>}
  %s:2 = Switch(%x, %p)
  %size = Size(%s#1)
  %rank = Rank(%s#0)
  %y:2 = Merge(%size, %rank)
}
