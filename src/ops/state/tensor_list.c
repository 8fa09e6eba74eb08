// TF2's tensor lists and optionals. They are values: an op that changes a list works on a copy,
// unless nothing else can see the original.

#include "ops/state/sequence.h"
#include "tensor/convert.h"

#define LISTS (FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK)
#define NESTS (LISTS | FLOE_OP_ANY_TYPE)

static const floe_class list_class = {"tensor list", floe_sequence_destroy, floe_sequence_empty};
static const floe_class optional_class = {"optional", floe_sequence_destroy, floe_sequence_empty};

typedef struct {
  floe_dtype element_dtype;
  floe_shape element_shape;
  int64_t num_elements;
  bool resize_if_index_out_of_bounds;
  floe_attr_value output_shapes;
  floe_shape shape;
} list_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(list_attrs, element_dtype),
                                         FLOE_FIELD(list_attrs, element_shape),
                                         FLOE_FIELD(list_attrs, num_elements),
                                         FLOE_FIELD(list_attrs, resize_if_index_out_of_bounds),
                                         FLOE_FIELD(list_attrs, output_shapes),
                                         FLOE_FIELD(list_attrs, shape),
                                         {0}};

// An element shape is spelt as -1, or as a vector with -1 for what is not known.
static floe_status read_shape(const floe_call *call, int operand, floe_shape *shape) {
  floe_ints dims;
  int rank = floe_call_shape(call, operand)->rank;
  FLOE_TRY(floe_call_partial_ints(call, operand, &dims));
  FLOE_REQUIRE(rank <= 1 && (rank != 0 || call->is_inference || dims.items[0] == -1),
               "an element shape must be a vector or -1");
  shape->rank = rank == 1 && dims.count >= 0 ? 0 : FLOE_UNKNOWN;
  for (int64_t i = 0; rank == 1 && i < dims.count; i++) {
    bool is_unknown = !dims.items || (call->is_inference && dims.items[i] == FLOE_UNKNOWN_VALUE);
    FLOE_REQUIRE(is_unknown || dims.items[i] >= -1, "an element shape holds the dimension %" PRId64,
                 dims.items[i]);
    FLOE_TRY(floe_shape_append(shape, is_unknown ? FLOE_UNKNOWN : dims.items[i]));
  }
  return FLOE_OK;
}

static floe_status merged_shape(const floe_call *call, int operand, const floe_sequence *list,
                                floe_shape *shape) {
  FLOE_TRY(read_shape(call, operand, shape));
  FLOE_TRY_IN(floe_shape_merge(shape, &list->element_shape), "the element shape");
  return FLOE_OK;
}

static floe_status read_scalar(const floe_call *call, int operand, int64_t *value) {
  FLOE_TRY(floe_call_require_rank(call, operand, 0));
  *value = *(const int32_t *)call->in[operand]->data;
  return FLOE_OK;
}

static floe_status read_list(const floe_call *call, int operand, floe_sequence **list) {
  floe_dtype dtype = ((const list_attrs *)call->attrs)->element_dtype;
  FLOE_TRY(floe_call_object(call, operand, &list_class, list));
  return dtype ? floe_sequence_check_type(*list, dtype) : FLOE_OK;
}

static floe_status create(floe_call *call, int element_shape, floe_sequence **list) {
  FLOE_TRY(floe_sequence_create(call, &list_class, sizeof **list, list));
  (*list)->dtype = ((const list_attrs *)call->attrs)->element_dtype;
  return read_shape(call, element_shape, &(*list)->element_shape);
}

static floe_status append_all(floe_sequence *list, const floe_sequence *source) {
  int64_t start = list->count;
  FLOE_TRY(floe_sequence_resize(list, start + source->count));
  for (int64_t i = 0; i < source->count; i++) {
    floe_tensor *tensor = source->slots[i].tensor;
    list->slots[start + i].tensor = tensor ? floe_tensor_retain(tensor) : NULL;
  }
  list->depth = FLOE_MAX(list->depth, source->depth);
  return FLOE_OK;
}

