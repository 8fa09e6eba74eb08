// TF1's tensor arrays and stacks: resources that an op makes anew in each run.

#include "ops/state/sequence.h"

#define ARRAYS (FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK)
#define MAKES (ARRAYS | FLOE_OP_MAKES_RESOURCE)
#define READS (ARRAYS | FLOE_OP_READS)
#define WRITES (ARRAYS | FLOE_OP_WRITES)

typedef struct {
  floe_dtype dtype;
  floe_dtype elem_type;
  floe_shape element_shape;
  floe_shape element_shape_except0;
  bool dynamic_size;
  bool clear_after_read;
  bool identical_element_shapes;
} array_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(array_attrs, dtype),
                                         FLOE_FIELD(array_attrs, elem_type),
                                         FLOE_FIELD(array_attrs, element_shape),
                                         FLOE_FIELD(array_attrs, element_shape_except0),
                                         FLOE_FIELD(array_attrs, dynamic_size),
                                         FLOE_FIELD(array_attrs, clear_after_read),
                                         FLOE_FIELD(array_attrs, identical_element_shapes),
                                         {0}};

typedef struct {
  floe_sequence elements;
  pthread_mutex_t lock;
  bool grows;
  bool is_read_once;
  bool has_one_shape;
  bool is_closed;
} tensor_array;

static void destroy(floe_object *object) {
  pthread_mutex_destroy(&((tensor_array *)object)->lock);
  floe_sequence_destroy(object);
}

static const floe_class array_class = {"tensor array", destroy, floe_sequence_empty};
static const floe_class stack_class = {"stack", destroy, floe_sequence_empty};

// The `variant` of an op that works on operand 0.
typedef struct {
  const floe_class *class;
  floe_status (*run)(floe_call *call, tensor_array *array);
} method;

static floe_status create(floe_call *call, const floe_class *class, tensor_array **array,
                          int64_t *size) {
  floe_sequence *elements;
  FLOE_TRY(floe_call_require_rank(call, 0, 0));
  FLOE_TRY(floe_call_int(call, 0, size, NULL));
  FLOE_TRY(floe_sequence_create(call, class, sizeof **array, &elements));
  *array = (tensor_array *)elements;
  pthread_mutex_init(&(*array)->lock, NULL);
  return FLOE_OK;
}

// A flow is a number whose only job is to order the ops on an array.
static floe_status give_flow(floe_call *call, int result) {
  return floe_slots_zeros(call, result, FLOE_SCALAR);
}

// The second generation passes its handle as two plain strings, whose owner is the array here.
static floe_status disguise_handle(floe_call *call) {
  static const floe_bytes names[] = {{"", 0}, {"", 0}};
  FLOE_SCOPED_TENSOR(handle);
  handle = call->out[0];
  call->out[0] = NULL;
  return floe_tensor_borrow(FLOE_STRING, FLOE_SHAPE(2), names, handle->object, &call->out[0]);
}

static floe_status create_array(floe_call *call) {
  const array_attrs *attrs = call->attrs;
  tensor_array *array;
  int64_t size;
  FLOE_TRY(create(call, &array_class, &array, &size));
  array->elements.dtype = attrs->dtype;
  array->elements.element_shape = attrs->element_shape;
  array->grows = attrs->dynamic_size;
  array->is_read_once = attrs->clear_after_read;
  array->has_one_shape = attrs->identical_element_shapes;
  FLOE_TRY(floe_sequence_resize(&array->elements, size));
  if (floe_node_is(call->kernel->node, "TensorArrayV2")) {
    FLOE_TRY(disguise_handle(call));
  }
  return call->out_count > 1 ? give_flow(call, 1) : FLOE_OK;
}

static floe_status create_stack(floe_call *call) {
  tensor_array *stack;
  int64_t size;
  FLOE_TRY(create(call, &stack_class, &stack, &size));
  stack->elements.dtype = ((const array_attrs *)call->attrs)->elem_type;
  stack->elements.max_count = size;
  return FLOE_OK;
}

