module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %x, %x.ctl = Placeholder name("x") {dtype = i32} : () -> (tensor<*xi32>)
    %y, %y.ctl = IdentityN(%sum) name("y") {T = [i32]} : (tensor<*xi32>) -> (tensor<*xi32>)
    %sum, %sum.ctl = AddN(%x, %x, %x) name("sum") {N = 3, T = i32} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  }
  tfg.func generic @total(%xs: !tf_type.tensor {tfg.name = "xs", tfg.type_attr = "T", tfg.number_attr = "N"})
      -> (!tf_type.tensor {tfg.name = "output_0", tfg.type_attr = "T"})
      attributes {tfg.func_attrs = {N = {function_type = "int"}, T = {function_type = "type"}}} {
    %sum, %sum.ctl = AddN(%xs) name("sum") {N = #tf_type.placeholder<"N">, T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %sum$r0 = get_result(%sum) "sum" : 0
    return(%sum$r0) : !tf_type.tensor
  }
}