// Sets result 0 to a list that equals operand 0 and may be changed.
static floe_status edit(floe_call *call, floe_sequence **list) {
  floe_sequence *source;
  FLOE_TRY(read_list(call, 0, &source));
  bool is_twice = call->in[call->in_count - 1] == call->in[0];
  if (floe_call_owns(call, 0) && !is_twice &&
      atomic_load_explicit(&source->object.references, memory_order_acquire) == 1) {
    floe_call_forward(call, 0, call->in[0]);
    *list = source;
    return FLOE_OK;
  }
  FLOE_TRY(floe_sequence_create(call, &list_class, sizeof **list, list));
  (*list)->dtype = source->dtype;
  (*list)->element_shape = source->element_shape;
  (*list)->max_count = source->max_count;
  return append_all(*list, source);
}

static floe_status empty(floe_call *call) {
  floe_sequence *list;
  FLOE_TRY(create(call, 0, &list));
  return read_scalar(call, 1, &list->max_count);
}

static floe_status reserve(floe_call *call) {
  floe_sequence *list;
  int64_t count;
  FLOE_TRY(create(call, 0, &list));
  FLOE_TRY(read_scalar(call, 1, &count));
  return floe_sequence_resize(list, count);
}

static floe_status check_rows(const floe_shape *whole, const floe_shape *expected) {
  floe_shape row;
  FLOE_TRY(floe_shape_of_row(whole, &row));
  FLOE_TRY_IN(floe_shape_merge(&row, expected), "the element shape");
  return FLOE_OK;
}

static floe_status from_tensor(floe_call *call) {
  floe_sequence *list;
  FLOE_TRY(create(call, 1, &list));
  FLOE_TRY(check_rows(floe_call_shape(call, 0), &list->element_shape));
  FLOE_TRY(floe_sequence_resize(list, floe_call_shape(call, 0)->dims[0]));
  return floe_sequence_scatter(call, list, 0, FLOE_UNKNOWN, floe_sequence_put);
}

static floe_status replace(floe_sequence *list, int64_t index, floe_tensor *tensor) {
  FLOE_TRY(floe_sequence_check_index(list, index));
  return floe_sequence_put(list, index, tensor);
}

static floe_status scatter(floe_call *call) {
  floe_sequence *list;
  int64_t count = -1;
  FLOE_TRY(create(call, 2, &list));
  FLOE_TRY(check_rows(floe_call_shape(call, 0), &list->element_shape));
  if (call->in_count > 3) {
    FLOE_TRY(read_scalar(call, 3, &count));
  }
  if (count != -1) {
    FLOE_TRY(floe_sequence_resize(list, count));
  }
  return floe_sequence_scatter(call, list, 0, 1, count == -1 ? floe_sequence_put : replace);
}

static floe_status scatter_into(floe_call *call) {
  floe_sequence *list;
  FLOE_TRY(edit(call, &list));
  return floe_sequence_scatter(call, list, 1, 2, floe_sequence_put);
}

static floe_status split(floe_call *call) {
  floe_sequence *list;
  floe_shape row;
  FLOE_TRY(create(call, 1, &list));
  FLOE_TRY(floe_shape_of_row(&list->element_shape, &row));
  FLOE_TRY(check_rows(floe_call_shape(call, 0), &row));
  return floe_sequence_split(call, list, 0, 2, floe_sequence_put);
}

static floe_status set_item(floe_call *call) {
  floe_sequence *list;
  int64_t index;
  FLOE_TRY(read_scalar(call, 1, &index));
  FLOE_TRY(edit(call, &list));
  bool grows = ((const list_attrs *)call->attrs)->resize_if_index_out_of_bounds;
  return (grows ? floe_sequence_put : replace)(list, index, call->in[2]);
}

