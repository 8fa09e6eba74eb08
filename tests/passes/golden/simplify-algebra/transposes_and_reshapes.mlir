// passes: simplify-algebra,remove-identities  outputs: cancelled,joined,product,reshaped,squeezed
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %left = Const {value = dense<[1, 2, 0]> : tensor<3xi32>}
  %right = Const {value = dense<[2, 0, 1]> : tensor<3xi32>}
  %swap = Const {value = dense<[1, 0]> : tensor<2xi32>}
  %axis = Const {value = dense<1> : tensor<i32>}
  %flat = Const {value = dense<-1> : tensor<1xi32>}
  %a = Transpose(%x, %left)
  %cancelled = Transpose(%a, %right)
  %b = Transpose(%x, %left)
  %joined = Transpose(%b, %left)
  %c = Transpose(%x, %swap)
  %product = MatMul(%x, %c)
  %d = ExpandDims(%x, %axis)
  %reshaped = Reshape(%d, %flat)
  %squeezed = Squeeze(%d) {squeeze_dims = [1]}
}
