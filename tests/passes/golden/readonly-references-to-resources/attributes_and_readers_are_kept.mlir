// passes: readonly-references-to-resources
// The shared name comes before any location.
tfg.graph {
  %before = NoOp
  %v = VariableV2 device("/cpu:0") {dtype = f64, shape = #tf_type.shape<2x3>, container = "box", shared_name = "w", _class = ["loc:@other"]}
  %first = Identity(%v) [%before]
  %second = Identity(%v) device("/cpu:1")
  %after = NoOp [%first]
}
