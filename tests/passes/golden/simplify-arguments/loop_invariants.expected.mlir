module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %limit, %limit.ctl = Placeholder name("limit") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %start, %start.ctl = Const name("start") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %w:3, %w.ctl = While(%start, %x, %limit) name("w") {floe.defaulted = ["parallel_iterations"], T = [f32, f32, f32], body = #tf_type.func<@step_3, {}>, cond = #tf_type.func<@more_2, {}>, parallel_iterations = 10} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
    %y, %y.ctl = AddV2(%w#0, %limit) name("y") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @more(
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xf32> {tfg.name = "b"},
        %c: tensor<*xf32> {tfg.name = "c"},
        %d: tensor<*xf32> {tfg.name = "d"},
        %e: tensor<*xf32> {tfg.name = "e"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    %less, %less.ctl = Less(%a, %e) name("less") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
    return(%less) : tensor<*xi1>
  }
  tfg.func @step(
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xf32> {tfg.name = "b"},
        %c: tensor<*xf32> {tfg.name = "c"},
        %d: tensor<*xf32> {tfg.name = "d"},
        %e: tensor<*xf32> {tfg.name = "e"})
      -> (
        tensor<*xf32> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_1"},
        tensor<*xf32> {tfg.name = "output_2"},
        tensor<*xf32> {tfg.name = "output_3"},
        tensor<*xf32> {tfg.name = "output_4"}) {
    %sum, %sum.ctl = AddN(%a, %b, %c, %d) name("sum") {N = 4, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%sum, %b, %c, %d, %e) : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }
  tfg.func @more_2(
        %a: tensor<*xf32> {tfg.name = "a"},
        %c: tensor<*xf32> {tfg.name = "c"},
        %e: tensor<*xf32> {tfg.name = "e"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    %less, %less.ctl = Less(%a, %e) name("less") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
    return(%less) : tensor<*xi1>
  }
  tfg.func @step_3(
        %a: tensor<*xf32> {tfg.name = "a"},
        %c: tensor<*xf32> {tfg.name = "c"},
        %e: tensor<*xf32> {tfg.name = "e"})
      -> (
        tensor<*xf32> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_2"},
        tensor<*xf32> {tfg.name = "output_4"}) {
    %sum, %sum.ctl = AddN(%a, %gain, %c, %c) name("sum") {N = 4, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %gain, %gain.ctl = Const name("gain") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    return(%sum, %c, %e) : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }
}
