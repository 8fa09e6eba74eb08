// passes: inline  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32}
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %before = ReadVariableOp(%v) {dtype = f32}
  %call = StatefulPartitionedCall(%v, %x) [%before] {f = @store, Tout = [f32]}
  %y = ReadVariableOp(%v) [%call] {dtype = f32}
}
tfg.func @store(%handle: !tf_type.resource, %value: f32) -> (f32) attributes {is_stateful} {
  %write = AssignVariableOp(%handle, %value)
  return(%value) [%write]
}
