module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %flat, %flat.ctl = Const name("flat") {dtype = i32, value = dense<-1> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %cancelled, %cancelled.ctl = Identity(%x) name("cancelled") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %joined, %joined.ctl = Transpose(%x, %joined.perm) name("joined") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %product, %product.ctl = MatMul(%x, %x) name("product") {T = f32, transpose_b = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %d, %d.ctl = ExpandDims(%x, %axis) name("d") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %reshaped, %reshaped.ctl = Reshape(%x, %flat) [%d.ctl] name("reshaped") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %squeezed, %squeezed.ctl = Identity(%x) name("squeezed") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %joined.perm, %joined.perm.ctl = Const name("joined/perm") {dtype = i32, value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> (tensor<*xi32>)
  }
}
