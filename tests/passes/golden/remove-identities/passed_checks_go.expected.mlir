module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %no, %no.ctl = Const name("no") {dtype = i1, value = dense<false> : tensor<i1>} : () -> (tensor<*xi1>)
    %finite, %finite.ctl = Const name("finite") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %infinite, %infinite.ctl = Const name("infinite") {dtype = f32, value = dense<0x7F800000> : tensor<f32>} : () -> (tensor<*xf32>)
    %fails.ctl = Assert(%no, %x) name("fails") {T = [f32]} : tensor<*xi1>, tensor<*xf32>
    %b, %b.ctl = CheckNumerics(%infinite) name("b") {T = f32, message = "b"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = AddV2(%finite, %b) [%fails.ctl] name("y") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
