// TensorFlow 1.14 to 2.3 stored an op that a model applies outside any layer as a NodeDef, in
// protobuf's JSON, with the operands that are constants.

#include <stdlib.h>

#include "convert/keras/config.h"
#include "convert/keras/layer.h"

static floe_dtype type_named(const char *name) {
  static const struct {
    const char *name;
    floe_dtype dtype;
  } types[] = {{"DT_FLOAT", FLOE_FLOAT32}, {"DT_DOUBLE", FLOE_FLOAT64}, {"DT_HALF", FLOE_FLOAT16},
               {"DT_INT32", FLOE_INT32},   {"DT_INT64", FLOE_INT64},    {"DT_UINT8", FLOE_UINT8},
               {"DT_BOOL", FLOE_BOOL},     {"DT_STRING", FLOE_STRING}};
  for (size_t i = 0; name && i < FLOE_COUNT(types); i++) {
    if (floe_text_equal(name, types[i].name)) {
      return types[i].dtype;
    }
  }
  return FLOE_NO_TYPE;
}

// Protobuf writes 64-bit integers as strings.
static int64_t integer_of(const json_t *json) {
  return json_is_string(json) ? strtoll(json_string_value(json), NULL, 10)
                              : json_integer_value(json);
}

// And bytes in base64.
static const char *decode_text(floe_builder *builder, const char *encoded) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char *text = (char *)floe_builder_printf(builder, "%s", encoded);
  if (builder->status) {
    return "";
  }
  char *next = text;
  unsigned bits = 0;
  int count = 0;
  for (; *encoded && strchr(digits, *encoded); encoded++) {
    bits = bits << 6 | (unsigned)(strchr(digits, *encoded) - digits);
    count += 6;
    if (count >= 8) {
      count -= 8;
      *next++ = (char)(bits >> count);
    }
  }
  *next = '\0';
  return text;
}

// Of no kind if it is one that no such layer needs.
static floe_attr_value read_attr(floe_builder *builder, const json_t *json) {
  const json_t *list = json_object_get(json, "list");
  const json_t *integers = json_object_get(list, "i");
  floe_dtype dtype = type_named(floe_keras_member(json, "type"));
  if (dtype) {
    return floe_attr_type(dtype);
  }
  if (json_object_get(json, "i")) {
    return floe_attr_int(integer_of(json_object_get(json, "i")));
  }
  if (json_is_number(json_object_get(json, "f"))) {
    return floe_attr_float((float)json_number_value(json_object_get(json, "f")));
  }
  if (json_object_get(json, "b")) {
    return floe_attr_bool(json_is_true(json_object_get(json, "b")));
  }
  if (floe_keras_member(json, "s")) {
    return floe_attr_string(decode_text(builder, floe_keras_member(json, "s")));
  }
  floe_integers items = {0};
  if (!list || (json_object_size(list) && !integers) ||
      json_array_size(integers) > FLOE_COUNT(items.items)) {
    return (floe_attr_value){0};
  }
  for (size_t i = 0; i < json_array_size(integers); i++) {
    items.items[items.count++] = integer_of(json_array_get(integers, i));
  }
  return floe_builder_ints(builder, items);
}

static floe_attrs read_attrs(keras_layer *self, const floe_op_def *def, const json_t *given) {
  FLOE_VECTOR(floe_attr) attrs = {0};
  for (size_t i = 0; i < def->attr_count; i++) {
    const char *name = def->attrs[i].name;
    const json_t *json = json_object_get(given, name);
    floe_attr attr = {name, read_attr(self->builder, json)};
    if (json && !attr.value.kind) {
      KERAS_UNSUPPORTED(self, "floe cannot read its attribute '%s'", name);
    } else if (json) {
      FLOE_BUILDER_PUSH(self->builder, &attrs, attr);
    }
  }
  return (floe_attrs){attrs.items, attrs.count};
}

static floe_term *lower_node_def(keras_layer *self, floe_term *x) {
  floe_builder *builder = self->builder;
  const json_t *node = floe_keras_setting(self, "node_def");
  const json_t *constants = floe_keras_setting(self, "constants");
  const char *op = floe_keras_member(node, "op");
  const floe_op_def *def = op ? floe_op_def_find(op) : NULL;
  if (!def || !def->outputs.count) {
    return KERAS_UNSUPPORTED(self, "floe does not know its op '%s'", op ? op : "");
  }
  floe_attrs attrs = read_attrs(self, def, json_object_get(node, "attr"));
  floe_terms inputs = self->call->inputs;
  floe_terms operands = {0};
  floe_dtype *types = NULL;
  int count = 0;
  if (!floe_builder_check(builder, floe_args_expand(def, def->inputs, attrs, NULL, &count)) ||
      !floe_builder_check(builder, FLOE_NEW(builder->arena, types, (size_t)count)) ||
      !floe_builder_check(builder, floe_args_expand(def, def->inputs, attrs, types, &count))) {
    return x;
  }
  for (size_t i = 0, next = 0; i < (size_t)count; i++) {
    const json_t *constant = json_object_get(constants, floe_builder_printf(builder, "%zu", i));
    if (!constant && next == inputs.count) {
      return KERAS_INVALID(self, "it has too few inputs");
    }
    floe_term *operand =
        constant ? floe_keras_value(self, constant, types[i]) : inputs.items[next++];
    FLOE_BUILDER_PUSH(builder, &operands, operand);
  }
  floe_term *first =
      floe_builder_node(builder, NULL, def->name, attrs, operands.items, operands.count);
  for (int i = 1; !builder->status && i < first->value->node->output_count; i++) {
    floe_keras_add_result(self, floe_term_result(first, i));
  }
  return first;
}

const keras_kind floe_keras_raw_operation_kinds[] = {
    {"TensorFlowOpLayer", lower_node_def},
    {0},
};
