module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<5x3>} : () -> (tensor<*xf32>)
    %i, %i.ctl = Placeholder name("i") {dtype = i32} : () -> (tensor<*xi32>)
    %y, %y.ctl = IdentityN(%picked) name("y") {T = [f32]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %picked, %picked.ctl = GatherV2(%x, %picked.clamped_1, %axis) name("picked") {Taxis = i32, Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    %picked.zero, %picked.zero.ctl = Const name("picked/zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %picked.last, %picked.last.ctl = Const name("picked/last") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
    %picked.clamped, %picked.clamped.ctl = Minimum(%i, %picked.last) name("picked/clamped") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %picked.clamped_1, %picked.clamped_1.ctl = Maximum(%picked.clamped, %picked.zero) name("picked/clamped_1") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  }
  tfg.func @pick(
        %a: tensor<*xf32> {tfg.name = "a"},
        %indices: tensor<*xi32> {tfg.name = "indices"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %picked, %picked.ctl = GatherV2(%a, %indices, %axis) name("picked") {Taxis = i32, Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%picked) : tensor<*xf32>
  }
}
