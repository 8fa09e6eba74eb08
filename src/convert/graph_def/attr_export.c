#include "convert/graph_def/attr_export.h"

#include "formats/tensor_proto.h"

// The field that holds each kind, in an AttrValue and in its list.
static const struct {
  uint32_t single;
  uint32_t listed;
} tags[] = {
    [FLOE_ATTR_STRING] = {FLOE_PB_ATTR_VALUE_S, FLOE_PB_ATTR_VALUE_LIST_VALUE_S},
    [FLOE_ATTR_INT] = {FLOE_PB_ATTR_VALUE_I, FLOE_PB_ATTR_VALUE_LIST_VALUE_I_PACKED},
    [FLOE_ATTR_FLOAT] = {FLOE_PB_ATTR_VALUE_F, FLOE_PB_ATTR_VALUE_LIST_VALUE_F_PACKED},
    [FLOE_ATTR_BOOL] = {FLOE_PB_ATTR_VALUE_B, FLOE_PB_ATTR_VALUE_LIST_VALUE_B_PACKED},
    [FLOE_ATTR_TYPE] = {FLOE_PB_ATTR_VALUE_TYPE, FLOE_PB_ATTR_VALUE_LIST_VALUE_TYPE_PACKED},
    [FLOE_ATTR_SHAPE] = {FLOE_PB_ATTR_VALUE_SHAPE, FLOE_PB_ATTR_VALUE_LIST_VALUE_SHAPE},
    [FLOE_ATTR_TENSOR] = {FLOE_PB_ATTR_VALUE_TENSOR, FLOE_PB_ATTR_VALUE_LIST_VALUE_TENSOR},
    [FLOE_ATTR_FUNCTION] = {FLOE_PB_ATTR_VALUE_FUNC, FLOE_PB_ATTR_VALUE_LIST_VALUE_FUNC},
    [FLOE_ATTR_PLACEHOLDER] = {FLOE_PB_ATTR_VALUE_PLACEHOLDER},
    [FLOE_ATTR_LIST] = {FLOE_PB_ATTR_VALUE_LIST},
};

void floe_export_shape(floe_rope *rope, uint32_t tag, const floe_attr_value *shape) {
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  floe_export_number(rope, FLOE_PB_TENSOR_SHAPE_PROTO_UNKNOWN_RANK, shape->shape.rank < 0);
  for (int axis = 0; axis < shape->shape.rank; axis++) {
    floe_wire_mark dim = floe_wire_begin(rope, FLOE_PB_TENSOR_SHAPE_PROTO_DIM);
    floe_export_number(rope, FLOE_PB_TENSOR_SHAPE_PROTO_DIM_SIZE, shape->shape.dims[axis]);
    floe_wire_end(rope, dim);
  }
  floe_wire_end(rope, whole);
}

static bool is_number(floe_attr_kind kind) {
  return kind == FLOE_ATTR_INT || kind == FLOE_ATTR_FLOAT || kind == FLOE_ATTR_BOOL ||
         kind == FLOE_ATTR_TYPE;
}

static uint64_t number_bits(const floe_attr_value *value) {
  uint32_t bits;
  switch (value->kind) {
  case FLOE_ATTR_FLOAT:
    memcpy(&bits, &value->real, sizeof bits);
    return bits;
  case FLOE_ATTR_BOOL:
    return value->flag;
  case FLOE_ATTR_TYPE:
    return value->dtype;
  default:
    return (uint64_t)value->integer;
  }
}

static floe_status export_element(floe_rope *rope, uint32_t tag, const floe_attr_value *value);

static floe_status export_items(floe_rope *rope, const floe_attr_value *items, size_t count) {
  for (size_t i = 0; i < count;) {
    floe_attr_kind kind = items[i].kind;
    FLOE_REQUIRE(tags[kind].listed, "a list cannot hold %s", floe_attr_kind_name(kind));
    if (!is_number(kind)) {
      FLOE_TRY(export_element(rope, tags[kind].listed, &items[i++]));
      continue;
    }
    floe_wire_mark packed = floe_wire_begin(rope, tags[kind].listed);
    for (; i < count && items[i].kind == kind; i++) {
      floe_wire_put_element(rope, tags[kind].single & 7, number_bits(&items[i]));
    }
    floe_wire_end(rope, packed);
  }
  return FLOE_OK;
}

static floe_status export_element(floe_rope *rope, uint32_t tag, const floe_attr_value *value) {
  floe_wire_mark whole;
  switch (value->kind) {
  case FLOE_ATTR_NONE:
    break;
  case FLOE_ATTR_STRING:
    floe_wire_put_bytes(rope, tag, value->string);
    break;
  case FLOE_ATTR_SHAPE:
    floe_export_shape(rope, tag, value);
    break;
  case FLOE_ATTR_TENSOR:
    return floe_tensor_proto_write(rope, tag, value->tensor);
  case FLOE_ATTR_PLACEHOLDER:
    floe_wire_put_text(rope, tag, value->placeholder);
    break;
  case FLOE_ATTR_FUNCTION:
    whole = floe_wire_begin(rope, tag);
    floe_export_text(rope, FLOE_PB_NAME_ATTR_LIST_NAME, value->function->name);
    FLOE_TRY(floe_export_attrs(rope, FLOE_PB_NAME_ATTR_LIST_ATTR, value->function->attrs));
    floe_wire_end(rope, whole);
    break;
  case FLOE_ATTR_LIST:
    whole = floe_wire_begin(rope, tag);
    FLOE_TRY(export_items(rope, value->list.items, value->list.count));
    floe_wire_end(rope, whole);
    break;
  default:
    floe_wire_put_scalar(rope, tag, number_bits(value));
  }
  return FLOE_OK;
}

floe_status floe_export_attr_value(floe_rope *rope, uint32_t tag, const floe_attr_value *value) {
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  FLOE_TRY(export_element(rope, tags[value->kind].single, value));
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

floe_status floe_export_attrs(floe_rope *rope, uint32_t tag, floe_attrs attrs) {
  for (size_t i = 0; i < attrs.count; i++) {
    const floe_attr *attr = &attrs.items[i];
    floe_wire_mark entry = floe_export_begin_entry(rope, tag, attr->name);
    FLOE_TRY_IN(floe_export_attr_value(rope, FLOE_PB_MAP_VALUE, &attr->value), "attribute '%s'",
                attr->name);
    floe_wire_end(rope, entry);
  }
  return FLOE_OK;
}
