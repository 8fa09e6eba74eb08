#include "ir/fused_ops.h"

#define LIST(array)                                                                                \
  { (array), FLOE_COUNT(array) }
#define VALUE(...) (&(const floe_attr_value){__VA_ARGS__})
#define TEXT(text)                                                                                 \
  {                                                                                                \
    FLOE_ATTR_STRING, .string = { text, sizeof(text) - 1 }                                         \
  }

static const floe_attr_value counts[] = {{FLOE_ATTR_INT, .integer = 0},
                                         {FLOE_ATTR_INT, .integer = 1}};
static const floe_attr_value paddings[] = {TEXT("VALID"), TEXT("SAME"), TEXT("EXPLICIT")};
static const floe_attr_value index_types[] = {{FLOE_ATTR_TYPE, .dtype = FLOE_INT32},
                                              {FLOE_ATTR_TYPE, .dtype = FLOE_INT64}};
static const floe_attr_value precisions[] = {TEXT("float32"), TEXT("bfloat16"), TEXT("int8")};
static const floe_attr_value float_types[] = {{FLOE_ATTR_TYPE, .dtype = FLOE_FLOAT32},
                                              {FLOE_ATTR_TYPE, .dtype = FLOE_BFLOAT16}};
static const floe_attr_value activation_types[] = {{FLOE_ATTR_TYPE, .dtype = FLOE_FLOAT32},
                                                   {FLOE_ATTR_TYPE, .dtype = FLOE_BFLOAT16},
                                                   {FLOE_ATTR_TYPE, .dtype = FLOE_UINT8}};
static const floe_attr_value no_activation = TEXT("none");

// Attributes with a default.
#define INT(name, number)                                                                          \
  { name, "int", VALUE(FLOE_ATTR_INT, .integer = (number)), NULL, true, 0 }
#define FLOAT(name, number)                                                                        \
  { name, "float", VALUE(FLOE_ATTR_FLOAT, .real = (number)) }
#define BOOL(name, truth)                                                                          \
  { name, "bool", VALUE(FLOE_ATTR_BOOL, .flag = (truth)) }
#define EMPTY_LIST(name, type)                                                                     \
  { name, "list(" type ")", VALUE(FLOE_ATTR_LIST) }
#define CHOICE(name, type, choices)                                                                \
  { name, type, &(choices)[0], VALUE(FLOE_ATTR_LIST, .list = LIST(choices)) }

// An operand that may be missing, and the attribute that says whether it is there.
#define OPTIONAL(name, dtype, count)                                                               \
  { name, dtype, .number_attr = (count) }
#define PRESENCE(name) CHOICE(name, "int", counts)

// A layer is a product or a convolution, with a scale and a bias for each channel and an
// activation. An op of several layers puts a prefix before the names of each.
#define LAYER_VECTORS(prefix)                                                                      \
  OPTIONAL(prefix "scale", FLOE_FLOAT32, prefix "has_scale"),                                      \
      OPTIONAL(prefix "bias", FLOE_FLOAT32, prefix "has_bias")
#define LAYER_ATTRS(prefix)                                                                        \
  PRESENCE(prefix "has_scale"), PRESENCE(prefix "has_bias"),                                       \
      {prefix "activation", "string", &no_activation},                                             \
      EMPTY_LIST(prefix "activation_args", "float")
#define WINDOW_ATTRS(prefix)                                                                       \
  EMPTY_LIST(prefix "strides", "int"), EMPTY_LIST(prefix "dilations", "int"),                      \
      CHOICE(prefix "padding", "string", paddings), EMPTY_LIST(prefix "explicit_paddings", "int")

// Activations may be narrow. A byte q stands for (q - zero_point) * scale.
#define PRECISION(prefix) CHOICE(prefix "precision", "string", precisions)
#define RANGE_ATTRS(prefix) FLOAT(prefix "scale", 0), INT(prefix "zero_point", 0)
#define FORMAT_ATTRS                                                                               \
  CHOICE("Tin", "type", activation_types), CHOICE("Tresidual", "type", activation_types),          \
      CHOICE("Tout", "type", activation_types), RANGE_ATTRS("input_"), RANGE_ATTRS("residual_"),   \
      RANGE_ATTRS("output_")

