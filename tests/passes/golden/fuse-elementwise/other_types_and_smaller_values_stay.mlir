// passes: fuse-elementwise  outputs: y,z
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4>}
  %row = Placeholder {dtype = f32, shape = #tf_type.shape<4>}
  %n = Placeholder {dtype = i32, shape = #tf_type.shape<?x4>}
  %small = Exp(%row)
  %y = Mul(%x, %small)
  %twice = AddV2(%n, %n)
  %z = Mul(%twice, %n)
}
