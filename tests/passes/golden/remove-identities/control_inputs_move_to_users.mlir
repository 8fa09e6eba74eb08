// passes: remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %p = Placeholder {dtype = i1, shape = #tf_type.shape<>}
  %check = Assert(%p, %x)
  %done = NoOp [%check]
  %a = Identity(%x) [%done]
  %b = Neg(%a)
  // The edge to this one is implied by its operand.
  %y = Abs(%b) [%check]
}
