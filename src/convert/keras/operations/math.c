// Arithmetic that a model applies outside any layer: keras.ops in Keras 3, whose classes have names
// like "Add", and TensorFlow's functions in Keras 2, with names like "add".

#include "convert/keras/layer.h"

#define FIRST "x|x1|a"
#define SECOND "y|x2|b"

enum {
  AS_GIVEN,
  IN_FLOATS,
  IN_BOOLS
};

static floe_term *convert(keras_layer *self, floe_term *x) {
  if (self->kind->variant == IN_BOOLS) {
    return floe_term_cast(x, FLOE_BOOL);
  }
  if (self->kind->variant != IN_FLOATS ||
      floe_dtype_is(x->dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX)) {
    return x;
  }
  // TensorFlow divides wide integers as float64.
  bool is_wide = !floe_keras_is_3(self) && floe_dtype_size(x->dtype) >= 4;
  return floe_term_cast(x, is_wide ? FLOE_FLOAT64 : FLOE_FLOAT32);
}

static floe_term *lower_unary(keras_layer *self, floe_term *x) {
  return OP(self->kind->op, convert(self, x));
}

// A Python number takes the type of the tensor beside it, unless it is a float beside integers.
static floe_term *operand_beside(keras_layer *self, size_t position, const char *keys,
                                 floe_dtype dtype) {
  const json_t *json = floe_keras_argument(self, position, keys);
  bool is_float = floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX);
  bool keeps_own = floe_keras_is_3(self) && !is_float && !json_is_integer(json);
  return floe_keras_value(self, json, keeps_own || dtype == FLOE_BOOL ? FLOE_NO_TYPE : dtype);
}

static void unify(floe_term **a, floe_term **b) {
  floe_dtype dtype = floe_keras_promote((*a)->dtype, (*b)->dtype);
  *a = floe_term_cast(*a, dtype);
  *b = floe_term_cast(*b, dtype);
}

static void read_pair(keras_layer *self, floe_term *x, floe_term **a, floe_term **b) {
  *a = operand_beside(self, 0, FIRST, x->dtype);
  *b = operand_beside(self, 1, SECOND, x->dtype);
  unify(a, b);
  *a = convert(self, *a);
  *b = convert(self, *b);
}

static floe_term *lower_binary(keras_layer *self, floe_term *x) {
  floe_term *a;
  floe_term *b;
  read_pair(self, x, &a, &b);
  return OP(self->kind->op, a, b);
}

static floe_term *lower_matmul(keras_layer *self, floe_term *x) {
  floe_term *a;
  floe_term *b;
  read_pair(self, x, &a, &b);
  floe_attrs attrs = ATTRS({"adj_x", floe_attr_bool(floe_keras_flag(self, "transpose_a", false))},
                           {"adj_y", floe_attr_bool(floe_keras_flag(self, "transpose_b", false))});
  if (b->shape.rank == 1) {
    return floe_term_squeeze(OP_WITH("BatchMatMulV2", attrs, a, floe_term_expand(b, 1)), -1);
  }
  return OP_WITH("BatchMatMulV2", attrs, a, b);
}

static floe_term *lower_einsum(keras_layer *self, floe_term *x) {
  floe_terms operands = floe_keras_tensors(self, self->call->arguments);
  const char *equation = floe_keras_text(self, "subscripts", "");
  if (!operands.count || operands.count != json_array_size(self->call->arguments)) {
    return KERAS_UNSUPPORTED(self, "one of its operands is a constant");
  }
  self->call->read_arguments = operands.count;
  floe_attr_value text = floe_attr_string(floe_builder_printf(x->builder, "%s", equation));
  return floe_term_apply("Einsum", ATTRS({"equation", text}), operands.items, operands.count);
}

static floe_term *lower_where(keras_layer *self, floe_term *x) {
  floe_term *condition = floe_keras_operand(self, 0, "condition", FLOE_BOOL);
  floe_term *a = floe_keras_operand(self, 1, "x|x1", FLOE_NO_TYPE);
  floe_term *b = floe_keras_operand(self, 2, "y|x2", FLOE_NO_TYPE);
  if (!condition || !a || !b) {
    KERAS_UNSUPPORTED(self, "it has no values to choose from");
    return x;
  }
  unify(&a, &b);
  return OP("SelectV2", floe_term_cast(condition, FLOE_BOOL), a, b);
}

static floe_term *lower_clip(keras_layer *self, floe_term *x) {
  floe_term *low = floe_keras_operand(self, 1, "x_min|clip_value_min", x->dtype);
  floe_term *high = floe_keras_operand(self, 2, "x_max|clip_value_max", x->dtype);
  x = high ? OP("Minimum", x, high) : x;
  return low ? OP("Maximum", x, low) : x;
}

static floe_term *lower_cast(keras_layer *self, floe_term *x) {
  return floe_term_cast(x, floe_keras_type(self, "dtype", x->dtype));
}

