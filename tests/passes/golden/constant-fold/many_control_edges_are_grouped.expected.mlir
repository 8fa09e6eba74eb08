module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %a.ctl = NoOp name("a")
    %b.ctl = NoOp name("b")
    %c.ctl = NoOp name("c")
    %d.ctl = NoOp name("d")
    %e.ctl = NoOp name("e")
    %f.ctl = NoOp name("f")
    %g.ctl = NoOp name("g")
    %h.ctl = NoOp name("h")
    %i.ctl = NoOp name("i")
    %negated, %negated.ctl = Const [%two.waits.ctl] name("negated") {dtype = i32, value = dense<-2> : tensor<i32>} : () -> (tensor<*xi32>)
    %squared, %squared.ctl = Const [%two.waits.ctl] name("squared") {dtype = i32, value = dense<4> : tensor<i32>} : () -> (tensor<*xi32>)
    %two.waits.ctl = NoOp [%a.ctl, %b.ctl, %c.ctl, %d.ctl, %e.ctl, %f.ctl, %g.ctl, %h.ctl, %i.ctl] name("two/waits")
  }
}
