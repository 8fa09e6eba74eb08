module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %average, %average.ctl = VarHandleOp name("average") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "average"} : () -> (tensor<*x!tf_type.resource>)
    %average.read, %average.read.ctl = ReadVariableOp(%average) name("average/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %weight, %weight.ctl = VarHandleOp name("weight") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "weight"} : () -> (tensor<*x!tf_type.resource>)
    %weight.read, %weight.read.ctl = ReadVariableOp(%weight) name("weight/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %a, %a.ctl = VarHandleOp name("a") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "gone"} : () -> (tensor<*x!tf_type.resource>)
    %a.read, %a.read.ctl = ReadVariableOp(%a) name("a/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %b, %b.ctl = VarHandleOp name("b") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "b"} : () -> (tensor<*x!tf_type.resource>)
    %b.read, %b.read.ctl = ReadVariableOp(%b) name("b/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %handle, %handle.ctl = VarHandleOp name("handle") {dtype = f32, shape = #tf_type.shape<>, shared_name = "taken"} : () -> (tensor<*x!tf_type.resource>)
    %c, %c.ctl = VarHandleOp name("c") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "c"} : () -> (tensor<*x!tf_type.resource>)
    %c.read, %c.read.ctl = ReadVariableOp(%c) name("c/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
  }
}
