module attributes {floe.version = 1,
    floe.tags = [],
    floe.initializers = ["first", "second"]} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %one, %one.ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %two, %two.ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %v, %v.ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %again, %again.ctl = VarHandleOp name("again") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %boxed, %boxed.ctl = VarHandleOp name("boxed") {container = "box", dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %set_v.ctl = AssignVariableOp(%v, %one) name("set_v") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
    %set_boxed.ctl = AssignVariableOp(%boxed, %two) name("set_boxed") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
    %first.ctl = NoOp [%SessionInitializerStart.ctl] name("first")
    %second.ctl = NoOp [%set_v.ctl, %set_boxed.ctl] name("second")
    %v_1, %v_1.ctl = VarHandleOp name("v_1") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %v_1.value, %v_1.value.ctl = Const name("v_1/value") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %v_1.Assign.ctl = AssignVariableOp(%v_1, %v_1.value) name("v_1/Assign") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
    %boxed_1, %boxed_1.ctl = VarHandleOp name("boxed_1") {container = "box", dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
    %boxed_1.value, %boxed_1.value.ctl = Const name("boxed_1/value") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %boxed_1.Assign.ctl = AssignVariableOp(%boxed_1, %boxed_1.value) name("boxed_1/Assign") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
    %SessionInitializerStart.ctl = NoOp [%v_1.Assign.ctl, %boxed_1.Assign.ctl] name("SessionInitializerStart")
  }
}
