// passes: inline  outputs: y
tfg.graph {
  %x = Placeholder {dtype = i32}
  %y = tfg.total(%x, %x, %x) {N = 3, T = i32}
}
tfg.func generic @total(%xs: !tf_type.tensor {tfg.type_attr = "T", tfg.number_attr = "N"}) -> (!tf_type.tensor {tfg.type_attr = "T"})
    attributes {tfg.func_attrs = {N = {function_type = "int"}, T = {function_type = "type"}}} {
  %sum = AddN(%xs) {N = #tf_type.placeholder<"N">, T = #tf_type.placeholder<"T">}
  %y = get_result(%sum) "sum" : 0
  return(%y)
}
