// passes: fuse-layers  outputs: unknown,planes,shared,first,clipped
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x2>}
  %fed = Placeholder {dtype = f32, shape = #tf_type.shape<2x2>}
  %image = Placeholder {dtype = f32, shape = #tf_type.shape<?x2x4x4>}
  %w = Const {value = dense<0.3> : tensor<2x2xf32>}
  %f = Const {value = dense<0.3> : tensor<1x1x2x2xf32>}
  %epsilon = Const {value = dense<1.0e-7> : tensor<f32>}
  // Weights that are no constant, and channels that come first.
  %unknown = MatMul(%x, %fed)
  %planes = Conv2D(%image, %f) {strides = [1, 1, 1, 1], padding = "SAME", data_format = "NCHW"}
  // An activation of a product that has another reader.
  %shared = MatMul(%x, %w)
  %first = Relu(%shared)
  // An epsilon after an activation.
  %logits = MatMul(%first, %w)
  %odds = Sigmoid(%logits)
  %clipped = AddV2(%odds, %epsilon)
}
