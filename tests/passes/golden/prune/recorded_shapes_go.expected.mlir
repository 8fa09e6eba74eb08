module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %p, %p.ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %loop, %loop.ctl = While(%p) name("loop") {floe.defaulted = ["parallel_iterations"], T = [i1], body = #tf_type.func<@step_3, {}>, cond = #tf_type.func<@more_2, {}>, parallel_iterations = 10} : (tensor<*xi1>) -> (tensor<*xi1>)
    %y, %y.ctl = Identity(%loop) name("y") {T = i1} : (tensor<*xi1>) -> (tensor<*xi1>)
  }
  tfg.func @more(
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xi1> {tfg.name = "b"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    return(%b) : tensor<*xi1>
  }
  tfg.func @step(
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xi1> {tfg.name = "b"})
      -> (
        tensor<*xf32> {tfg.name = "output_0"},
        tensor<*xi1> {tfg.name = "output_1"}) {
    %not, %not.ctl = LogicalNot(%b) name("not") : (tensor<*xi1>) -> (tensor<*xi1>)
    return(%a, %not) : tensor<*xf32>, tensor<*xi1>
  }
  tfg.func @more_2(%b: tensor<*xi1> {tfg.name = "b"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    return(%b) : tensor<*xi1>
  }
  tfg.func @step_3(%b: tensor<*xi1> {tfg.name = "b"})
      -> (tensor<*xi1> {tfg.name = "output_1"}) {
    %not, %not.ctl = LogicalNot(%b) name("not") : (tensor<*xi1>) -> (tensor<*xi1>)
    return(%not) : tensor<*xi1>
  }
}
