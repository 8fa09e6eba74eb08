#include "ops/state/variants.h"

#include "ops/array/scatter.h"
#include "tensor/convert.h"

static const floe_class array_class = {"tensor of variants", floe_sequence_destroy};

floe_status floe_variant_new(const floe_class *class, floe_sequence **sequence,
                             floe_tensor **handle) {
  *sequence = floe_object_new(class, sizeof **sequence);
  if (!*sequence) {
    return floe_no_memory();
  }
  (*sequence)->max_count = -1;
  (*sequence)->element_shape.rank = FLOE_UNKNOWN;
  floe_status status = floe_tensor_handle(FLOE_VARIANT, &(*sequence)->object, handle);
  floe_object_release(*sequence);
  return status;
}

floe_status floe_tuple_add(floe_sequence *tuple, floe_tensor *tensor) {
  tuple->dtype = tensor->dtype;
  return floe_sequence_push(tuple, tensor);
}

floe_status floe_variants_pack(const floe_sequence_slot *elements, const floe_shape *shape,
                               floe_tensor **tensor) {
  int64_t count = floe_shape_count(shape);
  for (int64_t i = 0; i < count; i++) {
    FLOE_REQUIRE(elements[i].tensor, "variant %" PRId64 " is not set", i);
  }
  if (shape->rank == 0) {
    *tensor = floe_tensor_retain(elements[0].tensor);
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(handle);
  floe_sequence *array;
  FLOE_TRY(floe_variant_new(&array_class, &array, &handle));
  for (int64_t i = 0; i < count; i++) {
    FLOE_TRY(floe_tuple_add(array, elements[i].tensor));
  }
  handle->shape = *shape;
  handle->count = count;
  *tensor = floe_tensor_retain(handle);
  return FLOE_OK;
}

const floe_sequence_slot *floe_variants_of(floe_tensor *tensor, floe_sequence_slot *single) {
  *single = (floe_sequence_slot){tensor};
  return tensor->shape.rank ? ((const floe_sequence *)tensor->object)->slots : single;
}

static floe_status as_sequence(const floe_tensor *tensor, const floe_sequence **sequence) {
  FLOE_REQUIRE(tensor->dtype == FLOE_VARIANT && tensor->object &&
                   tensor->object->class->destroy == floe_sequence_destroy,
               "there is no arithmetic on this %s", floe_dtype_name(tensor->dtype));
  *sequence = (const floe_sequence *)tensor->object;
  return FLOE_OK;
}

// `a + b`, or zeros like `a` where `b` is NULL.
static floe_status combine_numbers(floe_tensor *a, floe_tensor *b, floe_tensor **result) {
  if (!floe_dtype_converts(a->dtype)) {
    return floe_fail_type(a->dtype);
  }
  FLOE_TRY(floe_tensor_load(a));
  FLOE_TRY(floe_tensor_from(a->dtype, &a->shape, a->data, result));
  if (!b) {
    memset((*result)->data, 0, floe_tensor_size(a));
    return FLOE_OK;
  }
  FLOE_TRY(floe_tensor_load(b));
  return floe_combine(FLOE_COMBINE_ADD, a->dtype, (*result)->data, b->data, a->count);
}

// As combine_numbers, for any tensors. The caller releases `result` even on failure.
// NOLINTNEXTLINE(misc-no-recursion): sequences nest no deeper than FLOE_MAX_NESTING.
static floe_status combine(floe_tensor *a, floe_tensor *b, floe_tensor **result) {
  FLOE_REQUIRE(!b || (a->dtype == b->dtype && floe_shape_equal(&a->shape, &b->shape)),
               "a %s%s and a %s%s cannot be added", floe_dtype_name(a->dtype),
               floe_shape_show(&a->shape).text, floe_dtype_name(b->dtype),
               floe_shape_show(&b->shape).text);
  if (!floe_dtype_is(a->dtype, FLOE_KIND_HANDLE)) {
    return combine_numbers(a, b, result);
  }
  const floe_sequence *left;
  const floe_sequence *right;
  floe_sequence *made;
  FLOE_TRY(as_sequence(a, &left));
  FLOE_TRY(as_sequence(b ? b : a, &right));
  FLOE_REQUIRE(left->object.class == right->object.class && left->count == right->count &&
                   left->dtype == right->dtype,
               "a %s and a %s of another type or length cannot be added", left->object.class->name,
               right->object.class->name);
  FLOE_TRY(floe_variant_new(left->object.class, &made, result));
  made->dtype = left->dtype;
  made->depth = FLOE_MAX(left->depth, right->depth);
  made->element_shape = left->element_shape;
  FLOE_TRY(floe_shape_merge(&made->element_shape, &right->element_shape));
  FLOE_TRY(floe_sequence_resize(made, left->count));
  (*result)->shape = a->shape;
  (*result)->count = a->count;
  for (int64_t i = 0; i < left->count; i++) {
    floe_tensor *x = left->slots[i].tensor;
    floe_tensor *y = right->slots[i].tensor;
    if (x && y) {
      FLOE_TRY(combine(x, b ? y : NULL, &made->slots[i].tensor));
    } else if (x || y) {
      made->slots[i].tensor = floe_tensor_retain(x ? x : y);
    }
  }
  return FLOE_OK;
}

floe_status floe_variant_zeros(floe_call *call) {
  return combine(call->in[0], NULL, &call->out[0]);
}

floe_status floe_variant_sum(floe_call *call) {
  floe_call_forward(call, 0, call->in[0]);
  for (int i = 1; i < call->in_count; i++) {
    FLOE_SCOPED_TENSOR(so_far);
    so_far = call->out[0];
    call->out[0] = NULL;
    FLOE_TRY(combine(so_far, call->in[i], &call->out[0]));
  }
  return FLOE_OK;
}
