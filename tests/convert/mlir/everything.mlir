module attributes {floe.version = 1,
    floe.tags = ["serve", "gpu"],
    floe.signatures = [
      {key = "", method = ""},
      {key = "serving_default", method = "tensorflow/serving/predict", inputs = [
        {key = "x", tensor = "in/x:0", dtype = f32, shape = #tf_type.shape<?x2>}
      ], outputs = [
        {key = "ragged", composite = [
          {tensor = "halves:0", dtype = f32}
        ], type_spec = "0x0803"},
        {key = "sparse", dtype = f32, sparse = [
          {tensor = "halves:0"},
          {tensor = "halves:1"},
          {tensor = "axis:0"}
        ]}
      ], other_fields = "0x7801"}
    ],
    floe.saver = {filename_tensor = "path:0", save_tensor = "path:0", restore_op = "7/ctl", other_fields = "0x3802"},
    floe.initializers = ["7/ctl"],
    floe.assets = [
      {tensor = "path:0", filename = "words.txt"}
    ],
    floe.gradients = [
      {function = "Relu", gradient = "return"}
    ],
    floe.graph_fields = "0x1805",
    floe.library_fields = "0x7802",
    floe.meta_graph_fields = "0x7803",
    floe.saved_model_fields = "0x7804"} {
  tfg.graph #tf_type.version<producer = 27, min_consumer = 12, bad_consumers = [3, 5]> {
    %in.x, %in.x.ctl = Placeholder device("/device:GPU:0") name("in/x") {dtype = f32} : () -> (tensor<*xf32>)
    %halves:2, %halves.ctl = Split(%axis, %in.x) [%v.ctl, %v.ctl] name("halves") {T = f32, num_split = 2} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    %axis, %axis.ctl = Const name("axis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %path, %path.ctl = Const name("path") {dtype = !tf_type.string, value = dense<"0x00"> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %v, %v.ctl = VariableV2 name("v") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*x!tf_type.f32ref>)
    %$37$2Fctl.ctl = NoOp name("7/ctl") {_mlir_fulltype = #tf_type.full_type<product<array<tensor<float>>, var "T", unset, literal -5>>, floe.other_fields = "0x3200", floe.attr._mlir_name = 1, "a b", floe.attr.floe.op = 2}
    %custom:2, %custom.ctl = Custom(%v, %halves#1) name("custom") {_mlir_fulltype = "0x08B960"} : (tensor<*x!tf_type.f32ref>, tensor<*xf32>) -> (!tf_type.tensor, !tf_type.tensor)
    %sink.ctl = Sink(%custom#1) name("sink") : !tf_type.tensor
    %call.ctl = Op name("call") {floe.op = "return"}
    %sum, %sum.ctl = tfg.total(%in.x, %halves#0) name("sum") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @return() {
    return
  }
  tfg.func @"plain one"(
        %handle: tensor<*x!tf_type.resource> {tfg.name = "handle", tfg.handle_data = [tensor<2x?xf32>, tensor<*xi64>, "0x0801"], tf._user_specified_name = "h"},
        %x: tensor<*xf32> {tfg.name = "x", tfg.is_ref, tfg.description = "the input", tfg.experimental_full_type = #tf_type.full_type<unset>, tfg.arg_attrs = {}, floe.other_fields = "0x7805"})
      -> (
        tensor<*xf32> {tfg.name = "same"},
        !tf_type.tensor {tfg.name = "made", tfg.type = i32})
      attributes {description = "Has a custom op.", is_stateful, gradient = @total, resource_arg_unique_ids_keys = dense<0> : tensor<1xi32>, resource_arg_unique_ids_values = dense<7> : tensor<1xi32>, floe.is_commutative, floe.signature_fields = "0x7806", floe.other_fields = "0x7807", tf._noinline = true} {
    %c, %c.ctl = Custom(%x) [%handle.ctl] name("c") : (tensor<*xf32>) -> (!tf_type.tensor)
    %c$r0 = get_result(%c) "out" : 3
    return(%x, %c$r0) [%c.ctl {tfg.name = "done"}] : tensor<*xf32>, !tf_type.tensor
  }
  tfg.func generic @total(%xs: !tf_type.tensor {tfg.name = "xs", tfg.type_attr = "T", tfg.number_attr = "N", tfg.arg_attrs = {_note = 1}})
      -> (!tf_type.tensor {tfg.name = "y", tfg.type_attr = "T"})
      attributes {tfg.func_attrs = {T = {function_type = "type", default_value = f32, allowed_values = [f32, f64], description = "The type.", floe.position = 0}, N = {function_type = "int", minimum = 1, floe.position = 1}, idle = {default_value = unit, minimum = 2, floe.unused_minimum, floe.position = 2}}} {
    %xs$r1 = get_result(%xs) "" : 0
    %add, %add.ctl = AddV2(%sum$r0, %xs$r1) name("add") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor, !tf_type.tensor) -> (!tf_type.tensor)
    %add$r0 = get_result(%add) "z" : 0
    %sum, %sum.ctl = AddN(%xs) name("sum") {N = #tf_type.placeholder<"N">, T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %sum$r0 = get_result(%sum) "sum" : -1
    return(%add$r0) : !tf_type.tensor
  }
}
