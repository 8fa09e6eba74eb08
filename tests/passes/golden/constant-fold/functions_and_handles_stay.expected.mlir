module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %zero, %zero.ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %size, %size.ctl = Const name("size") {dtype = i32, value = dense<2> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %call, %call.ctl = PartitionedCall(%zero) name("call") {Tin = [i32], Tout = [i32], f = #tf_type.func<@less_one, {}>} : (tensor<*xi32>) -> (tensor<*xi32>)
    %direct, %direct.ctl = tfg.less_one(%zero) name("direct") : (tensor<*xi32>) -> (tensor<*xi32>)
    %branch, %branch.ctl = StatelessIf(%zero, %zero) name("branch") {Tcond = i32, Tin = [i32], Tout = [i32], else_branch = #tf_type.func<@less_one, {}>, then_branch = #tf_type.func<@less_one, {}>} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %variant, %variant.ctl = TensorListReserve(%size, %zero) name("variant") {element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
    %resource, %resource.ctl = VarHandleOp name("resource") {dtype = f32, shape = #tf_type.shape<>, shared_name = "v"} : () -> (tensor<*x!tf_type.resource>)
  }
  tfg.func @less_one(%a: tensor<*xi32> {tfg.name = "a"})
      -> (tensor<*xi32> {tfg.name = "output_0"}) {
    %step, %step.ctl = Const name("step") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (tensor<*xi32>)
    %sum, %sum.ctl = AddV2(%a, %step) name("sum") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    return(%sum) : tensor<*xi32>
  }
}
