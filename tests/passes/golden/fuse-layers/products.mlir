// passes: fuse-layers  outputs: transposed,heads,gelu
tfg.graph {
  %m = Placeholder {dtype = f32, shape = #tf_type.shape<?x2>}
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x?x2>}
  %w = Const {value = dense<0.3> : tensor<3x2xf32>}
  %k = Const {value = dense<0.3> : tensor<2x2x3xf32>}
  %v = Const {value = dense<0.3> : tensor<2x4xf32>}
  %b = Const {value = dense<0.5> : tensor<2x3xf32>}
  %dims = Const {value = dense<[-1, 2, 2]> : tensor<3xi32>}
  %half = Const {value = dense<0.5> : tensor<f32>}
  %root = Const {value = dense<-0.70710678> : tensor<f32>}
  %transposed = MatMul(%m, %w) {transpose_b = true}
  %einsum = Einsum(%x, %k) {equation = "...c,cde->...de"}
  %heads = AddV2(%einsum, %b)
  %product = BatchMatMulV2(%x, %v)
  %p = Reshape(%product, %dims)
  %halved = Mul(%half, %p)
  %argument = Mul(%p, %root)
  %curve = Erfc(%argument)
  %gelu = Mul(%halved, %curve)
}
