module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %i, %i.ctl = Placeholder name("i") {dtype = i32} : () -> (tensor<*xi32>)
    %y, %y.ctl = IdentityN(%picked) name("y") {T = [f32]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %checked, %checked.ctl = CheckNumerics(%x) name("checked") {T = f32, message = "a"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %picked, %picked.ctl = GatherNd(%checked, %i) name("picked") {Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
  tfg.func @pick(
        %a: tensor<*xf32> {tfg.name = "a"},
        %indices: tensor<*xi32> {tfg.name = "indices"})
      -> (tensor<*xf32> {tfg.name = "output_0"}) {
    %checked, %checked.ctl = CheckNumerics(%a) name("checked") {T = f32, message = "a"} : (tensor<*xf32>) -> (tensor<*xf32>)
    %picked, %picked.ctl = GatherNd(%checked, %indices) name("picked") {Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%picked) : tensor<*xf32>
  }
}
