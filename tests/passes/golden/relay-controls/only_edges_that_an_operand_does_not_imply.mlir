// passes: relay-controls  outputs: after_call,before_call,merged,plain
tfg.graph {
  %x = Placeholder {dtype = f32}
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %read = ReadVariableOp(%v) {dtype = f32}
  %before_call = StatefulPartitionedCall(%v, %read) [%read] {f = @store, Tout = [f32]}
  %after_call = Neg(%before_call) [%before_call]
  %merged:2 = Merge(%x, %read) [%read]
  %plain = Neg(%read) [%read, %before_call]
}
tfg.func @store(%handle: !tf_type.resource, %value: f32) -> (f32) attributes {is_stateful} {
  %write = AssignVariableOp(%handle, %value)
  return(%value) [%write]
}