static floe_status call_method(floe_call *call) {
  const method *chosen = call->kernel->op->variant;
  tensor_array *array = (tensor_array *)call->in[0]->object;
  if (!array || array->elements.object.class != chosen->class) {
    FLOE_TRY(floe_call_object(call, 0, chosen->class, &array));
  }
  floe_dtype dtype = ((const array_attrs *)call->attrs)->dtype;
  if (dtype) {
    FLOE_TRY(floe_sequence_check_type(&array->elements, dtype));
  }
  pthread_mutex_lock(&array->lock);
  floe_status status = array->is_closed
                           ? floe_fail(FLOE_INVALID, "the %s is closed", chosen->class->name)
                           : chosen->run(call, array);
  pthread_mutex_unlock(&array->lock);
  return status;
}

static floe_status write_once(floe_sequence *elements, int64_t index, floe_tensor *tensor) {
  const tensor_array *array = (const tensor_array *)elements;
  if (!array->grows || index < elements->count) {
    FLOE_TRY(floe_sequence_check_index(elements, index));
    FLOE_REQUIRE(!elements->slots[index].tensor && !elements->slots[index].was_read,
                 "element %" PRId64 " was written or read already", index);
  }
  FLOE_TRY(floe_sequence_put(elements, index, tensor));
  if (array->has_one_shape) {
    elements->element_shape = tensor->shape;
  }
  return FLOE_OK;
}

static floe_status write_element(floe_call *call, tensor_array *array) {
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(write_once(&array->elements, floe_tensor_integer(call->in[1], 0), call->in[2]));
  floe_call_forward(call, 0, call->in[3]);
  return FLOE_OK;
}

// Without indices, it unpacks.
static floe_status scatter(floe_call *call, tensor_array *array) {
  int value = call->in_count - 2;
  FLOE_TRY(floe_sequence_scatter(call, &array->elements, value, value == 2 ? 1 : FLOE_UNKNOWN,
                                 write_once));
  floe_call_forward(call, 0, call->in[value + 1]);
  return FLOE_OK;
}

static floe_status split(floe_call *call, tensor_array *array) {
  FLOE_TRY(floe_sequence_split(call, &array->elements, 1, 2, write_once));
  FLOE_REQUIRE(call->in[2]->count == array->elements.count,
               "there are %" PRId64 " lengths for %" PRId64 " elements", call->in[2]->count,
               array->elements.count);
  floe_call_forward(call, 0, call->in[3]);
  return FLOE_OK;
}

static floe_status mark_read(tensor_array *array, int64_t index) {
  FLOE_TRY(floe_sequence_check_index(&array->elements, index));
  floe_sequence_slot *slot = &array->elements.slots[index];
  FLOE_REQUIRE(!slot->was_read || !array->is_read_once,
               "element %" PRId64 " was read before, and 'clear_after_read' is set", index);
  FLOE_REQUIRE(slot->tensor || floe_shape_is_known(&array->elements.element_shape),
               "element %" PRId64 " was never written, and its shape %s is not fully known", index,
               floe_shape_show(&array->elements.element_shape).text);
  slot->was_read = true;
  return FLOE_OK;
}

static floe_status read_element(floe_call *call, tensor_array *array) {
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  int64_t index = floe_tensor_integer(call->in[1], 0);
  FLOE_TRY(mark_read(array, index));
  floe_sequence_slot *slot = &array->elements.slots[index];
  if (!slot->tensor) {
    return floe_slots_zeros(call, 0, &array->elements.element_shape);
  }
  floe_call_forward(call, 0, slot->tensor);
  if (array->is_read_once) {
    floe_tensor_clear(&slot->tensor);
  }
  return FLOE_OK;
}

static floe_status gather_shape(floe_call *call) {
  int64_t count = call->in_count == 3 ? floe_shape_count(floe_call_shape(call, 1)) : FLOE_UNKNOWN;
  return floe_shape_of_rows(count, &((const array_attrs *)call->attrs)->element_shape,
                            &call->shapes[0]);
}

// Without indices, it packs.
static floe_status gather(floe_call *call, tensor_array *array) {
  floe_sequence *elements = &array->elements;
  floe_sequence_slot *slots = elements->slots;
  floe_ints indices = {NULL, elements->count};
  FLOE_TRY_IN(floe_shape_merge(&elements->element_shape,
                               &((const array_attrs *)call->attrs)->element_shape),
              "the element shape");
  if (call->in_count == 3) {
    FLOE_TRY(floe_call_require_rank(call, 1, 1));
    FLOE_TRY(floe_call_ints(call, 1, &indices));
    FLOE_TRY(floe_sequence_select(call, elements, indices, &slots));
  }
  for (int64_t i = 0; i < indices.count; i++) {
    FLOE_TRY(mark_read(array, indices.items ? indices.items[i] : i));
  }
  return floe_slots_stack(call, slots, indices.count, elements->element_shape);
}

