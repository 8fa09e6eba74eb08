// Einsum. Every label, and every axis that an ellipsis stands for, is an axis of a contraction.

#include "ops/nn/einsum.h"

#include "kernels/gemm/contraction.h"
#include "kernels/math/copy.h"
#include "ops/call.h"
#include "tensor/convert.h"

// Characters are labels, and so are the axes of the ellipsis, which count from its last.
#define ELLIPSIS_LABEL 256

typedef struct {
  floe_bytes equation;
  floe_equation parsed;
} einsum_attrs;

static const floe_attr_field einsum_fields[] = {FLOE_FIELD(einsum_attrs, equation), {0}};

// Reads up to a comma, an arrow or the end.
static floe_status parse_subscript(floe_bytes *text, floe_subscript *term) {
  term->ellipsis = FLOE_NO_ELLIPSIS;
  while (text->size && text->data[0] != ',' && !floe_bytes_starts_with(*text, "->")) {
    size_t length = 1;
    if (text->data[0] == '.') {
      FLOE_REQUIRE(floe_bytes_starts_with(*text, "...") && term->ellipsis == FLOE_NO_ELLIPSIS,
                   "a subscript may have one ellipsis, and no other dots");
      term->ellipsis = term->count;
      length = 3;
    } else {
      FLOE_REQUIRE(term->count < FLOE_MAX_RANK, "a subscript has more than %d labels",
                   FLOE_MAX_RANK);
      term->labels[term->count++] = text->data[0];
    }
    *text = floe_bytes_skip(*text, length);
  }
  return FLOE_OK;
}

floe_status floe_equation_parse(floe_bytes text, int input_count, floe_equation *equation) {
  FLOE_REQUIRE(input_count <= 2, "there must be 1 or 2 inputs, not %d", input_count);
  *equation = (floe_equation){0};
  for (int i = 0; i < input_count; i++) {
    const char *separator = i + 1 < input_count ? "," : "->";
    FLOE_TRY(parse_subscript(&text, &equation->inputs[i]));
    FLOE_REQUIRE(floe_bytes_starts_with(text, separator),
                 "'%s' must follow the subscript of input %d", separator, i);
    text = floe_bytes_skip(text, strlen(separator));
  }
  floe_subscript *result = &equation->result;
  FLOE_TRY(parse_subscript(&text, result));
  FLOE_REQUIRE(!text.size, "there must be one subscript after the arrow");
  for (int i = 0; i < result->count; i++) {
    FLOE_REQUIRE(floe_subscript_find(&equation->inputs[0], result->labels[i]) >= 0 ||
                     floe_subscript_find(&equation->inputs[1], result->labels[i]) >= 0,
                 "label %d of the output is in no input", i);
  }
  return FLOE_OK;
}

static bool is_plain(const floe_subscript *term) {
  bool is = term->ellipsis <= 0;
  for (int i = 0; i < term->count; i++) {
    is &= floe_subscript_find(term, term->labels[i]) == i;
  }
  return is;
}

bool floe_node_product_equation(const floe_node *node, floe_equation *equation) {
  const floe_attr_value *text = floe_node_attr_of(node, "equation", FLOE_ATTR_STRING);
  if (!text || !floe_node_is(node, "Einsum") || node->input_count != 2) {
    return false;
  }
  floe_status refusal = floe_equation_parse(text->string, 2, equation);
  if (refusal) {
    floe_status_free(refusal);
    return false;
  }
  return is_plain(&equation->inputs[0]) && is_plain(&equation->inputs[1]) &&
         is_plain(&equation->result);
}

static floe_status prepare_einsum(floe_kernel *kernel) {
  einsum_attrs *attrs = kernel->attrs;
  floe_dtype dtype = kernel->out_types[0];
  if (!floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER | FLOE_KIND_COMPLEX)) {
    return floe_fail_type(dtype);
  }
  FLOE_TRY_IN(floe_equation_parse(attrs->equation, kernel->in_count, &attrs->parsed),
              "equation '%.*s'", FLOE_SHOW(attrs->equation));
  return FLOE_OK;
}

