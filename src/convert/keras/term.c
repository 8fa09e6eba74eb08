#include "convert/keras/term.h"

#include "base/buffer.h"
#include "ir/verify.h"
#include "ops/kernel.h"
#include "tensor/convert.h"

void floe_builder_open(floe_builder *builder, floe_arena *arena, floe_module *module) {
  *builder = (floe_builder){.arena = arena, module, module->main, "", .facts = {arena}};
  builder->failed = (floe_term){builder, .dtype = FLOE_FLOAT32};
  floe_context_open(&builder->context, &builder->environment);
}

void floe_builder_close(floe_builder *builder) {
  floe_context_close(&builder->context);
}

bool floe_builder_check(floe_builder *builder, floe_status status) {
  if (builder->status) {
    floe_status_free(status);
  } else {
    builder->status = status;
  }
  return !builder->status;
}

floe_term *floe_builder_fail(floe_builder *builder, floe_code code, const char *format, ...) {
  if (!builder->status) {
    FLOE_SCOPED_BUFFER(message);
    va_list arguments;
    va_start(arguments, format);
    floe_buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    builder->status =
        message.failed ? floe_no_memory() : floe_fail(code, "%s", floe_buffer_text(&message));
  }
  return &builder->failed;
}

bool floe_builder_step(floe_builder *builder) {
  if (++builder->steps > FLOE_MAX_KERAS_NODES) {
    floe_builder_fail(builder, FLOE_LIMIT, "the model has more than %d layers and ops",
                      FLOE_MAX_KERAS_NODES);
  }
  return !builder->status;
}

const char *floe_builder_printf(floe_builder *builder, const char *format, ...) {
  FLOE_SCOPED_BUFFER(buffer);
  const char *text = "";
  va_list arguments;
  va_start(arguments, format);
  floe_buffer_vprintf(&buffer, format, arguments);
  va_end(arguments);
  if (floe_builder_check(builder, floe_buffer_status(&buffer))) {
    floe_builder_check(builder,
                       floe_arena_text(&builder->module->arena, floe_buffer_bytes(&buffer), &text));
  }
  return text;
}

floe_integers floe_integers_range(int begin, int end) {
  floe_integers range = {0};
  for (int axis = FLOE_MAX(begin, 0); axis < FLOE_MIN(end, FLOE_MAX_RANK); axis++) {
    range.items[range.count++] = axis;
  }
  return range;
}

floe_attr_value floe_builder_ints(floe_builder *builder, floe_integers integers) {
  floe_attr_value value = {0};
  floe_builder_check(builder, floe_attr_ints(&builder->module->arena, integers.items,
                                             (size_t)integers.count, &value));
  return value;
}

floe_attr_value floe_builder_shape(floe_builder *builder, const floe_shape *shape) {
  floe_attr_value value = {0};
  floe_builder_check(builder, floe_attr_shape(&builder->module->arena, shape, &value));
  return value;
}

typedef FLOE_VECTOR(floe_attr) attr_list;

static floe_status add_if_absent(floe_arena *arena, attr_list *attrs, const char *name,
                                 floe_attr_value value) {
  if (!name || floe_attrs_find((floe_attrs){attrs->items, attrs->count}, name)) {
    return FLOE_OK;
  }
  return FLOE_PUSH(arena, attrs, (floe_attr){name, value});
}

// Adds the attributes that the operands imply. A list whose length no attribute gives takes all the
// operands that the other arguments leave.
static floe_status infer_attrs(floe_builder *builder, const floe_op_def *def,
                               floe_term *const *operands, size_t count, attr_list *attrs) {
  size_t next = 0;
  for (size_t i = 0; i < def->inputs.count; i++) {
    const floe_arg_def *arg = &def->inputs.items[i];
    size_t later = def->inputs.count - 1 - i;
    size_t left = count > next + later ? count - next - later : 0;
    floe_attr_value *types = NULL;
    if (arg->type_list_attr) {
      FLOE_TRY(FLOE_NEW(&builder->module->arena, types, left));
      for (size_t k = 0; k < left; k++) {
        types[k] = floe_attr_type(operands[next + k]->dtype);
      }
    }
    FLOE_TRY(
        add_if_absent(builder->arena, attrs, arg->type_list_attr, floe_attr_list(types, left)));
    FLOE_TRY(add_if_absent(builder->arena, attrs, arg->number_attr, floe_attr_int((int64_t)left)));
    int length;
    FLOE_TRY(floe_arg_count(def, arg, (floe_attrs){attrs->items, attrs->count}, &length));
    if (length && next < count) {
      floe_attr_value type = floe_attr_type(operands[next]->dtype);
      FLOE_TRY(add_if_absent(builder->arena, attrs, arg->type_attr, type));
    }
    next += (size_t)length;
  }
  return FLOE_OK;
}