static floe_status concat_shape(floe_call *call) {
  call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  return floe_shape_of_rows(
      FLOE_UNKNOWN, &((const array_attrs *)call->attrs)->element_shape_except0, &call->shapes[0]);
}

static floe_status concat(floe_call *call, tensor_array *array) {
  const floe_sequence *elements = &array->elements;
  floe_shape row;
  int64_t *lengths;
  FLOE_TRY(floe_shape_of_row(&elements->element_shape, &row));
  FLOE_TRY(floe_shape_merge(&row, &((const array_attrs *)call->attrs)->element_shape_except0));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), lengths, (size_t)elements->count));
  for (int64_t i = 0; i < elements->count; i++) {
    FLOE_TRY(mark_read(array, i));
    lengths[i] = elements->element_shape.dims[0];
  }
  return floe_slots_concat(call, elements->slots, elements->count, row, lengths);
}

static floe_status size(floe_call *call, tensor_array *array) {
  *(int32_t *)call->out[0]->data = (int32_t)array->elements.count;
  return FLOE_OK;
}

static floe_status close_array(floe_call *call, tensor_array *array) {
  (void)call;
  array->is_closed = true;
  return floe_sequence_resize(&array->elements, 0);
}

static floe_status push_shape(floe_call *call) {
  call->shapes[0] = *floe_call_shape(call, 1);
  return FLOE_OK;
}

static floe_status push(floe_call *call, tensor_array *stack) {
  floe_call_forward(call, 0, call->in[1]);
  return floe_sequence_push(&stack->elements, call->in[1]);
}

static floe_status pop(floe_call *call, tensor_array *stack) {
  FLOE_TRY(floe_sequence_check_type(&stack->elements, call->out_types[0]));
  return floe_sequence_pop(&stack->elements, &call->out[0]);
}

static floe_status create_shape(floe_call *call) {
  call->shapes[1].rank = 0;
  return FLOE_OK;
}

// clang-format off
#define METHOD(name, shape, traits, class, run)                                                    \
  {name, shape, call_method, traits, fields, NULL, &(const method){&class, run}}
#define GENERATIONS(name, shape, traits, run)                                                      \
  METHOD(name, shape, traits, array_class, run),                                                   \
  METHOD(name "V2", shape, traits, array_class, run),                                              \
  METHOD(name "V3", shape, traits, array_class, run)
// clang-format on

const floe_op floe_tensor_array_ops[] = {
    {"TensorArray", NULL, create_array, MAKES, fields},
    {"TensorArrayV2", NULL, create_array, MAKES, fields},
    {"TensorArrayV3", create_shape, create_array, MAKES, fields},
    GENERATIONS("TensorArrayWrite", floe_shape_scalars, WRITES, write_element),
    GENERATIONS("TensorArrayScatter", floe_shape_scalars, WRITES, scatter),
    GENERATIONS("TensorArraySplit", floe_shape_scalars, WRITES, split),
    GENERATIONS("TensorArrayRead", NULL, READS, read_element),
    GENERATIONS("TensorArrayGather", gather_shape, READS, gather),
    GENERATIONS("TensorArrayConcat", concat_shape, READS, concat),
    GENERATIONS("TensorArraySize", floe_shape_scalars, FLOE_OP_READS | FLOE_OP_ANY_RANK, size),
    GENERATIONS("TensorArrayClose", NULL, WRITES, close_array),
    METHOD("TensorArrayUnpack", floe_shape_scalars, WRITES, array_class, scatter),
    METHOD("TensorArrayPack", gather_shape, READS, array_class, gather),
    {"StackV2", NULL, create_stack, MAKES, fields},
    METHOD("StackPushV2", push_shape, WRITES, stack_class, push),
    METHOD("StackPopV2", NULL, READS | FLOE_OP_WRITES, stack_class, pop),
    METHOD("StackCloseV2", NULL, WRITES, stack_class, close_array),
    {0},
};
