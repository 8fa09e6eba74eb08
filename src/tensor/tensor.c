#include "tensor/tensor.h"

#include <stdlib.h>

#include "base/memory.h"
#include "tensor/deferred.h"
#include "tensor/return_list.h"

_Static_assert(sizeof(floe_tensor) <= FLOE_TENSOR_HEADER, "the header must fit");

floe_status floe_tensor_measure(floe_dtype dtype, const floe_shape *shape, size_t *size) {
  int64_t element_size = (int64_t)floe_dtype_size(dtype);
  if (!element_size) {
    return floe_fail(FLOE_UNSUPPORTED, "floe has no dense tensors of type %s",
                     floe_dtype_name(dtype));
  }
  FLOE_REQUIRE(floe_shape_is_known(shape), "a tensor cannot have the shape %s",
               floe_shape_show(shape).text);
  // Dimensions of 0 do not excuse the others, so that no product of dimensions ever overflows.
  int64_t bound = element_size;
  bool is_empty = false;
  for (int axis = 0; axis < shape->rank; axis++) {
    is_empty |= shape->dims[axis] == 0;
    bound = floe_dim_multiply(bound, FLOE_MAX(shape->dims[axis], 1));
  }
  if (is_empty ? bound == INT64_MAX : bound > FLOE_MAX_TENSOR_BYTES) {
    return floe_fail(FLOE_LIMIT, "a %s tensor of shape %s is past the limit of %" PRId64 " GiB",
                     floe_dtype_name(dtype), floe_shape_show(shape).text,
                     FLOE_MAX_TENSOR_BYTES >> 30);
  }
  *size = is_empty ? 0 : (size_t)bound;
  return FLOE_OK;
}

static floe_status new_block(size_t capacity, floe_dtype dtype, const floe_shape *shape,
                             floe_tensor **tensor) {
  // Aligning a block costs more than misaligned loads do in a small one.
  size_t size = FLOE_TENSOR_HEADER + capacity;
  void *block = capacity < 1024 ? malloc(size) : floe_allocate(size);
  if (!block) {
    return floe_no_memory();
  }
  *tensor = floe_tensor_construct(block, capacity, dtype, shape, floe_shape_count(shape));
  return FLOE_OK;
}

floe_status floe_tensor_new(floe_dtype dtype, const floe_shape *shape, floe_tensor **tensor) {
  size_t size;
  FLOE_TRY(floe_tensor_measure(dtype, shape, &size));
  return new_block(FLOE_MAX(size, 1), dtype, shape, tensor);
}

floe_status floe_tensor_from(floe_dtype dtype, const floe_shape *shape, const void *data,
                             floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(copy);
  FLOE_TRY(floe_tensor_new(dtype, shape, &copy));
  floe_copy(copy->data, data, floe_tensor_size(copy));
  floe_tensor_normalize(copy);
  FLOE_TRY(floe_tensor_seal(copy));
  *tensor = floe_tensor_retain(copy);
  return FLOE_OK;
}

static void destroy_text(floe_object *text) {
  (void)text;
}

static const floe_class text_class = {"text", destroy_text};

floe_status floe_tensor_seal(floe_tensor *tensor) {
  if (tensor->dtype != FLOE_STRING || !floe_tensor_is_plain(tensor)) {
    return FLOE_OK;
  }
  size_t size = floe_tensor_stored_size(tensor) - (size_t)tensor->count;
  floe_object *text = floe_object_new(&text_class, sizeof *text + size);
  if (!text) {
    return floe_no_memory();
  }
  char *next = (char *)(text + 1);
  floe_bytes *strings = tensor->data;
  for (int64_t i = 0; i < tensor->count; i++) {
    floe_copy(next, strings[i].data, strings[i].size);
    strings[i].data = next;
    next += strings[i].size;
  }
  floe_object_release(tensor->object);
  tensor->object = text;
  return FLOE_OK;
}

