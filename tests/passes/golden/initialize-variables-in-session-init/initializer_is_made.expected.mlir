module attributes {floe.version = 1,
    floe.tags = [],
    floe.initializers = ["SessionInitializerFunction"]} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %v, %v.ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %y, %y.ctl = ReadVariableOp(%v) name("y") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %SessionInitializerFunction.ctl = NoOp name("SessionInitializerFunction")
  }
}
