module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3x?x2>} : () -> (tensor<*xf32>)
    %first, %first.ctl = Placeholder name("first") {dtype = f32, shape = #tf_type.shape<?x2>} : () -> (tensor<*xf32>)
    %zero, %zero.ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %dims, %dims.ctl = Const name("dims") {dtype = i32, value = dense<[-1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %xs, %xs.ctl = TensorListFromTensor(%x, %dims) name("xs") {element_dtype = f32, shape_type = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
    %loop:3, %loop.ctl = StatelessWhile(%zero, %first, %xs) name("loop") {floe.defaulted = ["parallel_iterations"], T = [i32, f32, !tf_type.variant], body = #tf_type.func<@step_3, {}>, cond = #tf_type.func<@more_2, {}>, parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>, tensor<*x!tf_type.variant>) -> (tensor<*xi32>, tensor<*xf32>, tensor<*x!tf_type.variant>)
    %y, %y.ctl = Identity(%loop#1) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %length, %length.ctl = TensorListLength(%loop#2) name("length") : (tensor<*x!tf_type.variant>) -> (tensor<*xi32>)
  }
  tfg.func @more(
        %i: tensor<*xi32> {tfg.name = "i"},
        %h: tensor<*xf32> {tfg.name = "h"},
        %xs: tensor<*x!tf_type.variant> {tfg.name = "xs"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    %count, %count.ctl = Const name("count") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %less, %less.ctl = Less(%i, %count) name("less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    return(%less) : tensor<*xi1>
  }
  tfg.func @step(
        %i: tensor<*xi32> {tfg.name = "i"},
        %h: tensor<*xf32> {tfg.name = "h"},
        %xs: tensor<*x!tf_type.variant> {tfg.name = "xs"})
      -> (
        tensor<*xi32> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_1"},
        tensor<*x!tf_type.variant> {tfg.name = "output_2"}) {
    %one, %one.ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %dims, %dims.ctl = Const name("dims") {dtype = i32, value = dense<[-1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
    %x, %x.ctl = TensorListGetItem(%xs, %i, %dims) name("x") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %product, %product.ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %sum, %sum.ctl = AddV2(%product, %h) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %next, %next.ctl = AddV2(%i, %one) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    return(%next, %sum, %xs) : tensor<*xi32>, tensor<*xf32>, tensor<*x!tf_type.variant>
  }
  tfg.func @more_2(
        %i: tensor<*xi32> {tfg.name = "i"},
        %h: tensor<*xf32> {tfg.name = "h"},
        %xs: tensor<*x!tf_type.variant> {tfg.name = "xs"})
      -> (tensor<*xi1> {tfg.name = "output_0"}) {
    %count, %count.ctl = Const name("count") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
    %less, %less.ctl = Less(%i, %count) name("less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    return(%less) : tensor<*xi1>
  }
  tfg.func @step_3(
        %i: tensor<*xi32> {tfg.name = "i"},
        %h: tensor<*xf32> {tfg.name = "h"},
        %xs: tensor<*x!tf_type.variant> {tfg.name = "xs"})
      -> (
        tensor<*xi32> {tfg.name = "output_0"},
        tensor<*xf32> {tfg.name = "output_1"},
        tensor<*x!tf_type.variant> {tfg.name = "output_2"}) {
    %one, %one.ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %dims, %dims.ctl = Const name("dims") {dtype = i32, value = dense<[-1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %w, %w.ctl = Const name("w") {dtype = f32, value = dense<0.3> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
    %x, %x.ctl = TensorListGetItem(%xs, %i, %dims) name("x") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %product, %product.ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %sum, %sum.ctl = AddV2(%product, %h) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %next, %next.ctl = AddV2(%i, %one) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    return(%next, %sum, %xs) : tensor<*xi32>, tensor<*xf32>, tensor<*x!tf_type.variant>
  }
}
