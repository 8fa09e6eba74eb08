// A model that needs the op in custom_ops.c.
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?>}
  %trim:2 = TrimAbove(%x) {limit = 5.0}
  %y = Square(%trim#0) {T = f32}
}