// Inference forgives an op that refuses its operands. This asks again, for the reason.
static floe_status check_operands(floe_builder *builder, const floe_node *node,
                                  floe_tensor **operands) {
  const floe_op *op = floe_op_of(node);
  if (!op || !op->shape || floe_node_attr(node, "body")) {
    return FLOE_OK;
  }
  floe_kernel kernel;
  floe_shape *shapes;
  FLOE_TRY(FLOE_NEW(builder->arena, shapes, (size_t)node->output_count));
  FLOE_TRY(floe_kernel_prepare(node, NULL, builder->arena, &kernel));
  return floe_kernel_infer(&kernel, &builder->context, operands, shapes);
}

static floe_status describe_results(floe_builder *builder, floe_node *node,
                                    floe_term *const *operands, floe_term *results) {
  floe_tensor **known;
  floe_tensor **facts;
  FLOE_TRY(FLOE_NEW(builder->arena, known, (size_t)node->input_count));
  FLOE_TRY(FLOE_NEW(builder->arena, facts, (size_t)node->output_count));
  for (int i = 0; i < node->input_count; i++) {
    known[i] = operands[i]->fact;
  }
  floe_tensor *constant = floe_value_constant(node->outputs);
  if (constant) {
    FLOE_TRY(floe_fact_of_tensor(&builder->facts, constant, facts));
  } else {
    FLOE_TRY(floe_facts_derive(&builder->facts, &builder->context, node, known, facts));
  }
  for (int i = 0; i < node->output_count; i++) {
    results[i] = (floe_term){builder, &node->outputs[i], node->outputs[i].dtype, .fact = facts[i]};
    floe_shape_copy(&results[i].shape, &facts[i]->shape);
  }
  return results->shape.rank < 0 ? check_operands(builder, node, known) : FLOE_OK;
}

static floe_status add_node(floe_builder *builder, const char *name, const char *op,
                            floe_attrs given, floe_term *const *operands, size_t count,
                            floe_term **results) {
  const floe_op_def *def = floe_op_def_find(op);
  attr_list attrs = {0};
  floe_value **values;
  floe_node *node;
  FLOE_REQUIRE(def, "TensorFlow has no such op");
  for (size_t i = 0; i < given.count; i++) {
    FLOE_TRY(add_if_absent(builder->arena, &attrs, given.items[i].name, given.items[i].value));
  }
  FLOE_TRY(infer_attrs(builder, def, operands, count, &attrs));
  FLOE_TRY(FLOE_NEW(builder->arena, values, count));
  for (size_t i = 0; i < count; i++) {
    values[i] = operands[i]->value;
    FLOE_REQUIRE(operands[i]->fact, "one of its operands is no tensor");
  }
  floe_node_spec spec = {def->name, {values, count}, {attrs.items, attrs.count}};
  FLOE_TRY(floe_build(builder->graph, name, &spec, &node));
  FLOE_TRY(floe_node_verify(node));
  FLOE_TRY(FLOE_NEW(builder->arena, *results, (size_t)FLOE_MAX(node->output_count, 1)));
  // A node with very many operands or results costs as much as many nodes.
  builder->steps += (count + (size_t)node->output_count) / 8;
  if (!node->output_count) {
    **results = (floe_term){builder, &node->control};
    return FLOE_OK;
  }
  return describe_results(builder, node, operands, *results);
}

floe_term *floe_builder_node(floe_builder *builder, const char *name, const char *op,
                             floe_attrs attrs, floe_term *const *operands, size_t count) {
  if (!name) {
    name = floe_builder_printf(builder, "%s%s", builder->scope, op);
  }
  if (!floe_builder_step(builder)) {
    return &builder->failed;
  }
  floe_term *results = &builder->failed;
  floe_status status = add_node(builder, name, op, attrs, operands, count, &results);
  if (status) {
    builder->status = floe_annotate(status, "%s", op);
    return &builder->failed;
  }
  return results;
}

floe_term *floe_term_apply(const char *op, floe_attrs attrs, floe_term *const *operands,
                           size_t count) {
  return floe_builder_node(operands[0]->builder, NULL, op, attrs, operands, count);
}