static floe_status push_back(floe_call *call) {
  floe_sequence *list;
  FLOE_TRY(edit(call, &list));
  return floe_sequence_push(list, call->in[1]);
}

static floe_status resize(floe_call *call) {
  floe_sequence *list;
  int64_t count;
  FLOE_TRY(read_scalar(call, 1, &count));
  FLOE_TRY(edit(call, &list));
  return floe_sequence_resize(list, count);
}

static floe_status concat_lists(floe_call *call) {
  floe_sequence *list;
  floe_sequence *tail;
  FLOE_TRY(read_list(call, 1, &tail));
  FLOE_TRY(edit(call, &list));
  FLOE_REQUIRE(floe_shape_equal(&list->element_shape, &tail->element_shape),
               "the lists hold elements of shapes %s and %s",
               floe_shape_show(&list->element_shape).text,
               floe_shape_show(&tail->element_shape).text);
  return append_all(list, tail);
}

// The last result is an element, whose shape the last operand spells.
static floe_status item_shape(floe_call *call) {
  if (!call->is_inference) {
    return FLOE_OK;
  }
  call->shapes[0].rank = 0;
  return read_shape(call, call->in_count - 1, &call->shapes[call->out_count - 1]);
}

static floe_status pop_back(floe_call *call) {
  floe_sequence *list;
  floe_shape shape;
  FLOE_TRY(edit(call, &list));
  FLOE_TRY(floe_sequence_pop(list, &call->out[1]));
  if (call->out[1]) {
    return FLOE_OK;
  }
  FLOE_TRY(merged_shape(call, 1, list, &shape));
  return floe_slots_zeros(call, 1, &shape);
}

static floe_status get_item(floe_call *call) {
  floe_sequence *list;
  floe_shape shape;
  int64_t index;
  FLOE_TRY(read_list(call, 0, &list));
  FLOE_TRY(read_scalar(call, 1, &index));
  FLOE_TRY(floe_sequence_check_index(list, index));
  if (list->slots[index].tensor) {
    floe_call_forward(call, 0, list->slots[index].tensor);
    return FLOE_OK;
  }
  FLOE_TRY(merged_shape(call, 2, list, &shape));
  int64_t witnesses = floe_shape_is_known(&shape) ? 0 : list->count;
  FLOE_TRY(floe_slots_settle_shape(list->slots, witnesses, &shape));
  return floe_slots_zeros(call, 0, &shape);
}

static floe_status stack_shape(floe_call *call) {
  if (!call->is_inference) {
    return FLOE_OK;
  }
  floe_shape element;
  int64_t count = call->in_count == 3 ? floe_shape_count(floe_call_shape(call, 1))
                                      : ((const list_attrs *)call->attrs)->num_elements;
  FLOE_TRY(read_shape(call, call->in_count - 1, &element));
  return floe_shape_of_rows(FLOE_MAX(count, FLOE_UNKNOWN), &element, &call->shapes[0]);
}

static floe_status stack(floe_call *call) {
  floe_sequence *list;
  floe_shape shape;
  int64_t expected = ((const list_attrs *)call->attrs)->num_elements;
  FLOE_TRY(read_list(call, 0, &list));
  FLOE_REQUIRE(expected == -1 || expected == list->count,
               "the list has %" PRId64 " elements, not %" PRId64, list->count, expected);
  FLOE_TRY(merged_shape(call, 1, list, &shape));
  return floe_slots_stack(call, list->slots, list->count, shape);
}

static floe_status gather(floe_call *call) {
  floe_sequence *list;
  floe_sequence_slot *slots;
  floe_shape shape;
  floe_ints indices;
  FLOE_TRY(read_list(call, 0, &list));
  FLOE_TRY(floe_call_ints(call, 1, &indices));
  FLOE_TRY(merged_shape(call, 2, list, &shape));
  FLOE_TRY(floe_sequence_select(call, list, indices, &slots));
  return floe_slots_stack(call, slots, indices.count, shape);
}

