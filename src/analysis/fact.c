#include "analysis/fact.h"

#include "analysis/effects.h"
#include "ops/kernel.h"
#include "tensor/deferred.h"

static bool may_be_partial(floe_dtype dtype) {
  return dtype == FLOE_INT32 || dtype == FLOE_INT64;
}

static bool is_small(floe_dtype dtype, const floe_shape *shape) {
  return floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER | FLOE_KIND_BOOL) &&
         floe_dtype_size(dtype) && floe_shape_is_known(shape) &&
         floe_shape_count(shape) <= FLOE_FACT_ELEMENTS;
}

static bool is_unknown(const floe_tensor *fact, int64_t index) {
  return may_be_partial(fact->dtype) && floe_tensor_integer(fact, index) == FLOE_UNKNOWN_VALUE;
}

static void set_integer(floe_tensor *tensor, int64_t index, int32_t value) {
  if (tensor->dtype == FLOE_INT32) {
    ((int32_t *)tensor->data)[index] = value;
  } else {
    ((int64_t *)tensor->data)[index] = value;
  }
}

bool floe_fact_has_elements(const floe_tensor *fact) {
  return floe_tensor_is_loaded(fact) && fact->data && is_small(fact->dtype, &fact->shape);
}

bool floe_fact_is_whole(const floe_tensor *fact) {
  bool is_whole = floe_fact_has_elements(fact);
  for (int64_t i = 0; is_whole && i < fact->count; i++) {
    is_whole = !is_unknown(fact, i);
  }
  return is_whole;
}

// Its one reference is never released, so ops may retain it like any tensor.
static floe_status new_fact(floe_arena *arena, floe_dtype dtype, const floe_shape *shape,
                            floe_tensor **fact) {
  FLOE_TRY(FLOE_NEW(arena, *fact, 1));
  (*fact)->dtype = dtype;
  (*fact)->shape = *shape;
  (*fact)->count = floe_shape_count(shape);
  atomic_init(&(*fact)->references, 1);
  return FLOE_OK;
}

// A fact of small size whose elements may still be set. Those that `source` lacks are unknown.
static floe_status copy_fact(floe_arena *arena, const floe_tensor *source, floe_tensor **fact) {
  int64_t *elements;
  FLOE_TRY(new_fact(arena, source->dtype, &source->shape, fact));
  FLOE_TRY(FLOE_NEW(arena, elements, (size_t)source->count + 1));
  (*fact)->data = elements;
  floe_copy(elements, source->data, source->data ? floe_tensor_size(source) : 0);
  for (int64_t i = 0; !source->data && i < source->count; i++) {
    set_integer(*fact, i, FLOE_UNKNOWN_VALUE);
  }
  return FLOE_OK;
}

floe_status floe_fact_of_shape(floe_facts *facts, floe_dtype dtype, const floe_shape *shape,
                               floe_tensor **fact) {
  int64_t words[FLOE_MAX_RANK + 2] = {dtype, shape->rank};
  size_t count = 2 + (size_t)FLOE_MAX(shape->rank, 0);
  floe_copy(words + 2, shape->dims, (count - 2) * sizeof *words);
  floe_bytes key = {(const char *)words, count * sizeof *words};
  *fact = floe_map_find(&facts->by_shape, key);
  if (*fact) {
    return FLOE_OK;
  }
  FLOE_TRY(new_fact(facts->arena, dtype, shape, fact));
  FLOE_TRY(floe_arena_text(facts->arena, key, &key.data));
  return floe_map_put(facts->arena, &facts->by_shape, key, *fact);
}

floe_status floe_fact_of_tensor(floe_facts *facts, floe_tensor *tensor, floe_tensor **fact) {
  if (is_small(tensor->dtype, &tensor->shape)) {
    FLOE_TRY(floe_status_forgive(floe_tensor_load(tensor)));
  }
  return floe_fact_has_elements(tensor)
             ? copy_fact(facts->arena, tensor, fact)
             : floe_fact_of_shape(facts, tensor->dtype, &tensor->shape, fact);
}

