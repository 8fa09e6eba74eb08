// passes: remove-identities,prune,remove-identities  outputs: y
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %a = Identity(%x)
  %b = StopGradient(%a)
  %c = Snapshot(%a)
  %n:2 = IdentityN(%b, %c)
  %sum = AddV2(%n#0, %n#1)
  %y = Identity(%sum)
}