static floe_status concat_shape(floe_call *call) {
  floe_shape *shape = &call->shapes[0];
  *shape = ((const list_attrs *)call->attrs)->element_shape;
  if (call->in_count > 1) {
    FLOE_TRY(read_shape(call, 1, shape));
  }
  shape->dims[0] = FLOE_UNKNOWN;
  call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  return FLOE_OK;
}

// The length that all elements that are set have, if there is one.
static int64_t shared_length(const floe_sequence *list) {
  int64_t length = FLOE_UNKNOWN;
  for (int64_t i = 0; i < list->count; i++) {
    const floe_tensor *tensor = list->slots[i].tensor;
    if (tensor && tensor->shape.rank > 0) {
      if (!floe_dim_compatible(length, tensor->shape.dims[0])) {
        return FLOE_UNKNOWN;
      }
      length = tensor->shape.dims[0];
    }
  }
  return length;
}

static floe_status concat(floe_call *call) {
  floe_sequence *list;
  floe_shape shape = call->shapes[0];
  floe_shape row;
  floe_ints given = {0};
  int64_t *lengths;
  FLOE_TRY(read_list(call, 0, &list));
  if (call->in_count > 1) {
    FLOE_TRY(merged_shape(call, 1, list, &shape));
    FLOE_TRY(floe_call_ints(call, 2, &given));
  }
  FLOE_TRY(floe_shape_of_row(&shape, &row));
  int64_t length = shape.rank > 0 && shape.dims[0] >= 0 ? shape.dims[0] : shared_length(list);
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), lengths, (size_t)list->count));
  for (int64_t i = 0; i < list->count; i++) {
    const floe_tensor *tensor = list->slots[i].tensor;
    FLOE_REQUIRE(!tensor || floe_shape_compatible(&shape, &tensor->shape),
                 "element %" PRId64 " has shape %s, not %s", i,
                 floe_shape_show(&tensor->shape).text, floe_shape_show(&shape).text);
    lengths[i] = length < 0 && i < given.count ? given.items[i] : length;
  }
  return floe_slots_concat(call, list->slots, list->count, row, lengths);
}

static floe_status length(floe_call *call) {
  floe_sequence *list;
  FLOE_TRY(read_list(call, 0, &list));
  *(int32_t *)call->out[0]->data = (int32_t)list->count;
  return FLOE_OK;
}

static floe_status element_shape(floe_call *call) {
  floe_sequence *list;
  FLOE_TRY(read_list(call, 0, &list));
  const floe_shape *shape = &list->element_shape;
  FLOE_TRY(floe_call_allocate(call, 0, shape->rank < 0 ? FLOE_SCALAR : FLOE_SHAPE(shape->rank)));
  floe_convert(call->out_types[0], call->out[0]->data, FLOE_INT64,
               shape->rank < 0 ? &(int64_t){-1} : shape->dims, call->out[0]->count);
  return FLOE_OK;
}

// An optional without a value is an empty one.
static floe_status make_optional(floe_call *call) {
  floe_sequence *optional;
  FLOE_TRY(floe_sequence_create(call, &optional_class, sizeof *optional, &optional));
  for (int i = 0; i < call->in_count; i++) {
    optional->dtype = call->in[i]->dtype;
    FLOE_TRY(floe_sequence_push(optional, call->in[i]));
  }
  return FLOE_OK;
}

static floe_status has_value(floe_call *call) {
  floe_sequence *optional;
  FLOE_TRY(floe_call_object(call, 0, &optional_class, &optional));
  *(bool *)call->out[0]->data = optional->count > 0;
  return FLOE_OK;
}

static floe_status value_shapes(floe_call *call) {
  const floe_attr_value *shapes = &((const list_attrs *)call->attrs)->output_shapes;
  FLOE_REQUIRE(shapes->list.count == (size_t)call->out_count, "there are %zu shapes for %d types",
               shapes->list.count, call->out_count);
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = floe_attr_as_shape(&shapes->list.items[i]);
  }
  return FLOE_OK;
}

