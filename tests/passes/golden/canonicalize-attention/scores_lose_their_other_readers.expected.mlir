module attributes {floe.version = 1} {
  tfg.graph #tf_type.version<producer = 2129, min_consumer = 0> {
    %q, %q.ctl = Placeholder name("q") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %k, %k.ctl = Placeholder name("k") {dtype = f32, shape = #tf_type.shape<?x?x2x4>} : () -> (tensor<*xf32>)
    %keep, %keep.ctl = Placeholder name("keep") {dtype = i1, shape = #tf_type.shape<?x1x?x?>} : () -> (tensor<*xi1>)
    %low, %low.ctl = Const name("low") {dtype = f32, value = dense<-1.0e+09> : tensor<f32>} : () -> (tensor<*xf32>)
    %half, %half.ctl = Const name("half") {dtype = f32, value = dense<0.5> : tensor<f32>} : () -> (tensor<*xf32>)
    %scores, %scores.ctl = Einsum(%q, %k) name("scores") {N = 2, T = f32, equation = "btnh,bsnh->bnts"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %scaled, %scaled.ctl = Mul(%scores, %half) name("scaled") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %dims, %dims.ctl = GatherV2(%dims.operands, %dims.operand.labels, %dims.operand.axis) name("dims") {Taxis = i32, Tindices = i32, Tparams = i32} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %masked, %masked.ctl = SelectV2(%keep, %scaled, %low) name("masked") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %swapped, %swapped.ctl = BatchMatMulV2(%q, %k) name("swapped") {T = f32, adj_x = false, adj_y = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %dims.operand, %dims.operand.ctl = Shape(%q) name("dims/operand") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %dims.operand_1, %dims.operand_1.ctl = Shape(%k) name("dims/operand_1") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %dims.operand.axis, %dims.operand.axis.ctl = Const name("dims/operand/axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %dims.operand.labels, %dims.operand.labels.ctl = Const name("dims/operand/labels") {dtype = i32, value = dense<[0, 2, 1, 5]> : tensor<4xi32>} : () -> (tensor<*xi32>)
    %dims.operands, %dims.operands.ctl = ConcatV2(%dims.operand, %dims.operand_1, %dims.operand.axis) name("dims/operands") {N = 2, T = i32} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  }
}