static floe_term *lower_filled_like(keras_layer *self, floe_term *x) {
  return lower_cast(self, OP(self->kind->op, x));
}

static floe_term *lower_round(keras_layer *self, floe_term *x) {
  if (floe_keras_int(self, "decimals", 0)) {
    return KERAS_UNSUPPORTED(self, "it rounds to decimals");
  }
  return OP("Round", x);
}

static floe_integers axes_of(keras_layer *self, floe_term *x) {
  return floe_keras_integers(self, "axis", floe_integers_range(0, x->shape.rank));
}

static floe_term *reduce(keras_layer *self, const char *op, floe_term *x) {
  return floe_term_reduce(op, x, axes_of(self, x),
                          floe_keras_flag(self, "keepdims|keep_dims", false));
}

static floe_term *lower_reduction(keras_layer *self, floe_term *x) {
  if (self->kind->variant == AS_GIVEN && x->dtype == FLOE_BOOL) {
    x = floe_term_cast(x, FLOE_INT32);
  }
  return reduce(self, self->kind->op, floe_keras_is_3(self) ? convert(self, x) : x);
}

static floe_term *lower_variance(keras_layer *self, floe_term *x) {
  x = convert(self, x);
  floe_term *mean = floe_term_reduce("Mean", x, axes_of(self, x), true);
  return reduce(self, "Mean", OP("SquaredDifference", x, mean));
}

static floe_term *lower_deviation(keras_layer *self, floe_term *x) {
  return OP("Sqrt", lower_variance(self, x));
}

static floe_term *lower_arg_reduction(keras_layer *self, floe_term *x) {
  bool is_3 = floe_keras_is_3(self);
  if (is_3 && !floe_keras_setting(self, "axis")) {
    x = floe_term_reshape(x, INTEGERS(-1));
  }
  int axis = floe_term_axis(x, floe_keras_int(self, "axis", 0));
  floe_dtype dtype = floe_keras_type(self, "output_type", is_3 ? FLOE_INT32 : FLOE_INT64);
  floe_term *y = OP_WITH(self->kind->op, ATTRS({"output_type", floe_attr_type(dtype)}), x,
                         floe_term_int(x, axis));
  return floe_keras_flag(self, "keepdims", false) ? floe_term_expand(y, axis) : y;
}

static floe_term *lower_cumulative(keras_layer *self, floe_term *x) {
  if (floe_keras_is_3(self) && !floe_keras_setting(self, "axis")) {
    x = floe_term_reshape(x, INTEGERS(-1));
  }
  floe_attrs attrs = ATTRS({"exclusive", floe_attr_bool(floe_keras_flag(self, "exclusive", false))},
                           {"reverse", floe_attr_bool(floe_keras_flag(self, "reverse", false))});
  return OP_WITH(self->kind->op, attrs, lower_cast(self, x),
                 floe_term_int(x, floe_keras_int(self, "axis", 0)));
}

static floe_term *lower_l2_normalize(keras_layer *self, floe_term *x) {
  return floe_term_normalize(x, axes_of(self, x), floe_keras_number(self, "epsilon", 1e-12));
}

static floe_term *lower_normalize(keras_layer *self, floe_term *x) {
  double epsilon = floe_keras_number(self, "epsilon", 1e-7);
  if (floe_keras_int(self, "order", 2) != 2) {
    return KERAS_UNSUPPORTED(self, "its order is not 2");
  }
  return floe_term_normalize(x, axes_of(self, x), epsilon * epsilon);
}

static floe_term *lower_bias_add(keras_layer *self, floe_term *x) {
  floe_keras_choice(self, "data_format", "NHWC");
  return OP("BiasAdd", x, operand_beside(self, 1, "bias", x->dtype));
}

static floe_term *lower_sum_of_all(keras_layer *self, floe_term *x) {
  (void)x;
  return floe_term_apply("AddN", (floe_attrs){0}, self->call->inputs.items,
                         self->call->inputs.count);
}

