#include "ops/state/sequence.h"

#include <stdlib.h>

#include "base/memory.h"
#include "ops/state/variants.h"

static void release_from(floe_sequence *sequence, int64_t count) {
  while (sequence->count > count) {
    floe_tensor_release(sequence->slots[--sequence->count].tensor);
  }
}

void floe_sequence_destroy(floe_object *object) {
  floe_sequence *sequence = (floe_sequence *)object;
  release_from(sequence, 0);
  free(sequence->slots);
}

void floe_sequence_empty(floe_object *object, floe_pool *pool) {
  floe_sequence *sequence = (floe_sequence *)object;
  while (sequence->count) {
    floe_pool_release(pool, sequence->slots[--sequence->count].tensor);
  }
}

floe_status floe_sequence_create(floe_call *call, const floe_class *class, size_t size,
                                 floe_sequence **sequence) {
  floe_dtype dtype = call->out_types[0] == FLOE_VARIANT ? FLOE_VARIANT : FLOE_RESOURCE;
  FLOE_TRY(floe_pool_handle(&call->context->pool, dtype, class, size, &call->out[0]));
  *sequence = (floe_sequence *)call->out[0]->object;
  memset(*sequence + 1, 0, size - sizeof **sequence);
  (*sequence)->dtype = FLOE_NO_TYPE;
  (*sequence)->element_shape.rank = FLOE_UNKNOWN;
  (*sequence)->max_count = -1;
  (*sequence)->depth = 0;
  return FLOE_OK;
}

floe_status floe_sequence_resize(floe_sequence *sequence, int64_t count) {
  const char *name = sequence->object.class->name;
  FLOE_REQUIRE(count >= 0, "a %s cannot have %" PRId64 " elements", name, count);
  if (count > FLOE_MAX_LIST_LENGTH) {
    return floe_fail(FLOE_LIMIT, "a %s of %" PRId64 " elements is past the limit of %d", name,
                     count, FLOE_MAX_LIST_LENGTH);
  }
  if (count > sequence->capacity) {
    int64_t capacity = FLOE_MAX(count, 2 * sequence->capacity);
    size_t size = (size_t)capacity * sizeof *sequence->slots;
    floe_sequence_slot *slots = floe_memory_suffices(size) ? realloc(sequence->slots, size) : NULL;
    if (!slots) {
      return floe_no_memory();
    }
    sequence->slots = slots;
    sequence->capacity = capacity;
  }
  release_from(sequence, count);
  for (int64_t i = sequence->count; i < count; i++) {
    sequence->slots[i] = (floe_sequence_slot){0};
  }
  sequence->count = count;
  return FLOE_OK;
}

floe_status floe_sequence_check_index(const floe_sequence *sequence, int64_t index) {
  FLOE_REQUIRE(index >= 0 && index < sequence->count,
               "index %" PRId64 " is outside a %s of %" PRId64 " elements", index,
               sequence->object.class->name, sequence->count);
  return FLOE_OK;
}

floe_status floe_sequence_check_type(const floe_sequence *sequence, floe_dtype dtype) {
  FLOE_REQUIRE(dtype == sequence->dtype, "the %s holds %s, not %s", sequence->object.class->name,
               floe_dtype_name(sequence->dtype), floe_dtype_name(dtype));
  return FLOE_OK;
}

// Destroying a sequence recurses into those that it holds. A resource could come to hold the
// sequence in turn, and neither would ever be freed.
static floe_status note_nesting(floe_sequence *sequence, const floe_tensor *tensor) {
  if (tensor->dtype == FLOE_RESOURCE) {
    return floe_fail_type(FLOE_RESOURCE);
  }
  if (tensor->dtype == FLOE_VARIANT && tensor->object->class->destroy == floe_sequence_destroy) {
    int depth = ((const floe_sequence *)tensor->object)->depth + 1;
    if (depth > FLOE_MAX_NESTING) {
      return floe_fail(FLOE_LIMIT, "lists are nested more than %d deep", FLOE_MAX_NESTING);
    }
    sequence->depth = FLOE_MAX(sequence->depth, depth);
  }
  return FLOE_OK;
}

floe_status floe_sequence_put(floe_sequence *sequence, int64_t index, floe_tensor *tensor) {
  FLOE_TRY(floe_sequence_check_type(sequence, tensor->dtype));
  FLOE_REQUIRE(floe_shape_compatible(&sequence->element_shape, &tensor->shape),
               "the %s holds elements of shape %s, not %s", sequence->object.class->name,
               floe_shape_show(&sequence->element_shape).text,
               floe_shape_show(&tensor->shape).text);
  FLOE_TRY(note_nesting(sequence, tensor));
  if (index >= sequence->count) {
    FLOE_TRY(floe_sequence_resize(sequence, index + 1));
  }
  FLOE_TRY(floe_sequence_check_index(sequence, index));
  floe_tensor *old = sequence->slots[index].tensor;
  sequence->slots[index].tensor = floe_tensor_retain(tensor);
  floe_tensor_release(old);
  return FLOE_OK;
}

