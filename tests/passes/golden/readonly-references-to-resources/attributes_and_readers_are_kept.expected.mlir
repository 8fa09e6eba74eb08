module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %before.ctl = NoOp name("before")
    %v, %v.ctl = VarHandleOp device("/cpu:0") name("v") {container = "box", dtype = f64, shape = #tf_type.shape<2x3>, shared_name = "w"} : () -> (tensor<*x!tf_type.resource>)
    %first, %first.ctl = ReadVariableOp(%v) [%before.ctl] name("first") {dtype = f64} : (tensor<*x!tf_type.resource>) -> (tensor<*xf64>)
    %second, %second.ctl = ReadVariableOp(%v) device("/cpu:1") name("second") {dtype = f64} : (tensor<*x!tf_type.resource>) -> (tensor<*xf64>)
    %after.ctl = NoOp [%first.ctl] name("after")
  }
}
