module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x32>} : () -> (tensor<*xf32>)
    %narrow, %narrow.ctl = Cast(%x) name("narrow") {DstT = f16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf16>)
    %square, %square.ctl = Mul(%narrow, %narrow) name("square") {T = f16} : (tensor<*xf16>, tensor<*xf16>) -> (tensor<*xf16>)
    %y, %y.ctl = Cast(%square) name("y") {DstT = f32, SrcT = f16} : (tensor<*xf16>) -> (tensor<*xf32>)
  }
}
