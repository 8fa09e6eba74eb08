module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x3>} : () -> (tensor<*xf32>)
    %p, %p.ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %w:3, %w.ctl = While(%p, %x, %x) name("w") {floe.defaulted = ["parallel_iterations"], T = [i1, f32, f32], body = #tf_type.func<@step_3, {}>, cond = #tf_type.func<@more_2, {}>, output_shapes = [#tf_type.shape<>, #tf_type.shape<1x3>, #tf_type.shape<1x3>], parallel_iterations = 10} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>)
    %grown, %grown.ctl = Size(%w#1) name("grown") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %kept, %kept.ctl = Const [%w.ctl] name("kept") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
  }
  tfg.func @more(
        %p: tensor<*xi1> {tfg.name = "p"},
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xf32> {tfg.name = "b"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    return(%p) : tensor<*xi1>
  }
  tfg.func @step(
        %p: tensor<*xi1> {tfg.name = "p"},
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xf32> {tfg.name = "b"})
      -> (
        tensor<*xi1> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_1"},
        tensor<*xf32> {tfg.name = "output_2"}) {
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %q, %q.ctl = LogicalNot(%p) name("q") : (tensor<*xi1>) -> (tensor<*xi1>)
    %c, %c.ctl = ConcatV2(%a, %b, %axis) name("c") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %d, %d.ctl = Neg(%b) name("d") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%q, %c, %d) : tensor<*xi1>, tensor<*xf32>, tensor<*xf32>
  }
  tfg.func @more_2(
        %p: tensor<*xi1> {tfg.name = "p"},
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xf32> {tfg.name = "b"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    return(%p) : tensor<*xi1>
  }
  tfg.func @step_3(
        %p: tensor<*xi1> {tfg.name = "p"},
        %a: tensor<*xf32> {tfg.name = "a"},
        %b: tensor<*xf32> {tfg.name = "b"})
      -> (
        tensor<*xi1> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_1"},
        tensor<*xf32> {tfg.name = "output_2"}) {
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %q, %q.ctl = LogicalNot(%p) name("q") : (tensor<*xi1>) -> (tensor<*xi1>)
    %c, %c.ctl = ConcatV2(%a, %b, %axis) name("c") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %d, %d.ctl = Neg(%b) name("d") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%q, %c, %d) : tensor<*xi1>, tensor<*xf32>, tensor<*xf32>
  }
}