floe_status floe_sequence_push(floe_sequence *sequence, floe_tensor *tensor) {
  FLOE_REQUIRE(sequence->max_count < 0 || sequence->count < sequence->max_count,
               "the %s is full, with %" PRId64 " elements", sequence->object.class->name,
               sequence->count);
  return floe_sequence_put(sequence, sequence->count, tensor);
}

floe_status floe_sequence_pop(floe_sequence *sequence, floe_tensor **tensor) {
  FLOE_REQUIRE(sequence->count > 0, "the %s is empty", sequence->object.class->name);
  *tensor = sequence->slots[--sequence->count].tensor;
  return FLOE_OK;
}

floe_status floe_shape_of_row(const floe_shape *shape, floe_shape *row) {
  FLOE_REQUIRE(shape->rank != 0, "a scalar has no rows: at least a vector is needed");
  floe_shape_copy(row, shape);
  if (row->rank > 0) {
    floe_shape_remove(row, 0);
  }
  return FLOE_OK;
}

floe_status floe_shape_of_rows(int64_t count, const floe_shape *row, floe_shape *shape) {
  *shape = *row;
  return row->rank < 0 ? FLOE_OK : floe_shape_insert(shape, 0, count);
}

static floe_status write_view(floe_call *call, floe_sequence *sequence, int64_t index,
                              floe_tensor *whole, int64_t offset, const floe_shape *shape,
                              floe_sequence_writer *write) {
  FLOE_SCOPED_TENSOR(view);
  floe_sequence_slot single;
  if (whole->dtype == FLOE_VARIANT) {
    FLOE_TRY(floe_variants_pack(floe_variants_of(whole, &single) + offset, shape, &view));
  } else {
    FLOE_TRY(floe_pool_view(&call->context->pool, whole, offset, shape, &view));
  }
  return write(sequence, index, view);
}

floe_status floe_sequence_scatter(floe_call *call, floe_sequence *sequence, int value, int indices,
                                  floe_sequence_writer *write) {
  floe_tensor *whole = call->in[value];
  floe_shape row;
  FLOE_TRY(floe_sequence_check_type(sequence, whole->dtype));
  FLOE_TRY(floe_shape_of_row(&whole->shape, &row));
  floe_ints places = {NULL, whole->shape.dims[0]};
  if (indices >= 0) {
    FLOE_TRY(floe_call_require_rank(call, indices, 1));
    FLOE_TRY(floe_call_ints(call, indices, &places));
    FLOE_REQUIRE(places.count == whole->shape.dims[0],
                 "there are %" PRId64 " indices for %" PRId64 " rows", places.count,
                 whole->shape.dims[0]);
  }
  int64_t stride = floe_shape_count(&row);
  for (int64_t i = 0; i < places.count; i++) {
    int64_t index = places.items ? places.items[i] : i;
    FLOE_TRY(write_view(call, sequence, index, whole, i * stride, &row, write));
  }
  return FLOE_OK;
}

floe_status floe_sequence_split(floe_call *call, floe_sequence *sequence, int value, int lengths,
                                floe_sequence_writer *write) {
  floe_tensor *whole = call->in[value];
  floe_shape row;
  floe_ints rows;
  FLOE_TRY(floe_shape_of_row(&whole->shape, &row));
  FLOE_TRY(floe_call_require_rank(call, lengths, 1));
  FLOE_TRY(floe_call_ints(call, lengths, &rows));
  int64_t total = 0;
  for (int64_t i = 0; i < rows.count; i++) {
    FLOE_REQUIRE(rows.items[i] >= 0, "length %" PRId64 " is negative", rows.items[i]);
    total = floe_dim_add(total, rows.items[i]);
  }
  FLOE_REQUIRE(total == whole->shape.dims[0],
               "the lengths add up to %" PRId64 ", and there are %" PRId64 " rows", total,
               whole->shape.dims[0]);
  floe_shape part = whole->shape;
  for (int64_t i = 0, offset = 0; i < rows.count; i++) {
    part.dims[0] = rows.items[i];
    FLOE_TRY(write_view(call, sequence, i, whole, offset, &part, write));
    offset += floe_shape_count(&part);
  }
  return FLOE_OK;
}

floe_status floe_sequence_select(floe_call *call, const floe_sequence *sequence, floe_ints indices,
                                 floe_sequence_slot **slots) {
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), *slots, (size_t)indices.count));
  for (int64_t i = 0; i < indices.count; i++) {
    FLOE_TRY(floe_sequence_check_index(sequence, indices.items[i]));
    (*slots)[i] = sequence->slots[indices.items[i]];
  }
  return FLOE_OK;
}

