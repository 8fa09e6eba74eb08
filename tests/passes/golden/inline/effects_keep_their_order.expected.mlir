module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %v, %v.ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %before, %before.ctl = ReadVariableOp(%v) name("before") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %call.ctl = NoOp [%write.ctl, %call.entry.ctl, %call.value.ctl] name("call")
    %y, %y.ctl = ReadVariableOp(%v) [%call.ctl] name("y") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %call.entry.ctl = NoOp [%before.ctl] name("call/entry")
    %call.handle, %call.handle.ctl = Identity(%v) [%call.entry.ctl] name("call/handle") {T = !tf_type.resource} : (tensor<*x!tf_type.resource>) -> (tensor<*x!tf_type.resource>)
    %call.value, %call.value.ctl = Identity(%x) [%call.entry.ctl] name("call/value") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %write.ctl = AssignVariableOp(%call.handle, %call.value) name("write") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
  }
  tfg.func @store(
        %handle: tensor<*x!tf_type.resource> {tfg.name = "handle"},
        %value: tensor<*xf32> {tfg.name = "value"})
      -> (tensor<*xf32> {tfg.name = "output_0"})
      attributes {is_stateful} {
    %write.ctl = AssignVariableOp(%handle, %value) name("write") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
    return(%value) [%write.ctl {tfg.name = "write"}] : tensor<*xf32>
  }
}
