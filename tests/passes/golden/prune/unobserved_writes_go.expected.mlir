module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %count, %count.ctl = VarHandleOp name("count") {dtype = f32, shape = #tf_type.shape<>, shared_name = "count"} : () -> (tensor<*x!tf_type.resource>)
    %check.ctl = Assert(%p, %x) name("check") {T = [f32]} : tensor<*xi1>, tensor<*xf32>
    %add.ctl = AssignAddVariableOp(%count, %x) [%check.ctl] name("add") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
    %y, %y.ctl = ReadVariableOp(%count) [%add.ctl] name("y") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
  }
}
