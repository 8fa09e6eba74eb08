// passes: prune  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32}
  %p = Placeholder {dtype = i1}
  %seed = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "seed"}
  %count = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "count"}
  %check = Assert(%p, %x)
  %advance = AssignAddVariableOp(%seed, %x) [%check]
  %add = AssignAddVariableOp(%count, %x) [%advance]
  %y = ReadVariableOp(%count) [%add] {dtype = f32}
  %unreached = AssignVariableOp(%count, %x)
}