static floe_status get_value(floe_call *call) {
  floe_sequence *optional;
  FLOE_TRY(floe_call_object(call, 0, &optional_class, &optional));
  FLOE_REQUIRE(optional->count == call->out_count, "the optional holds %" PRId64 " tensors, not %d",
               optional->count, call->out_count);
  for (int i = 0; i < call->out_count; i++) {
    floe_tensor *tensor = optional->slots[i].tensor;
    FLOE_REQUIRE(tensor->dtype == call->out_types[i] &&
                     floe_shape_compatible(&tensor->shape, &call->shapes[i]),
                 "tensor %d of the optional is %s%s, not %s%s", i, floe_dtype_name(tensor->dtype),
                 floe_shape_show(&tensor->shape).text, floe_dtype_name(call->out_types[i]),
                 floe_shape_show(&call->shapes[i]).text);
    floe_call_forward(call, i, tensor);
  }
  return FLOE_OK;
}

static floe_status fake_shape(floe_call *call) {
  floe_shape *shape = &call->shapes[0];
  *shape = ((const list_attrs *)call->attrs)->shape;
  shape->rank = FLOE_MAX(shape->rank, 0);
  for (int axis = 0; axis < shape->rank; axis++) {
    shape->dims[axis] = FLOE_MAX(shape->dims[axis], 0);
  }
  return FLOE_OK;
}

// Stands for a result that only another branch computes, and that nothing reads.
static floe_status fake(floe_call *call) {
  return floe_dtype_is(call->out_types[0], FLOE_KIND_HANDLE)
             ? make_optional(call)
             : floe_slots_zeros(call, 0, &call->shapes[0]);
}

const floe_op floe_tensor_list_ops[] = {
    {"EmptyTensorList", floe_shape_scalars, empty, NESTS, fields},
    {"TensorListReserve", floe_shape_scalars, reserve, NESTS, fields},
    {"TensorListFromTensor", floe_shape_scalars, from_tensor, NESTS, fields},
    {"TensorListScatter", floe_shape_scalars, scatter, NESTS, fields},
    {"TensorListScatterV2", floe_shape_scalars, scatter, NESTS, fields},
    {"TensorListScatterIntoExistingList", floe_shape_scalars, scatter_into, NESTS, fields},
    {"TensorListSplit", floe_shape_scalars, split, LISTS, fields},
    {"TensorListSetItem", floe_shape_scalars, set_item, NESTS, fields},
    {"TensorListPushBack", floe_shape_scalars, push_back, NESTS, fields},
    {"TensorListResize", floe_shape_scalars, resize, LISTS, fields},
    {"TensorListConcatLists", floe_shape_scalars, concat_lists, LISTS, fields},
    {"TensorListPopBack", item_shape, pop_back, NESTS, fields},
    {"TensorListGetItem", item_shape, get_item, NESTS, fields},
    {"TensorListStack", stack_shape, stack, NESTS, fields},
    {"TensorListGather", stack_shape, gather, NESTS, fields},
    {"TensorListConcat", concat_shape, concat, LISTS, fields},
    {"TensorListConcatV2", concat_shape, concat, LISTS, fields},
    {"TensorListLength", floe_shape_scalars, length, FLOE_OP_ANY_RANK, fields},
    {"TensorListElementShape", NULL, element_shape, 0, fields},
    {"OptionalFromValue", floe_shape_scalars, make_optional, NESTS},
    {"OptionalNone", floe_shape_scalars, make_optional, LISTS},
    {"OptionalHasValue", floe_shape_scalars, has_value, FLOE_OP_ANY_RANK},
    {"OptionalGetValue", value_shapes, get_value, NESTS, fields},
    {"FakeParam", fake_shape, fake, NESTS, fields},
    {0},
};
