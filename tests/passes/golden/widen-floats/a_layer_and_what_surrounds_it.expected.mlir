module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x32>} : () -> (tensor<*xf32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.5> : tensor<32x32xf32>} : () -> (tensor<*xf32>)
    %root, %root.ctl = Const name("root") {dtype = f32, value = dense<0.70710677> : tensor<f32>} : () -> (tensor<*xf32>)
    %product, %product.ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %scaled, %scaled.ctl = Mul(%product, %root) name("scaled") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%scaled.cast) name("y") {T = f16} : (tensor<*xf16>) -> (tensor<*xf16>)
    %bits, %bits.ctl = Bitcast(%product.cast) name("bits") {T = f16, type = i16} : (tensor<*xf16>) -> (tensor<*xi16>)
    %other, %other.ctl = Cast(%x) name("other") {DstT = bf16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xbf16>)
    %rounded, %rounded.ctl = Cast(%other) name("rounded") {DstT = f32, SrcT = bf16} : (tensor<*xbf16>) -> (tensor<*xf32>)
    %scaled.cast, %scaled.cast.ctl = Cast(%scaled) name("scaled/cast") {DstT = f16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf16>)
    %product.cast, %product.cast.ctl = Cast(%product) name("product/cast") {DstT = f16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf16>)
  }
}
