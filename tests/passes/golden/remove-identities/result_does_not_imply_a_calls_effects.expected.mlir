module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %v, %v.ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %call, %call.ctl = StatefulPartitionedCall(%v, %x) name("call") {Tin = [!tf_type.resource, f32], Tout = [f32], f = #tf_type.func<@store, {}>} : (tensor<*x!tf_type.resource>, tensor<*xf32>) -> (tensor<*xf32>)
    %negated, %negated.ctl = Neg(%call) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %y, %y.ctl = Abs(%negated) [%call.ctl] name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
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