// What may come between the last layer's bias and its activation.
#define RESIDUAL_INPUT                                                                             \
  { "residual", .type_attr = "Tresidual", .number_attr = "has_residual" }
#define RESIDUAL_ATTRS PRESENCE("has_residual"), BOOL("residual_broadcasts", true)
#define RESHAPE_INPUT                                                                              \
  { "shape", .type_attr = "Tshape", .number_attr = "has_shape" }
#define RESHAPE_ATTRS                                                                              \
  PRESENCE("has_shape"), CHOICE("Tshape", "type", index_types), EMPTY_LIST("squeeze_dims", "int")

static const floe_arg_def float_result[] = {{"y", FLOE_FLOAT32}};

static const floe_arg_def typed_result[] = {{"y", .type_attr = "Tout"}};

static const floe_arg_def layer_inputs[] = {
    {"x", .type_attr = "Tin"},
    {"weights", FLOE_FLOAT32},
    LAYER_VECTORS(""),
    RESHAPE_INPUT,
    RESIDUAL_INPUT,
};

static const floe_attr_def product_attrs[] = {
    LAYER_ATTRS(""),     RESHAPE_ATTRS,
    RESIDUAL_ATTRS,      BOOL("transpose_weights", false),
    INT("unit_axes", 0), INT("summed_axes", 1),
    INT("min_rank", 2),  INT("max_rank", 2),
    PRECISION(""),       FORMAT_ATTRS,
};

static const floe_attr_def convolution_attrs[] = {
    LAYER_ATTRS(""),          RESHAPE_ATTRS,        RESIDUAL_ATTRS, WINDOW_ATTRS(""),
    BOOL("depthwise", false), BOOL("exact", false), PRECISION(""),  FORMAT_ATTRS,
};

static const floe_arg_def inverted_residual_inputs[] = {
    {"x", .type_attr = "Tin"},   OPTIONAL("expand_weights", FLOE_FLOAT32, "has_expand"),
    LAYER_VECTORS("expand_"),    {"depthwise_weights", FLOE_FLOAT32},
    LAYER_VECTORS("depthwise_"), OPTIONAL("squeeze_weights", FLOE_FLOAT32, "has_gate"),
    LAYER_VECTORS("squeeze_"),   OPTIONAL("excite_weights", FLOE_FLOAT32, "has_gate"),
    LAYER_VECTORS("excite_"),    {"project_weights", FLOE_FLOAT32},
    LAYER_VECTORS("project_"),   RESIDUAL_INPUT,
};

static const floe_attr_def inverted_residual_attrs[] = {
    PRESENCE("has_expand"),
    LAYER_ATTRS("expand_"),
    WINDOW_ATTRS("expand_"),
    BOOL("expand_exact", false),
    LAYER_ATTRS("depthwise_"),
    WINDOW_ATTRS("depthwise_"),
    PRESENCE("has_gate"),
    LAYER_ATTRS("squeeze_"),
    BOOL("squeeze_transpose_weights", false),
    LAYER_ATTRS("excite_"),
    BOOL("excite_transpose_weights", false),
    FLOAT("gate_factor", 1),
    LAYER_ATTRS("project_"),
    RESIDUAL_ATTRS,
    PRECISION("expand_"),
    PRECISION("project_"),
    RANGE_ATTRS("project_input_"),
    FORMAT_ATTRS,
};

static const floe_arg_def layer_norm_inputs[] = {
    {"x", FLOE_FLOAT32},
    OPTIONAL("gain", FLOE_FLOAT32, "has_gain"),
    OPTIONAL("offset", FLOE_FLOAT32, "has_offset"),
};

static const floe_attr_def layer_norm_attrs[] = {
    PRESENCE("has_gain"),
    PRESENCE("has_offset"),
    FLOAT("epsilon", 0),
    BOOL("is_centered", true),
};

static const floe_arg_def pool_inputs[] = {{"x", .type_attr = "T"}};
static const floe_arg_def pool_result[] = {{"y", .type_attr = "T"}};

static const floe_attr_def pool_attrs[] = {
    CHOICE("T", "type", activation_types),
    {"ksize", "list(int)"},
    {"strides", "list(int)"},
    CHOICE("padding", "string", paddings),
    EMPTY_LIST("explicit_paddings", "int"),
};