floe_status floe_fact_relax(floe_facts *facts, floe_tensor **fact, const floe_tensor *other) {
  const floe_tensor *old = *fact;
  bool has_elements = floe_fact_has_elements(old) && floe_fact_has_elements(other) &&
                      old->dtype == other->dtype && floe_shape_equal(&old->shape, &other->shape);
  if (old == other || (has_elements && floe_tensor_equal(old, other))) {
    return FLOE_OK;
  }
  if (!has_elements || !may_be_partial(old->dtype)) {
    floe_shape shape = old->shape;
    floe_shape_relax(&shape, &other->shape);
    return floe_fact_of_shape(facts, old->dtype, &shape, fact);
  }
  for (int64_t i = 0; i < old->count; i++) {
    if (!is_unknown(old, i) && floe_tensor_integer(old, i) != floe_tensor_integer(other, i)) {
      if (*fact == old) {
        FLOE_TRY(copy_fact(facts->arena, old, fact));
      }
      set_integer(*fact, i, FLOE_UNKNOWN_VALUE);
    }
  }
  return FLOE_OK;
}

// How the elements of a node's results follow from what is known of its operands.
typedef enum {
  NOT_AT_ALL,
  AS_THEY_ARE,
  BY_MOVING,   // Unknown elements travel like any others.
  ONE_FOR_ONE, // Each follows from the elements in its own place.
} derivation;

static bool is_elementwise(const floe_node *node) {
  static const char *const ops[] = {"Cast",     "Add",      "AddV2",   "Sub",    "Mul",
                                    "FloorDiv", "FloorMod", "Maximum", "Minimum"};
  bool is_one = false;
  for (size_t i = 0; i < FLOE_COUNT(ops); i++) {
    is_one |= floe_node_is(node, ops[i]);
  }
  return is_one;
}

// Whether the operand holds what an op moves, rather than where to.
static bool is_cargo(const floe_node *node, int operand) {
  const floe_op_def *def = node->opcode->def;
  const char *type = def ? def->outputs.items[0].type_attr : NULL;
  for (size_t i = 0; type && i < def->inputs.count; i++) {
    const floe_arg_def *arg = &def->inputs.items[i];
    int count;
    floe_status_free(floe_arg_count(def, arg, node->attrs, &count));
    if ((operand -= count) < 0) {
      return arg->type_attr && floe_text_equal(arg->type_attr, type);
    }
  }
  return false;
}

static derivation choose(const floe_kernel *kernel, floe_tensor *const *operands,
                         const floe_shape *shapes) {
  const floe_node *node = kernel->node;
  if (kernel->op->traits & FLOE_OP_READS_SHAPES) {
    return AS_THEY_ARE;
  }
  bool are_whole = true;
  bool can_move = (kernel->op->traits & FLOE_OP_MOVES) != 0;
  bool can_pair = may_be_partial(kernel->out_types[0]) && is_elementwise(node);
  for (int i = 0; i < kernel->in_count; i++) {
    const floe_tensor *operand = operands[i];
    bool is_whole = floe_fact_is_whole(operand);
    bool is_partial = may_be_partial(operand->dtype) && is_small(operand->dtype, &operand->shape);
    are_whole &= is_whole;
    can_move = can_move && (is_whole || (is_partial && is_cargo(node, i)));
    can_pair &= is_partial && operand->data &&
                (operand->count == 1 || floe_shape_equal(&operand->shape, shapes));
  }
  return are_whole ? AS_THEY_ARE : can_move ? BY_MOVING : can_pair ? ONE_FOR_ONE : NOT_AT_ALL;
}

// Unknown elements become 1 for arithmetic, which divides anything.
static floe_status stand_in(floe_arena *arena, derivation how, floe_tensor **operand) {
  if (how == AS_THEY_ARE || floe_fact_is_whole(*operand)) {
    return FLOE_OK;
  }
  FLOE_TRY(copy_fact(arena, *operand, operand));
  for (int64_t i = 0; how == ONE_FOR_ONE && i < (*operand)->count; i++) {
    if (is_unknown(*operand, i)) {
      set_integer(*operand, i, 1);
    }
  }
  return FLOE_OK;
}