floe_term *floe_term_result(floe_term *first, int index) {
  return first->builder->status ? &first->builder->failed : first + index;
}

static floe_term *copy_term(floe_term *x) {
  floe_term *copy;
  if (!floe_builder_check(x->builder, FLOE_NEW(x->builder->arena, copy, 1))) {
    return NULL;
  }
  *copy = *x;
  return copy;
}

floe_term *floe_term_declare(floe_term *x, const floe_shape *shape) {
  floe_builder *builder = x->builder;
  floe_term *copy = copy_term(x);
  if (!copy || !floe_builder_check(
                   builder, floe_fact_of_shape(&builder->facts, x->dtype, shape, &copy->fact))) {
    return &builder->failed;
  }
  copy->shape = *shape;
  return copy;
}

floe_term *floe_term_masked(floe_term *x, floe_term *mask) {
  if (x->mask == mask) {
    return x;
  }
  floe_term *copy = copy_term(x);
  if (!copy) {
    return &x->builder->failed;
  }
  copy->mask = mask;
  return copy;
}

floe_term *floe_term_after(floe_term *x, floe_term *earlier) {
  floe_term *later = OP("Identity", x);
  if (!x->builder->status) {
    floe_builder_check(x->builder, floe_node_add_control(later->value->node, earlier->value->node));
  }
  return floe_term_declare(later, &x->shape);
}

void floe_builder_initialize(floe_term *x) {
  floe_module *module = x->builder->module;
  if (!x->builder->status) {
    floe_names *initializers = &module->serving.initializers;
    floe_builder_check(x->builder, FLOE_PUSH(&module->arena, initializers, x->value->node->name));
  }
}

floe_tensor *floe_term_tensor(const floe_term *x) {
  return x->value ? floe_value_constant(x->value) : NULL;
}

floe_term *floe_builder_constant(floe_builder *builder, const char *name, floe_tensor *tensor) {
  floe_attrs attrs =
      ATTRS({"dtype", floe_attr_type(tensor->dtype)}, {"value", floe_attr_tensor(tensor)});
  return floe_builder_node(builder, name, "Const", attrs, NULL, 0);
}

floe_term *floe_builder_array(floe_builder *builder, floe_dtype dtype, const floe_shape *shape,
                              floe_dtype from, const void *data) {
  FLOE_SCOPED_TENSOR(given);
  FLOE_SCOPED_TENSOR(converted);
  if (dtype != from && !(floe_dtype_converts(dtype) && floe_dtype_converts(from))) {
    return floe_builder_fail(builder, FLOE_INVALID, "%s is given where %s is needed",
                             floe_dtype_name(from), floe_dtype_name(dtype));
  }
  if (builder->status ||
      !floe_builder_check(builder, floe_tensor_from(from, shape, data, &given)) ||
      !floe_builder_check(builder, floe_tensor_convert(given, dtype, &converted))) {
    return &builder->failed;
  }
  return floe_builder_constant(builder, NULL, converted);
}

floe_term *floe_term_number(floe_term *like, double number) {
  return floe_builder_array(like->builder, like->dtype, FLOE_SCALAR, FLOE_FLOAT64, &number);
}

static floe_term *int32_array(floe_builder *builder, const floe_shape *shape,
                              floe_integers integers) {
  for (int i = 0; i < integers.count; i++) {
    if (integers.items[i] != (int32_t)integers.items[i]) {
      return floe_builder_fail(builder, FLOE_INVALID, "%" PRId64 " is too large for a size",
                               integers.items[i]);
    }
  }
  return floe_builder_array(builder, FLOE_INT32, shape, FLOE_INT64, integers.items);
}

floe_term *floe_term_int(floe_term *beside, int64_t integer) {
  return int32_array(beside->builder, FLOE_SCALAR, INTEGERS(integer));
}

floe_term *floe_term_ints(floe_term *beside, floe_integers integers) {
  return int32_array(beside->builder, FLOE_SHAPE(integers.count), integers);
}

floe_term *floe_term_text(floe_term *beside, const char *text) {
  floe_bytes bytes = floe_bytes_of(text);
  return floe_builder_array(beside->builder, FLOE_STRING, FLOE_SCALAR, FLOE_STRING, &bytes);
}

floe_term *floe_term_with_number(const char *op, floe_term *x, double number) {
  return OP(op, x, floe_term_number(x, number));
}