static const floe_arg_def preactivation_inputs[] = {
    {"pieces", FLOE_FLOAT32, .number_attr = "N"},
    OPTIONAL("mean", FLOE_FLOAT32, "has_norm"),
    OPTIONAL("factor", FLOE_FLOAT32, "has_norm"),
    OPTIONAL("offset", FLOE_FLOAT32, "has_norm"),
};

static const floe_attr_def preactivation_attrs[] = {
    {"N", "int", .has_minimum = true, .minimum = 1},
    PRESENCE("has_norm"),
    BOOL("rectifies", false),
    CHOICE("Tout", "type", activation_types),
    RANGE_ATTRS("output_"),
};

static const floe_arg_def attention_inputs[] = {
    {"query", .type_attr = "Tin"},           {"key", .type_attr = "Tin"},
    {"value", .type_attr = "Tin"},           OPTIONAL("bias", FLOE_FLOAT32, "has_bias"),
    OPTIONAL("keep", FLOE_BOOL, "has_keep"), OPTIONAL("factor", FLOE_FLOAT32, "has_factor"),
};

static const floe_attr_def attention_attrs[] = {
    {"query_axes", "list(int)"},
    {"key_axes", "list(int)"},
    {"value_axes", "list(int)"},
    {"output_axes", "list(int)"},
    PRESENCE("has_bias"),
    PRESENCE("has_keep"),
    PRESENCE("has_factor"),
    FLOAT("scale", 1),
    FLOAT("filler", 0),
    PRECISION(""),
    CHOICE("Tin", "type", float_types),
    CHOICE("Tout", "type", float_types),
};

static const floe_arg_def elementwise_inputs[] = {{"inputs", .type_list_attr = "Tin"}};
static const floe_arg_def elementwise_results[] = {{"results", .type_list_attr = "Tout"}};

static const floe_attr_def elementwise_attrs[] = {
    {"Tin", "list(type)", .has_minimum = true, .minimum = 1},
    {"Tout", "list(type)", .has_minimum = true, .minimum = 1},
    {"operations", "list(string)"},
    {"operands", "list(int)"},
    {"immediates", "list(float)"},
    {"outputs", "list(int)"},
    {"nodes", "list(string)"},
};

static const floe_arg_def row_inputs[] = {{"tensor", .type_attr = "T"}, {"index", FLOE_INT32}};
static const floe_arg_def row_result[] = {{"row", .type_attr = "T"}};
static const floe_attr_def row_attrs[] = {{"T", "type"}};

#define SIGNATURE(name, inputs, results, attrs)                                                    \
  { name, LIST(inputs), LIST(results), attrs, FLOE_COUNT(attrs) }

static const floe_op_def signatures[] = {
    SIGNATURE(FLOE_ATTENTION_OP, attention_inputs, typed_result, attention_attrs),
    SIGNATURE(FLOE_AVERAGE_POOL_OP, pool_inputs, pool_result, pool_attrs),
    SIGNATURE(FLOE_CONVOLUTION_OP, layer_inputs, typed_result, convolution_attrs),
    SIGNATURE(FLOE_ELEMENTWISE_OP, elementwise_inputs, elementwise_results, elementwise_attrs),
    SIGNATURE(FLOE_INVERTED_RESIDUAL_OP, inverted_residual_inputs, typed_result,
              inverted_residual_attrs),
    SIGNATURE(FLOE_LAYER_NORM_OP, layer_norm_inputs, float_result, layer_norm_attrs),
    SIGNATURE(FLOE_MAX_POOL_OP, pool_inputs, pool_result, pool_attrs),
    SIGNATURE(FLOE_PREACTIVATION_OP, preactivation_inputs, typed_result, preactivation_attrs),
    SIGNATURE(FLOE_PRODUCT_OP, layer_inputs, typed_result, product_attrs),
    SIGNATURE(FLOE_ROW_OP, row_inputs, row_result, row_attrs),
};

const floe_op_def *floe_fused_op_def(const char *name) {
  for (size_t i = 0; name[0] == '_' && i < FLOE_COUNT(signatures); i++) {
    if (floe_text_equal(signatures[i].name, name)) {
      return &signatures[i];
    }
  }
  return NULL;
}
