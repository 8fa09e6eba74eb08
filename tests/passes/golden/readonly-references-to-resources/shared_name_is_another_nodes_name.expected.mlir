module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %a, %a.ctl = VarHandleOp name("a") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "b"} : () -> (tensor<*x!tf_type.resource>)
    %a.read, %a.read.ctl = ReadVariableOp(%a) name("a/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %b, %b.ctl = VarHandleOp name("b") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "a"} : () -> (tensor<*x!tf_type.resource>)
    %b.read, %b.read.ctl = ReadVariableOp(%b) name("b/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
  }
}
