module attributes {floe.version = 1,
    floe.signatures = [
      {key = "serving_default", method = "tensorflow/serving/predict", inputs = [
        {key = "x", tensor = "x:0", dtype = f32, shape = #tf_type.shape<?x3>}
      ], outputs = [
        {key = "y", tensor = "y:0", dtype = f32, shape = #tf_type.shape<?x3>}
      ]}
    ]} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 12> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x3>} : () -> (tensor<*xf32>)
    %y, %y.ctl = Identity(%while#3) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %while.maximum_iterations, %while.maximum_iterations.ctl = Const name("while/maximum_iterations") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (tensor<*xi32>)
    %while.loop_counter, %while.loop_counter.ctl = Const name("while/loop_counter") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %while:5, %while.ctl = While(%while.loop_counter, %while.maximum_iterations, %while.loop_counter, %x, %x) name("while") {floe.defaulted = ["parallel_iterations"], T = [i32, i32, i32, f32, f32], _lower_using_switch_merge = true, body = #tf_type.func<@while_body_2176_12, {}>, cond = #tf_type.func<@while_cond_2175_11, {}>, output_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<?x3>, #tf_type.shape<?x3>], parallel_iterations = 10} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>)
  }
  tfg.func @while_cond_2175_11(
        %while_while_loop_counter: tensor<*xi32> {tfg.name = "while_while_loop_counter", tf._output_shapes = [#tf_type.shape<>], tf._user_specified_name = "while/loop_counter"},
        %while_while_maximum_iterations: tensor<*xi32> {tfg.name = "while_while_maximum_iterations", tf._output_shapes = [#tf_type.shape<>], tf._user_specified_name = "while/maximum_iterations"},
        %while_placeholder: tensor<*xi32> {tfg.name = "while_placeholder", tf._output_shapes = [#tf_type.shape<>]},
        %while_placeholder_1: tensor<*xf32> {tfg.name = "while_placeholder_1", tf._output_shapes = [#tf_type.shape<?x3>]},
        %while_size_x: tensor<*xf32> {tfg.name = "while_size_x", tf._output_shapes = [#tf_type.shape<?x3>], tf._user_specified_name = "x"})
      -> (tensor<*xi1> {tfg.name = "while_identity"})
      attributes {tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<?x3>, #tf_type.shape<?x3>]} {
    %while.Size, %while.Size.ctl = Size(%while_size_x) name("while/Size") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %while.Less, %while.Less.ctl = Less(%while_placeholder, %while.Size) name("while/Less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    return(%while.Less) : tensor<*xi1>
  }
  tfg.func @while_body_2176_12(
        %while_while_loop_counter: tensor<*xi32> {tfg.name = "while_while_loop_counter", tf._output_shapes = [#tf_type.shape<>], tf._user_specified_name = "while/loop_counter"},
        %while_while_maximum_iterations: tensor<*xi32> {tfg.name = "while_while_maximum_iterations", tf._output_shapes = [#tf_type.shape<>], tf._user_specified_name = "while/maximum_iterations"},
        %while_placeholder: tensor<*xi32> {tfg.name = "while_placeholder", tf._output_shapes = [#tf_type.shape<>]},
        %while_placeholder_1: tensor<*xf32> {tfg.name = "while_placeholder_1", tf._output_shapes = [#tf_type.shape<?x3>]},
        %while_x_0: tensor<*xf32> {tfg.name = "while_x_0", tf._output_shapes = [#tf_type.shape<?x3>], tf._user_specified_name = "x"})
      -> (
        tensor<*xi32> {tfg.name = "while_identity"},
        tensor<*xi32> {tfg.name = "while_identity_1"},
        tensor<*xi32> {tfg.name = "while_identity_2"},
        tensor<*xf32> {tfg.name = "while_identity_3"},
        tensor<*xf32> {tfg.name = "while_x"})
      attributes {is_stateful, tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<?x3>, #tf_type.shape<?x3>]} {
    %while.mod.y, %while.mod.y.ctl = Const name("while/mod/y") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
    %while.mod, %while.mod.ctl = FloorMod(%while_placeholder, %while.mod.y) name("while/mod") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %while.Greater.y, %while.Greater.y.ctl = Const name("while/Greater/y") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %while.Greater, %while.Greater.ctl = Greater(%while.mod, %while.Greater.y) name("while/Greater") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    %while.cond, %while.cond.ctl = If(%while.Greater, %while_placeholder_1) name("while/cond") {Tcond = i1, Tin = [f32], Tout = [f32], _lower_using_switch_merge = true, else_branch = #tf_type.func<@while_cond_false_2201_14, {}>, output_shapes = [#tf_type.shape<?x3>], then_branch = #tf_type.func<@while_cond_true_2200_13, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
    %while.switch_case.indexed_case, %while.switch_case.indexed_case.ctl = Case(%while_placeholder, %while.cond) name("while/switch_case/indexed_case") {Tin = [f32], Tout = [f32], _lower_using_switch_merge = true, branches = [#tf_type.func<@while_switch_case_indexed_case_branch0_2220_15, {}>, #tf_type.func<@while_switch_case_indexed_case_branch1_2221_16, {}>, #tf_type.func<@while_switch_case_indexed_case_branch2_2222_17, {}>], output_shapes = [#tf_type.shape<?x3>]} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
    %while.add.y, %while.add.y.ctl = Const name("while/add/y") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %while.add, %while.add.ctl = AddV2(%while_placeholder, %while.add.y) name("while/add") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %while.add_2, %while.add_2.ctl = AddV2(%while_while_loop_counter, %while.add.y) name("while/add_2") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    return(%while.add_2, %while_while_maximum_iterations, %while.add, %while.switch_case.indexed_case, %while_x_0) : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>
  }
  tfg.func @while_cond_true_2200_13(%while_cond_mul_while_placeholder_1: tensor<*xf32> {tfg.name = "while_cond_mul_while_placeholder_1", tf._output_shapes = [#tf_type.shape<?x3>], tf._user_specified_name = "while/Placeholder_1"})
      -> (tensor<*xf32> {tfg.name = "while_cond_identity"})
      attributes {is_stateful, tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<?x3>]} {
    %while.cond.mul, %while.cond.mul.ctl = Mul(%while_cond_mul_while_placeholder_1, %Variable_2) name("while/cond/mul") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Variable_2, %Variable_2.ctl = Const name("Variable_2") {dtype = f32, value = dense<[0.68373454, 0.8772451, 0.38585317]> : tensor<3xf32>} : () -> (tensor<*xf32>)
    return(%while.cond.mul) : tensor<*xf32>
  }
  tfg.func @while_cond_false_2201_14(%while_cond_add_while_placeholder_1: tensor<*xf32> {tfg.name = "while_cond_add_while_placeholder_1", tf._output_shapes = [#tf_type.shape<?x3>], tf._user_specified_name = "while/Placeholder_1"})
      -> (tensor<*xf32> {tfg.name = "while_cond_identity"})
      attributes {is_stateful, tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<?x3>]} {
    %while.cond.add, %while.cond.add.ctl = AddV2(%while_cond_add_while_placeholder_1, %Variable_1) name("while/cond/add") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Variable_1, %Variable_1.ctl = Const name("Variable_1") {dtype = f32, value = dense<[-1.3764294, 1.3925699, -0.51277816]> : tensor<3xf32>} : () -> (tensor<*xf32>)
    return(%while.cond.add) : tensor<*xf32>
  }
  tfg.func @while_switch_case_indexed_case_branch0_2220_15(%while_switch_case_indexed_case_identity_while_cond_identity: tensor<*xf32> {tfg.name = "while_switch_case_indexed_case_identity_while_cond_identity", tf._output_shapes = [#tf_type.shape<?x3>], tf._user_specified_name = "while/cond/Identity"})
      -> (tensor<*xf32> {tfg.name = "while_switch_case_indexed_case_identity"})
      attributes {tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<?x3>]} {
    return(%while_switch_case_indexed_case_identity_while_cond_identity) : tensor<*xf32>
  }
  tfg.func @while_switch_case_indexed_case_branch1_2221_16(%while_switch_case_indexed_case_neg_while_cond_identity: tensor<*xf32> {tfg.name = "while_switch_case_indexed_case_neg_while_cond_identity", tf._output_shapes = [#tf_type.shape<?x3>], tf._user_specified_name = "while/cond/Identity"})
      -> (tensor<*xf32> {tfg.name = "while_switch_case_indexed_case_identity"})
      attributes {tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<?x3>]} {
    %while.switch_case.indexed_case.Neg, %while.switch_case.indexed_case.Neg.ctl = Neg(%while_switch_case_indexed_case_neg_while_cond_identity) name("while/switch_case/indexed_case/Neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%while.switch_case.indexed_case.Neg) : tensor<*xf32>
  }
  tfg.func @while_switch_case_indexed_case_branch2_2222_17(%while_switch_case_indexed_case_mul_while_cond_identity: tensor<*xf32> {tfg.name = "while_switch_case_indexed_case_mul_while_cond_identity", tf._output_shapes = [#tf_type.shape<?x3>], tf._user_specified_name = "while/cond/Identity"})
      -> (tensor<*xf32> {tfg.name = "while_switch_case_indexed_case_identity"})
      attributes {is_stateful, tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<?x3>]} {
    %while.switch_case.indexed_case.mul, %while.switch_case.indexed_case.mul.ctl = Mul(%while_switch_case_indexed_case_mul_while_cond_identity, %Variable_1) name("while/switch_case/indexed_case/mul") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Variable_1, %Variable_1.ctl = Const name("Variable_1") {dtype = f32, value = dense<[-1.3764294, 1.3925699, -0.51277816]> : tensor<3xf32>} : () -> (tensor<*xf32>)
    return(%while.switch_case.indexed_case.mul) : tensor<*xf32>
  }
}