const keras_kind floe_keras_math_operation_kinds[] = {
    {"Abs|Absolute|abs", lower_unary, .op = "Abs"},
    {"Negative|negative", lower_unary, .op = "Neg"},
    {"Sign|sign", lower_unary, .op = "Sign"},
    {"Square|square", lower_unary, .op = "Square"},
    {"StopGradient|stop_gradient|identity|Copy|ConvertToTensor|convert_to_tensor", lower_cast},
    {"Arccos|acos", lower_unary, .op = "Acos", IN_FLOATS},
    {"Arcsin|asin", lower_unary, .op = "Asin", IN_FLOATS},
    {"Arctan|atan", lower_unary, .op = "Atan", IN_FLOATS},
    {"Ceil|ceil", lower_unary, .op = "Ceil", IN_FLOATS},
    {"Cos|cos", lower_unary, .op = "Cos", IN_FLOATS},
    {"Cosh|cosh", lower_unary, .op = "Cosh", IN_FLOATS},
    {"Erf|erf", lower_unary, .op = "Erf", IN_FLOATS},
    {"Exp|exp", lower_unary, .op = "Exp", IN_FLOATS},
    {"Expm1|expm1", lower_unary, .op = "Expm1", IN_FLOATS},
    {"Floor|floor", lower_unary, .op = "Floor", IN_FLOATS},
    {"Isfinite|is_finite", lower_unary, .op = "IsFinite", IN_FLOATS},
    {"Isinf|is_inf", lower_unary, .op = "IsInf", IN_FLOATS},
    {"Isnan|is_nan", lower_unary, .op = "IsNan", IN_FLOATS},
    {"Log|log", lower_unary, .op = "Log", IN_FLOATS},
    {"Log1p|log1p", lower_unary, .op = "Log1p", IN_FLOATS},
    {"Reciprocal|reciprocal", lower_unary, .op = "Reciprocal", IN_FLOATS},
    {"Rsqrt|rsqrt", lower_unary, .op = "Rsqrt", IN_FLOATS},
    {"Sin|sin", lower_unary, .op = "Sin", IN_FLOATS},
    {"Sinh|sinh", lower_unary, .op = "Sinh", IN_FLOATS},
    {"Sqrt|sqrt", lower_unary, .op = "Sqrt", IN_FLOATS},
    {"Tan|tan", lower_unary, .op = "Tan", IN_FLOATS},
    {"LogicalNot|logical_not", lower_unary, .op = "LogicalNot", IN_BOOLS},
    {"Round|round", lower_round},

    {"Add|add|__operators__.add", lower_binary, .op = "AddV2"},
    {"Subtract|subtract", lower_binary, .op = "Sub"},
    {"Multiply|multiply", lower_binary, .op = "Mul"},
    {"Divide|TrueDivide|divide|truediv|realdiv", lower_binary, .op = "RealDiv", IN_FLOATS},
    {"DivideNoNan|divide_no_nan", lower_binary, .op = "DivNoNan", IN_FLOATS},
    {"FloorDivide|floordiv|floor_div", lower_binary, .op = "FloorDiv"},
    {"Mod|floormod", lower_binary, .op = "FloorMod"},
    {"Power|pow", lower_binary, .op = "Pow"},
    {"Maximum|maximum", lower_binary, .op = "Maximum"},
    {"Minimum|minimum", lower_binary, .op = "Minimum"},
    {"Arctan2", lower_binary, .op = "Atan2", IN_FLOATS},
    {"squared_difference", lower_binary, .op = "SquaredDifference"},
    {"Equal|equal|__operators__.eq", lower_binary, .op = "Equal"},
    {"NotEqual|not_equal|__operators__.ne", lower_binary, .op = "NotEqual"},
    {"Greater|greater", lower_binary, .op = "Greater"},
    {"GreaterEqual|greater_equal", lower_binary, .op = "GreaterEqual"},
    {"Less|less", lower_binary, .op = "Less"},
    {"LessEqual|less_equal", lower_binary, .op = "LessEqual"},
    {"LogicalAnd|logical_and", lower_binary, .op = "LogicalAnd", IN_BOOLS},
    {"LogicalOr|logical_or", lower_binary, .op = "LogicalOr", IN_BOOLS},
    {"LogicalXor|logical_xor", lower_binary, .op = "NotEqual", IN_BOOLS},
    {"add_n", lower_sum_of_all},
    {"bias_add", lower_bias_add},
    {"Matmul|matmul", lower_matmul},
    {"Einsum", lower_einsum},
    {"Where|where", lower_where},
    {"Clip|clip_by_value", lower_clip},
    {"Cast|cast", lower_cast},
    {"ZerosLike|zeros_like", lower_filled_like, .op = "ZerosLike"},
    {"OnesLike|ones_like", lower_filled_like, .op = "OnesLike"},

    {"Sum|reduce_sum", lower_reduction, .op = "Sum"},
    {"Prod|reduce_prod", lower_reduction, .op = "Prod"},
    {"Max|Amax|reduce_max", lower_reduction, .op = "Max"},
    {"Min|Amin|reduce_min", lower_reduction, .op = "Min"},
    {"Mean|reduce_mean", lower_reduction, .op = "Mean", IN_FLOATS},
    {"All|reduce_all", lower_reduction, .op = "All", IN_BOOLS},
    {"Any|reduce_any", lower_reduction, .op = "Any", IN_BOOLS},
    {"Var|reduce_variance", lower_variance, .variant = IN_FLOATS},
    {"Std|reduce_std", lower_deviation, .variant = IN_FLOATS},
    {"Argmax|argmax", lower_arg_reduction, .op = "ArgMax"},
    {"Argmin|argmin", lower_arg_reduction, .op = "ArgMin"},
    {"Cumsum|cumsum", lower_cumulative, .op = "Cumsum"},
    {"Cumprod|cumprod", lower_cumulative, .op = "Cumprod"},
    {"l2_normalize", lower_l2_normalize},
    {"Normalize", lower_normalize},
    {0},
};
