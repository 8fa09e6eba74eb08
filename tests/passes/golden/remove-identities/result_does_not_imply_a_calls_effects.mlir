// passes: remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32}
  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"}
  %call = StatefulPartitionedCall(%v, %x) {f = @store, Tout = [f32]}
  %negated = Neg(%call)
  %y = Abs(%negated) [%call, %negated]
}
tfg.func @store(%handle: !tf_type.resource, %value: f32) -> (f32) attributes {is_stateful} {
  %write = AssignVariableOp(%handle, %value)
  return(%value) [%write]
}