static floe_status evaluate(floe_facts *facts, floe_context *context, const floe_kernel *kernel,
                            derivation how, floe_tensor *const *operands, floe_tensor **results) {
  floe_tensor **in;
  floe_tensor **out;
  FLOE_TRY(FLOE_NEW(&context->scratch, in, (size_t)kernel->in_count));
  FLOE_TRY(FLOE_NEW(&context->scratch, out, (size_t)kernel->out_count));
  for (int i = 0; i < kernel->in_count; i++) {
    in[i] = operands[i];
    FLOE_TRY(stand_in(&context->scratch, how, &in[i]));
  }
  floe_context_bound(context, FLOE_MAX_FOLD_GROWTH, FLOE_MAX_FOLD_GROWTH);
  floe_status status = floe_kernel_run(kernel, context, in, 0, out);
  floe_context_unbound(context);
  for (int i = 0; i < kernel->out_count; i++) {
    status = status || !out[i] ? status : floe_fact_of_tensor(facts, out[i], &results[i]);
    floe_tensor_release(out[i]);
  }
  for (int i = 0; !status && how == ONE_FOR_ONE && i < kernel->in_count; i++) {
    for (int64_t k = 0; results[0] && results[0]->data && k < results[0]->count; k++) {
      if (is_unknown(operands[i], k % operands[i]->count)) {
        set_integer(results[0], k, FLOE_UNKNOWN_VALUE);
      }
    }
  }
  return status;
}

// Sets the results that it can tell.
static floe_status ask_op(floe_facts *facts, floe_context *context, const floe_node *node,
                          floe_tensor **operands, floe_tensor **results) {
  floe_kernel kernel;
  floe_shape *shapes;
  FLOE_TRY(FLOE_RESERVE(&context->scratch, shapes, (size_t)node->output_count));
  FLOE_TRY(floe_kernel_prepare(node, NULL, &context->scratch, &kernel));
  FLOE_TRY(floe_kernel_infer(&kernel, context, operands, shapes));
  bool are_small = true;
  for (int i = 0; i < node->output_count; i++) {
    floe_dtype dtype = node->outputs[i].dtype;
    are_small &= is_small(dtype, &shapes[i]);
    if (!floe_dtype_is_reference(dtype)) {
      FLOE_TRY(floe_fact_of_shape(facts, dtype, &shapes[i], &results[i]));
    }
  }
  if (!are_small || !floe_node_is_pure(node)) {
    return FLOE_OK;
  }
  for (int i = 0; i < node->input_count; i++) {
    if (is_small(operands[i]->dtype, &operands[i]->shape)) {
      FLOE_TRY(floe_tensor_load(operands[i]));
    }
  }
  derivation how = choose(&kernel, operands, shapes);
  return how ? evaluate(facts, context, &kernel, how, operands, results) : FLOE_OK;
}

floe_status floe_facts_derive(floe_facts *facts, floe_context *context, const floe_node *node,
                              floe_tensor **operands, floe_tensor **results) {
  const floe_op *op = floe_op_of(node);
  memset(results, 0, (size_t)node->output_count * sizeof *results);
  if (op && op->shape && node->output_count) {
    floe_arena mark = context->scratch;
    floe_status status = ask_op(facts, context, node, operands, results);
    floe_arena_rewind(&context->scratch, &mark);
    FLOE_TRY(floe_status_forgive(status));
  }
  for (int i = 0; i < node->output_count; i++) {
    floe_dtype dtype = floe_dtype_base(node->outputs[i].dtype);
    if (!results[i]) {
      FLOE_TRY(floe_fact_of_shape(facts, dtype, FLOE_ANY_SHAPE, &results[i]));
    }
  }
  return FLOE_OK;
}
