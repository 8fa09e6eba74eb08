// passes: fold-shapes,prune  outputs: y,flat,rank
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4x3>}
  %shape = Shape(%x)
  %batch_begin = Const {value = dense<0> : tensor<1xi32>}
  %batch_end = Const {value = dense<1> : tensor<1xi32>}
  %batch_step = Const {value = dense<1> : tensor<1xi32>}
  %batch = StridedSlice(%shape, %batch_begin, %batch_end, %batch_step) {shrink_axis_mask = 1}
  %rows_begin = Const {value = dense<1> : tensor<1xi32>}
  %rows_end = Const {value = dense<2> : tensor<1xi32>}
  %rows_step = Const {value = dense<1> : tensor<1xi32>}
  %rows = StridedSlice(%shape, %rows_begin, %rows_end, %rows_step) {shrink_axis_mask = 1}
  %three = Const {value = dense<3> : tensor<i32>}
  %rest = Const {value = dense<-1> : tensor<i32>}
  %width = Mul(%rows, %three)
  %target = Pack(%batch, %width)
  %y = Reshape(%x, %target)
  %open = Pack(%batch, %rest)
  %flat = Reshape(%x, %open)
  %rank = Rank(%x)
}
