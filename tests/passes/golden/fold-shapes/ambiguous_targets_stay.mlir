// passes: fold-shapes,prune  outputs: y,empty,size
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %n = Placeholder {dtype = i32, shape = #tf_type.shape<>}
  %zero = Const {value = dense<0> : tensor<i32>}
  %two_unknown = Pack(%n, %n)
  %y = Reshape(%x, %two_unknown)
  %beside_zero = Pack(%n, %zero)
  %empty = Reshape(%x, %beside_zero)
  %stale = Neg(%x) {_output_shapes = [#tf_type.shape<3>]}
  %size = Size(%stale)
}
