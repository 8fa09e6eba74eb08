module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %p, %p.ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %weight, %weight.ctl = VarHandleOp name("weight") {container = "", dtype = f32, shape = #tf_type.shape<>, shared_name = "weight"} : () -> (tensor<*x!tf_type.resource>)
    %branch:2, %branch.ctl = Switch(%weight, %p) name("branch") {T = !tf_type.resource} : (tensor<*x!tf_type.resource>, tensor<*xi1>) -> (tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>)
    %y, %y.ctl = Neg(%branch.read) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %written, %written.ctl = VariableV2 name("written") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*x!tf_type.f32ref>)
    %write, %write.ctl = Assign(%written, %y) name("write") {T = f32} : (tensor<*x!tf_type.f32ref>, tensor<*xf32>) -> (tensor<*x!tf_type.f32ref>)
    %branch.read, %branch.read.ctl = ReadVariableOp(%branch#1) name("branch/read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
  }
}
