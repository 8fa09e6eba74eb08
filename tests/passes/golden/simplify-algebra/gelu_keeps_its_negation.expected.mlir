module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %root, %root.ctl = Const name("root") {dtype = f32, value = dense<0.75> : tensor<f32>} : () -> (tensor<*xf32>)
    %negated, %negated.ctl = Neg(%x) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %scaled, %scaled.ctl = Mul(%negated, %root) name("scaled") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Erfc(%scaled) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
