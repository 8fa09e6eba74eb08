module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %a, %a.ctl = VarHandleOp name("a") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "own"} : () -> (tensor<*x!tf_type.resource>)
    %a.read, %a.read.ctl = ReadVariableOp(%a) name("a/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %b, %b.ctl = VarHandleOp name("b") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "readers"} : () -> (tensor<*x!tf_type.resource>)
    %b.first, %b.first.ctl = ReadVariableOp(%b) name("b/first") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %b.second, %b.second.ctl = ReadVariableOp(%b) name("b/second") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
  }
}