static int label_at(const floe_subscript *term, int rank, int axis) {
  int spread = rank - term->count;
  if (term->ellipsis == FLOE_NO_ELLIPSIS || axis < term->ellipsis) {
    return (unsigned char)term->labels[axis];
  }
  int from_end = term->ellipsis + spread - 1 - axis;
  return from_end >= 0 ? ELLIPSIS_LABEL + from_end : (unsigned char)term->labels[axis - spread];
}

// The size of a label, on which all axes that have it must agree.
static floe_status measure_label(const floe_call *call, int label, int64_t *size) {
  const einsum_attrs *attrs = call->attrs;
  bool broadcasts = label >= ELLIPSIS_LABEL;
  *size = broadcasts ? 1 : FLOE_UNKNOWN;
  for (int operand = 0; operand < call->in_count; operand++) {
    const floe_shape *shape = floe_call_shape(call, operand);
    for (int axis = 0; axis < shape->rank; axis++) {
      int64_t dim = shape->dims[axis];
      if (label_at(&attrs->parsed.inputs[operand], shape->rank, axis) != label ||
          (broadcasts && dim == 1)) {
        continue;
      }
      bool is_open = *size == FLOE_UNKNOWN || (broadcasts && *size == 1);
      FLOE_REQUIRE(is_open || floe_dim_compatible(*size, dim),
                   "axis %d of input %d, of shape %s, must have size %" PRId64, axis, operand,
                   floe_shape_show(shape).text, *size);
      *size = is_open ? dim : *size;
    }
  }
  return FLOE_OK;
}

static floe_status einsum_shape(floe_call *call) {
  const einsum_attrs *attrs = call->attrs;
  int spread = 0;
  for (int i = 0; i < call->in_count; i++) {
    const floe_subscript *term = &attrs->parsed.inputs[i];
    int extra = floe_call_shape(call, i)->rank - term->count;
    FLOE_REQUIRE(extra == 0 || (extra > 0 && term->ellipsis != FLOE_NO_ELLIPSIS),
                 "input %d, of shape %s, does not fit the equation '%.*s'", i,
                 floe_shape_show(floe_call_shape(call, i)).text, FLOE_SHOW(attrs->equation));
    spread = FLOE_MAX(spread, extra);
  }
  int64_t size;
  for (int i = 0; i < call->in_count; i++) {
    int rank = floe_call_shape(call, i)->rank;
    for (int axis = 0; axis < rank; axis++) {
      FLOE_TRY(measure_label(call, label_at(&attrs->parsed.inputs[i], rank, axis), &size));
    }
  }
  const floe_subscript *result = &attrs->parsed.result;
  FLOE_REQUIRE(!spread || result->ellipsis != FLOE_NO_ELLIPSIS,
               "an ellipsis stands for %d axes, but the output has none", spread);
  call->shapes[0].rank = 0;
  for (int axis = 0; axis < result->count + spread; axis++) {
    FLOE_TRY(measure_label(call, label_at(result, result->count + spread, axis), &size));
    FLOE_TRY(floe_shape_append(&call->shapes[0], size));
  }
  return FLOE_OK;
}

// A label that occurs twice in a tensor walks its diagonal, so the strides add up.
static void describe(const floe_call *call, floe_contraction *contraction) {
  const einsum_attrs *attrs = call->attrs;
  int labels[FLOE_CONTRACTION_AXES];
  contraction->dtype = call->out[0]->dtype;
  contraction->axis_count = 0;
  for (int i = -1; i < call->in_count; i++) {
    int side = i < 0 ? FLOE_RESULT : i;
    const floe_tensor *tensor = i < 0 ? call->out[0] : call->in[i];
    const floe_subscript *term = i < 0 ? &attrs->parsed.result : &attrs->parsed.inputs[i];
    int64_t strides[FLOE_MAX_RANK];
    floe_shape_strides(&tensor->shape, strides);
    contraction->data[side] = tensor->data;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
      if (tensor->shape.dims[axis] == 1) {
        continue;
      }
      int label = label_at(term, tensor->shape.rank, axis);
      int found = 0;
      while (found < contraction->axis_count && labels[found] != label) {
        found++;
      }
      if (found == contraction->axis_count) {
        labels[contraction->axis_count++] = label;
        contraction->axes[found] = (floe_contraction_axis){tensor->shape.dims[axis]};
      }
      contraction->axes[found].strides[side] += strides[axis];
    }
  }
}

