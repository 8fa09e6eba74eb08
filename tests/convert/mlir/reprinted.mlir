module attributes {floe.assets = [{filename = "words.txt", tensor = "path:0"}], floe.gradients = [{function = "Relu", gradient = "return"}], floe.graph_fields = "0x1805", floe.initializers = ["7/ctl"], floe.library_fields = "0x7802", floe.meta_graph_fields = "0x7803", floe.saved_model_fields = "0x7804", floe.saver = {filename_tensor = "path:0", other_fields = "0x3802", restore_op = "7/ctl", save_tensor = "path:0"}, floe.signatures = [{key = "", method = ""}, {inputs = [{dtype = f32, key = "x", shape = #tf_type.shape<?x2>, tensor = "in/x:0"}], key = "serving_default", method = "tensorflow/serving/predict", other_fields = "0x7801", outputs = [{composite = [{dtype = f32, tensor = "halves:0"}], key = "ragged", type_spec = "0x0803"}, {dtype = f32, key = "sparse", sparse = [{tensor = "halves:0"}, {tensor = "halves:1"}, {tensor = "axis:0"}]}]}], floe.tags = ["serve", "gpu"], floe.version = 1 : i64} {
  tfg.graph #tf_type.version<producer = 27, min_consumer = 12, bad_consumers = [3, 5]> {
    %Placeholder, %ctl = Placeholder device("/device:GPU:0") name("in/x") {dtype = f32} : () -> (tensor<*xf32>)
    %Split:2, %ctl_0 = Split(%Const, %Placeholder) [%ctl_4, %ctl_4] name("halves") {T = f32, num_split = 2 : i64} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    %Const, %ctl_1 = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %Const_2, %ctl_3 = Const name("path") {dtype = !tf_type.string, value = dense<"0x00"> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %VariableV2, %ctl_4 = VariableV2 name("v") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*x!tf_type.f32ref>)
    %ctl_5 = NoOp name("7/ctl") {_mlir_fulltype = #tf_type.full_type<product<array<tensor<float>>, var "T", unset, literal -5 : i64>>, "a b", floe.attr._mlir_name = 1 : i64, floe.attr.floe.op = 2 : i64, floe.other_fields = "0x3200"}
    %Custom:2, %ctl_6 = Custom(%VariableV2, %Split#1) name("custom") {_mlir_fulltype = "0x08B960"} : (tensor<*x!tf_type.f32ref>, tensor<*xf32>) -> (!tf_type.tensor, !tf_type.tensor)
    %ctl_7 = Sink(%Custom#1) name("sink") : !tf_type.tensor
    %ctl_8 = Op name("call") {floe.op = "return"}
    %total, %ctl_9 = total(%Placeholder, %Split#0) name("sum") {N = 2 : i64, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @return()
   {
    return
  }
  tfg.func @"plain one"(%handle: tensor<*x!tf_type.resource> {tf._user_specified_name = "h", tfg.handle_data = [tensor<2x?xf32>, tensor<*xi64>, "0x0801"], tfg.name = "handle"}, 
                      %x: tensor<*xf32> {floe.other_fields = "0x7805", tfg.arg_attrs = {}, tfg.description = "the input", tfg.experimental_full_type = #tf_type.full_type<unset>, tfg.is_ref, tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "same"}, 
           !tf_type.tensor {tfg.name = "made", tfg.type = i32})
   attributes {description = "Has a custom op.", floe.is_commutative, floe.other_fields = "0x7807", floe.signature_fields = "0x7806", gradient = @total, is_stateful, resource_arg_unique_ids_keys = dense<0> : tensor<1xi32>, resource_arg_unique_ids_values = dense<7> : tensor<1xi32>, tf._noinline = true} {
    %Custom, %ctl = Custom(%x) [%handle.ctl] name("c") : (tensor<*xf32>) -> (!tf_type.tensor)
    %0 = get_result(%Custom) "out" : 3
    return(%x, %0) [%ctl {tfg.name = "done"}] : tensor<*xf32>, !tf_type.tensor
  }
  tfg.func generic @total(%xs: !tf_type.tensor {tfg.arg_attrs = {_note = 1 : i64}, tfg.name = "xs", tfg.number_attr = "N", tfg.type_attr = "T"})
       -> (!tf_type.tensor {tfg.name = "y", tfg.type_attr = "T"})
   attributes {tfg.func_attrs = {N = {floe.position = 1 : i64, function_type = "int", minimum = 1 : i64}, T = {allowed_values = [f32, f64], default_value = f32, description = "The type.", floe.position = 0 : i64, function_type = "type"}, idle = {default_value, floe.position = 2 : i64, floe.unused_minimum, minimum = 2 : i64}}} {
    %0 = get_result(%xs) "" : 0
    %AddV2, %ctl = AddV2(%2, %0) name("add") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor, !tf_type.tensor) -> (!tf_type.tensor)
    %1 = get_result(%AddV2) "z" : 0
    %AddN, %ctl_0 = AddN(%xs) name("sum") {N = #tf_type.placeholder<"N">, T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %2 = get_result(%AddN) "sum" : -1
    return(%1) : !tf_type.tensor
  }
}
