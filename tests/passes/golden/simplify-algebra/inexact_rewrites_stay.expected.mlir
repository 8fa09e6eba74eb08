module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?>} : () -> (tensor<*xf32>)
    %ones, %ones.ctl = Const name("ones") {dtype = f32, value = dense<1.0> : tensor<3xf32>} : () -> (tensor<*xf32>)
    %one, %one.ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %zero, %zero.ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %broadcasts, %broadcasts.ctl = Mul(%x, %ones) name("broadcasts") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %loses_sign, %loses_sign.ctl = AddV2(%x, %zero) name("loses_sign") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %keeps_nan, %keeps_nan.ctl = Mul(%x, %zero) name("keeps_nan") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %negates, %negates.ctl = Sub(%zero, %x) name("negates") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %inverts, %inverts.ctl = RealDiv(%one, %x) name("inverts") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %narrow, %narrow.ctl = Cast(%x) name("narrow") {DstT = f16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf16>)
    %rounded, %rounded.ctl = Cast(%narrow) name("rounded") {DstT = f32, SrcT = f16} : (tensor<*xf16>) -> (tensor<*xf32>)
    %y, %y.ctl = AddN(%broadcasts, %loses_sign, %keeps_nan, %negates, %inverts, %rounded) name("y") {N = 6, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