// Sums an operand over the axes that no other tensor has, by contracting it with ones.
static floe_status sum_own_axes(const floe_call *call, floe_contraction *whole, int side) {
  floe_contraction sum = *whole;
  int64_t ones = 1;
  int64_t kept = 1;
  for (int i = whole->axis_count - 1; i >= 0; i--) {
    floe_contraction_axis *axis = &whole->axes[i];
    int64_t stride = axis->strides[side];
    if (!stride) {
      sum.axes[i].size = 1;
    } else if (!axis->strides[!side] && !axis->strides[FLOE_RESULT]) {
      sum.axes[i] = (floe_contraction_axis){axis->size, {stride, ones, 0}};
      ones *= axis->size;
    } else {
      sum.axes[i] = (floe_contraction_axis){axis->size, {stride, 0, kept}};
      kept *= axis->size;
    }
  }
  if (ones == 1) {
    return FLOE_OK;
  }
  size_t size = floe_dtype_size(whole->dtype);
  char *memory;
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), memory, (size_t)(ones + kept) * size));
  floe_convert(whole->dtype, memory, FLOE_INT32, &(int32_t){1}, 1);
  for (int64_t i = 1; i < ones; i++) {
    memcpy(memory + (size_t)i * size, memory, size);
  }
  sum.data[FLOE_LEFT] = whole->data[side];
  sum.data[FLOE_RIGHT] = memory;
  sum.data[FLOE_RESULT] = whole->data[side] = memory + (size_t)ones * size;
  for (int i = 0; i < whole->axis_count; i++) {
    if (whole->axes[i].strides[side]) {
      whole->axes[i].strides[side] = sum.axes[i].strides[FLOE_RESULT];
      whole->axes[i].size = whole->axes[i].strides[side] ? whole->axes[i].size : 1;
    }
  }
  return floe_contract(floe_call_machine(call), &sum);
}

static void copy_to_result(const floe_call *call, const floe_contraction *contraction) {
  floe_walk walk;
  floe_walk_start(&walk, floe_dtype_size(contraction->dtype));
  for (int i = 0; i < contraction->axis_count; i++) {
    const floe_contraction_axis *axis = &contraction->axes[i];
    floe_walk_add(&walk, axis->size, axis->strides[FLOE_RESULT], axis->strides[FLOE_LEFT]);
  }
  floe_walk_copy(floe_call_machine(call), &walk, contraction->data[FLOE_RESULT],
                 contraction->data[FLOE_LEFT]);
}

static floe_status einsum(floe_call *call) {
  floe_tensor *result = call->out[0];
  if (!call->in[0]->count || !call->in[call->in_count - 1]->count) {
    memset(result->data, 0, floe_tensor_size(result));
    return FLOE_OK;
  }
  floe_contraction contraction = {0};
  describe(call, &contraction);
  int64_t written = 1;
  for (int i = 0; i < contraction.axis_count; i++) {
    written *= contraction.axes[i].strides[FLOE_RESULT] ? contraction.axes[i].size : 1;
  }
  if (written < result->count) {
    memset(result->data, 0, floe_tensor_size(result));
  }
  for (int i = 0; i < call->in_count; i++) {
    FLOE_TRY(sum_own_axes(call, &contraction, i));
  }
  if (call->in_count == 2) {
    return floe_contract(floe_call_machine(call), &contraction);
  }
  copy_to_result(call, &contraction);
  return FLOE_OK;
}

static double einsum_flops(const floe_call *call) {
  floe_contraction contraction;
  describe(call, &contraction);
  double flops = call->in_count;
  for (int i = 0; i < contraction.axis_count; i++) {
    flops *= (double)contraction.axes[i].size;
  }
  return flops;
}

const floe_op floe_einsum_ops[] = {
    {"Einsum", einsum_shape, einsum, FLOE_OP_WIDENS, einsum_fields, prepare_einsum,
     .flops = einsum_flops},
    {0},
};
