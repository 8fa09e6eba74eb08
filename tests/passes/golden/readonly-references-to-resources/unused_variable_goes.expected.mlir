module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %awaited.ctl = NoOp name("awaited")
    %after.ctl = NoOp [%awaited.ctl] name("after")
  }
}
