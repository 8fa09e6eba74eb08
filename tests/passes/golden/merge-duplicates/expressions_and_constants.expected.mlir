module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %a, %a.ctl = Const name("a") {dtype = f32, value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %xa, %xa.ctl = Mul(%x, %a) name("xa") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v, %v.ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %first, %first.ctl = ReadVariableOp(%v) name("first") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %second, %second.ctl = ReadVariableOp(%v) name("second") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %y, %y.ctl = AddN(%xa, %xa, %first, %second) name("y") {N = 4, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