static floe_status require_known(const floe_shape *shape) {
  FLOE_REQUIRE(floe_shape_is_known(shape),
               "no element that is set tells the rest of the element shape %s",
               floe_shape_show(shape).text);
  return FLOE_OK;
}

floe_status floe_slots_settle_shape(const floe_sequence_slot *slots, int64_t count,
                                    floe_shape *shape) {
  for (int64_t i = 0; i < count; i++) {
    if (slots[i].tensor && !floe_shape_equal(shape, &slots[i].tensor->shape)) {
      FLOE_TRY_IN(floe_shape_merge(shape, &slots[i].tensor->shape), "element %" PRId64, i);
    }
  }
  return require_known(shape);
}

// Fills `count` elements of a fresh tensor from `offset` on, with zeros for a NULL source.
static void fill_part(floe_tensor *target, int64_t offset, int64_t count,
                      const floe_tensor *source) {
  size_t size = floe_dtype_size(target->dtype);
  char *start = (char *)target->data + (size_t)offset * size;
  if (source) {
    floe_copy(start, source->data, (size_t)count * size);
  } else if (target->dtype != FLOE_STRING) {
    memset(start, 0, (size_t)count * size);
  }
}

floe_status floe_slots_zeros(floe_call *call, int result, const floe_shape *shape) {
  FLOE_TRY(require_known(shape));
  FLOE_TRY(floe_call_allocate(call, result, shape));
  fill_part(call->out[result], 0, call->out[result]->count, NULL);
  return FLOE_OK;
}

static floe_status stack_variants(floe_call *call, const floe_sequence_slot *slots, int64_t count,
                                  const floe_shape *shape) {
  FLOE_VECTOR(floe_sequence_slot) elements = {0};
  FLOE_REQUIRE(floe_shape_count(shape) <= FLOE_MAX_LIST_LENGTH, "there are too many variants");
  for (int64_t i = 0; i < count; i++) {
    floe_sequence_slot single;
    FLOE_REQUIRE(slots[i].tensor, "element %" PRId64 " is not set", i);
    const floe_sequence_slot *own = floe_variants_of(slots[i].tensor, &single);
    for (int64_t k = 0; k < slots[i].tensor->count; k++) {
      FLOE_TRY(FLOE_PUSH(floe_call_scratch(call), &elements, own[k]));
    }
  }
  return floe_variants_pack(elements.items, shape, &call->out[0]);
}

floe_status floe_slots_stack(floe_call *call, const floe_sequence_slot *slots, int64_t count,
                             floe_shape element_shape) {
  floe_shape shape;
  FLOE_TRY(floe_slots_settle_shape(slots, count, &element_shape));
  FLOE_TRY(floe_shape_of_rows(count, &element_shape, &shape));
  if (call->out_types[0] == FLOE_VARIANT) {
    return stack_variants(call, slots, count, &shape);
  }
  FLOE_TRY(floe_call_allocate(call, 0, &shape));
  int64_t stride = floe_shape_count(&element_shape);
  for (int64_t i = 0; i < count; i++) {
    fill_part(call->out[0], i * stride, stride, slots[i].tensor);
  }
  return floe_tensor_seal(call->out[0]);
}

floe_status floe_slots_concat(floe_call *call, const floe_sequence_slot *slots, int64_t count,
                              floe_shape row_shape, const int64_t *unset_lengths) {
  FLOE_TRY(floe_call_allocate(call, 1, FLOE_SHAPE(count)));
  int64_t *lengths = call->out[1]->data;
  int64_t total = 0;
  floe_shape shape;
  for (int64_t i = 0; i < count; i++) {
    if (slots[i].tensor) {
      FLOE_TRY(floe_shape_of_row(&slots[i].tensor->shape, &shape));
      FLOE_TRY_IN(floe_shape_merge(&row_shape, &shape), "the rows of element %" PRId64, i);
    }
    lengths[i] = slots[i].tensor ? slots[i].tensor->shape.dims[0] : unset_lengths[i];
    FLOE_REQUIRE(lengths[i] >= 0, "element %" PRId64 " is not set, and has no known length", i);
    total = floe_dim_add(total, lengths[i]);
  }
  FLOE_TRY(require_known(&row_shape));
  FLOE_TRY(floe_shape_of_rows(total, &row_shape, &shape));
  FLOE_TRY(floe_call_allocate(call, 0, &shape));
  int64_t stride = floe_shape_count(&row_shape);
  for (int64_t i = 0, row = 0; i < count; row += lengths[i++]) {
    fill_part(call->out[0], row * stride, lengths[i] * stride, slots[i].tensor);
  }
  return floe_tensor_seal(call->out[0]);
}
