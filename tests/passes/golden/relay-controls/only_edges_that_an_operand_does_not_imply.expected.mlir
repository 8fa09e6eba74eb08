module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %v, %v.ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %read, %read.ctl = ReadVariableOp(%v) name("read") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %before_call, %before_call.ctl = StatefulPartitionedCall(%v, %read) [%read.done.ctl] name("before_call") {Tin = [!tf_type.resource, f32], Tout = [f32], f = #tf_type.func<@store, {}>} : (tensor<*x!tf_type.resource>, tensor<*xf32>) -> (tensor<*xf32>)
    %after_call, %after_call.ctl = Neg(%before_call) [%before_call.done.ctl] name("after_call") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %merged:2, %merged.ctl = Merge(%x, %read) [%read.done_1.ctl] name("merged") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %plain, %plain.ctl = Neg(%read) [%read.ctl, %before_call.ctl] name("plain") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %read.done.ctl = NoOp [%read.ctl] name("read/done")
    %before_call.done.ctl = NoOp [%before_call.ctl] name("before_call/done")
    %read.done_1.ctl = NoOp [%read.ctl] name("read/done_1")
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