floe_status floe_tensor_borrow(floe_dtype dtype, const floe_shape *shape, const void *data,
                               floe_object *owner, floe_tensor **tensor) {
  size_t size;
  FLOE_TRY(floe_tensor_measure(dtype, shape, &size));
  FLOE_TRY(new_block(0, dtype, shape, tensor));
  (*tensor)->data = size ? (void *)data : (char *)*tensor + FLOE_TENSOR_HEADER;
  (*tensor)->object = floe_object_retain(owner);
  return FLOE_OK;
}

floe_status floe_tensor_view(floe_tensor *base, int64_t offset, const floe_shape *shape,
                             floe_tensor **tensor) {
  int64_t count = floe_shape_count(shape);
  FLOE_REQUIRE(offset >= 0 && count >= 0 && count <= base->count - offset,
               "shape %s does not fit into a tensor of shape %s", floe_shape_show(shape).text,
               floe_shape_show(&base->shape).text);
  if (count == base->count && !floe_tensor_is_loaded(base)) {
    return floe_tensor_defer(base->dtype, shape, floe_tensor_deferred_source(base), tensor);
  }
  FLOE_TRY(floe_tensor_load(base));
  char *start = (char *)base->data + (size_t)offset * floe_dtype_size(base->dtype);
  FLOE_TRY(floe_tensor_borrow(base->dtype, shape, start, NULL, tensor));
  (*tensor)->base = floe_tensor_retain(base->base ? base->base : base);
  return FLOE_OK;
}

floe_status floe_tensor_handle(floe_dtype dtype, floe_object *object, floe_tensor **tensor) {
  FLOE_TRY(new_block(0, dtype, FLOE_SCALAR, tensor));
  (*tensor)->object = floe_object_retain(object);
  return FLOE_OK;
}

// Returns whether it was the last one.
static bool drop_reference(floe_tensor *tensor) {
  // Reading costs less than an atomic change, and most tensors have one reference.
  return floe_tensor_is_unique(tensor) ||
         atomic_fetch_sub_explicit(&tensor->references, 1, memory_order_acq_rel) == 1;
}

void floe_tensor_release(floe_tensor *tensor) {
  if (!tensor || !drop_reference(tensor)) {
    return;
  }
  if (tensor->object && floe_return_list_accept(tensor)) {
    return;
  }
  if (tensor->object || tensor->base || tensor->deferral) {
    floe_object_release(tensor->object);
    floe_object_release(tensor->deferral);
    floe_tensor_release(tensor->base);
  }
  free(tensor);
}

void floe_tensor_disown(void *tensor) {
  floe_tensor_release(tensor);
}

size_t floe_tensor_stored_size(const floe_tensor *tensor) {
  if (tensor->dtype != FLOE_STRING || !floe_tensor_is_loaded(tensor)) {
    return floe_tensor_size(tensor);
  }
  size_t size = (size_t)tensor->count;
  for (int64_t i = 0; i < tensor->count; i++) {
    size += ((const floe_bytes *)tensor->data)[i].size;
  }
  return size;
}

int64_t floe_tensor_integer(const floe_tensor *tensor, int64_t index) {
  switch (floe_dtype_storage(tensor->dtype)) {
#define READ(dtype, type, name)                                                                    \
  case dtype:                                                                                      \
    return (int64_t)((const type *)tensor->data)[index];
    FLOE_INTEGER_TYPES(READ)
    READ(FLOE_BOOL, bool, bool)
#undef READ
  default:
    return 0;
  }
}

bool floe_tensor_equal(const floe_tensor *a, const floe_tensor *b) {
  if (a->dtype != b->dtype || !floe_shape_equal(&a->shape, &b->shape)) {
    return false;
  }
  if (floe_dtype_size(a->dtype) == 0) {
    return a->object == b->object;
  }
  if (a->dtype != FLOE_STRING) {
    return a->data == b->data || memcmp(a->data, b->data, floe_tensor_size(a)) == 0;
  }
  bool equal = true;
  for (int64_t i = 0; equal && i < a->count; i++) {
    equal = floe_bytes_equal(((floe_bytes *)a->data)[i], ((floe_bytes *)b->data)[i]);
  }
  return equal;
}
