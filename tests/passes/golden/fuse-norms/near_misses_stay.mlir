// passes: fuse-norms  outputs: by_column,seen,seen_root,floored
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2>}
  %axis = Const {value = dense<2> : tensor<1xi32>}
  %epsilon = Const {value = dense<0.001> : tensor<f32>}
  %middle = Const {value = dense<1> : tensor<1xi32>}
  %squares = Square(%x)
  // Another axis.
  %columns = Mean(%squares, %middle) {keep_dims = true}
  %column_root = Sqrt(%columns)
  %by_column = RealDiv(%x, %column_root)
  // A step that is an output too.
  %u = Neg(%x)
  %u_squares = Square(%u)
  %u_power = Mean(%u_squares, %axis) {keep_dims = true}
  %seen_root = Sqrt(%u_power)
  %seen = RealDiv(%u, %seen_root)
  // A floor above zero is no epsilon.
  %v = Abs(%x)
  %v_squares = Square(%v)
  %v_power = Mean(%v_squares, %axis) {keep_dims = true}
  %floor = Maximum(%v_power, %epsilon)
  %v_root = Sqrt(%floor)
  %floored = RealDiv(%v, %v_root)
}
