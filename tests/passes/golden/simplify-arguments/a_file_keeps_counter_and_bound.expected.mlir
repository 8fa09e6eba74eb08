module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<4x2>} : () -> (tensor<*xf32>)
    %zero, %zero.ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %bound, %bound.ctl = Const name("bound") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (tensor<*xi32>)
    %rows, %rows.ctl = TensorListFromTensor(%x, %bound) name("rows") {element_dtype = f32, shape_type = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
    %w:4, %w.ctl = While(%zero, %bound, %zero, %rows) name("w") {floe.defaulted = ["parallel_iterations"], T = [i32, i32, i32, !tf_type.variant], body = #tf_type.func<@step_3, {}>, cond = #tf_type.func<@more_2, {}>, parallel_iterations = 10} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>)
    %y, %y.ctl = TensorListGetItem(%w#3, %w#2, %bound) name("y") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
  tfg.func @more(
        %counter: tensor<*xi32> {tfg.name = "counter"},
        %bound: tensor<*xi32> {tfg.name = "bound"},
        %i: tensor<*xi32> {tfg.name = "i"},
        %rows: tensor<*x!tf_type.variant> {tfg.name = "rows"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    %three, %three.ctl = Const name("three") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %less, %less.ctl = Less(%i, %three) name("less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    return(%less) : tensor<*xi1>
  }
  tfg.func @step(
        %counter: tensor<*xi32> {tfg.name = "counter"},
        %bound: tensor<*xi32> {tfg.name = "bound"},
        %i: tensor<*xi32> {tfg.name = "i"},
        %rows: tensor<*x!tf_type.variant> {tfg.name = "rows"})
      -> (
        tensor<*xi32> {tfg.name = "output_0"},
        tensor<*xi32> {tfg.name = "output_1"},
        tensor<*xi32> {tfg.name = "output_2"},
        tensor<*x!tf_type.variant> {tfg.name = "output_3"}) {
    %one, %one.ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %count, %count.ctl = AddV2(%counter, %one) name("count") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %next, %next.ctl = AddV2(%i, %one) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %row, %row.ctl = TensorListGetItem(%rows, %i, %bound) name("row") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %copied, %copied.ctl = TensorListSetItem(%rows, %next, %row) name("copied") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
    return(%count, %bound, %next, %copied) : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>
  }
  tfg.func @more_2(
        %counter: tensor<*xi32> {tfg.name = "counter"},
        %bound: tensor<*xi32> {tfg.name = "bound"},
        %i: tensor<*xi32> {tfg.name = "i"},
        %rows: tensor<*x!tf_type.variant> {tfg.name = "rows"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    %three, %three.ctl = Const name("three") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %less, %less.ctl = Less(%i, %three) name("less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    return(%less) : tensor<*xi1>
  }
  tfg.func @step_3(
        %counter: tensor<*xi32> {tfg.name = "counter"},
        %bound: tensor<*xi32> {tfg.name = "bound"},
        %i: tensor<*xi32> {tfg.name = "i"},
        %rows: tensor<*x!tf_type.variant> {tfg.name = "rows"})
      -> (
        tensor<*xi32> {tfg.name = "output_0"},
        tensor<*xi32> {tfg.name = "output_1"},
        tensor<*xi32> {tfg.name = "output_2"},
        tensor<*x!tf_type.variant> {tfg.name = "output_3"}) {
    %one, %one.ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %count, %count.ctl = AddV2(%counter, %one) name("count") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %next, %next.ctl = AddV2(%i, %one) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %row, %row.ctl = TensorListGetItem(%rows, %i, %bound) name("row") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %copied, %copied.ctl = TensorListSetItem(%rows, %next, %row) name("copied") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
    return(%count, %bound, %next, %copied) : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>
  }
}
