#include "ops/call.h"

#include <assert.h>

#include "tensor/convert.h"

static const char *operand_name(const floe_call *call, int operand) {
  const floe_node *node = call->kernel->node;
  const floe_op_def *def = node->opcode->def;
  for (size_t i = 0; def && i < def->inputs.count; i++) {
    int count;
    floe_status_free(floe_arg_count(def, &def->inputs.items[i], node->attrs, &count));
    if ((operand -= count) < 0) {
      return def->inputs.items[i].name;
    }
  }
  return "input";
}

floe_status floe_call_require_rank(const floe_call *call, int operand, int rank) {
  const floe_shape *shape = floe_call_shape(call, operand);
  FLOE_REQUIRE(shape->rank == rank || shape->rank < 0, "'%s' must have rank %d, not shape %s",
               operand_name(call, operand), rank, floe_shape_show(shape).text);
  return FLOE_OK;
}

static floe_status partial_value(const floe_call *call, int operand, const floe_tensor **value) {
  floe_tensor *tensor = call->in[operand];
  // A few bytes of a file can stand for gigabytes, which no shape is worth expanding.
  bool is_skipped = call->is_inference && !floe_tensor_is_loaded(tensor) &&
                    floe_tensor_repeated(tensor) && floe_tensor_size(tensor) > FLOE_MAX_FOLD_GROWTH;
  if (!is_skipped) {
    FLOE_TRY(floe_tensor_load(tensor));
  }
  *value = !is_skipped && tensor->data ? tensor : NULL;
  return FLOE_OK;
}

static bool has_unknown_elements(const floe_call *call, const floe_tensor *tensor) {
  bool may_have =
      call->is_inference && (tensor->dtype == FLOE_INT32 || tensor->dtype == FLOE_INT64);
  for (int64_t i = 0; may_have && i < tensor->count; i++) {
    if (floe_tensor_integer(tensor, i) == FLOE_UNKNOWN_VALUE) {
      return true;
    }
  }
  return false;
}

floe_status floe_call_value(const floe_call *call, int operand, const floe_tensor **value) {
  FLOE_TRY(partial_value(call, operand, value));
  if (*value && has_unknown_elements(call, *value)) {
    *value = NULL;
  }
  return FLOE_OK;
}

floe_status floe_call_partial_ints(const floe_call *call, int operand, floe_ints *ints) {
  const floe_tensor *value;
  floe_dtype dtype = call->in[operand]->dtype;
  FLOE_REQUIRE(floe_dtype_is(dtype, FLOE_KIND_INTEGER), "'%s' must hold integers, not %s",
               operand_name(call, operand), floe_dtype_name(dtype));
  FLOE_TRY(partial_value(call, operand, &value));
  *ints = (floe_ints){value ? value->data : NULL, floe_shape_count(floe_call_shape(call, operand))};
  if (value && dtype != FLOE_INT64) {
    int64_t *items;
    FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), items, (size_t)value->count));
    for (int64_t i = 0; dtype == FLOE_INT32 && i < value->count; i++) {
      items[i] = ((const int32_t *)value->data)[i];
    }
    if (dtype != FLOE_INT32) {
      floe_convert(FLOE_INT64, items, dtype, value->data, value->count);
    }
    ints->items = items;
  }
  return FLOE_OK;
}

floe_status floe_call_ints(const floe_call *call, int operand, floe_ints *ints) {
  FLOE_TRY(floe_call_partial_ints(call, operand, ints));
  if (ints->items && has_unknown_elements(call, call->in[operand])) {
    ints->items = NULL;
  }
  return FLOE_OK;
}

floe_status floe_call_int(const floe_call *call, int operand, int64_t *value, bool *known) {
  const floe_tensor *tensor = call->in[operand];
  if (!call->is_inference && tensor->dtype == FLOE_INT32 && tensor->count == 1 &&
      floe_tensor_is_loaded(tensor)) {
    *value = *(const int32_t *)tensor->data;
    *(known ? known : &(bool){0}) = true;
    return FLOE_OK;
  }
  floe_ints ints;
  FLOE_TRY(floe_call_ints(call, operand, &ints));
  FLOE_REQUIRE(floe_dim_compatible(ints.count, 1), "'%s' must be one number, not of shape %s",
               operand_name(call, operand), floe_shape_show(floe_call_shape(call, operand)).text);
  *value = ints.items ? ints.items[0] : 0;
  if (known) {
    *known = ints.items != NULL;
  }
  return FLOE_OK;
}

floe_status floe_call_dims(const floe_call *call, int operand, floe_shape *shape) {
  floe_ints dims;
  FLOE_TRY(floe_call_partial_ints(call, operand, &dims));
  FLOE_REQUIRE(floe_call_shape(call, operand)->rank <= 1, "'%s' must be a vector, not of shape %s",
               operand_name(call, operand), floe_shape_show(floe_call_shape(call, operand)).text);
  shape->rank = dims.count < 0 ? FLOE_UNKNOWN : 0;
  for (int64_t i = 0; i < dims.count; i++) {
    bool is_unknown = !dims.items || (call->is_inference && dims.items[i] == FLOE_UNKNOWN_VALUE);
    FLOE_REQUIRE(is_unknown || dims.items[i] >= 0, "'%s' holds the negative dimension %" PRId64,
                 operand_name(call, operand), dims.items[i]);
    FLOE_TRY(floe_shape_append(shape, is_unknown ? FLOE_UNKNOWN : dims.items[i]));
  }
  return FLOE_OK;
}

floe_status floe_call_object(const floe_call *call, int operand, const floe_class *class,
                             void *object) {
  const floe_tensor *handle = call->in[operand];
  bool is_handle = floe_dtype_is(handle->dtype, FLOE_KIND_HANDLE) && handle->object;
  FLOE_REQUIRE(is_handle && handle->object->class == class, "'%s' must be a %s, not a %s",
               operand_name(call, operand), class->name,
               is_handle ? handle->object->class->name : "tensor");
  memcpy(object, &handle->object, sizeof handle->object);
  return FLOE_OK;
}

floe_status floe_call_allocate(floe_call *call, int result, const floe_shape *shape) {
  assert(!call->is_inference && result >= 0 && result < call->out_count && !call->out[result]);
  floe_context *context = call->context;
  if (floe_context_is_bounded(context)) {
    size_t size;
    FLOE_TRY(floe_tensor_measure(call->out_types[result], shape, &size));
    FLOE_TRY(floe_context_spend(context, size, (double)floe_shape_count(shape)));
  }
  return floe_pool_new(&context->pool, call->out_types[result], shape, &call->out[result]);
}

floe_status floe_call_view(floe_call *call, int result, floe_tensor *base, int64_t offset,
                           const floe_shape *shape) {
  if (offset == 0 && floe_shape_equal(shape, &base->shape)) {
    floe_call_forward(call, result, base);
    return FLOE_OK;
  }
  return floe_pool_view(&call->context->pool, base, offset, shape, &call->out[result]);
}

floe_status floe_call_handle(floe_call *call, int result, void *object) {
  floe_dtype dtype = call->out_types[result] == FLOE_VARIANT ? FLOE_VARIANT : FLOE_RESOURCE;
  floe_status status = floe_tensor_handle(dtype, object, &call->out[result]);
  floe_object_release(object);
  return status;
}

static void clear_handle_cache(void *cache) {
  floe_tensor_release(atomic_load((floe_handle_cache *)cache));
}

floe_status floe_prepare_handle_cache(floe_kernel *kernel, floe_handle_cache *cache) {
  return floe_arena_own(kernel->arena, (void *)cache, clear_handle_cache);
}

floe_status floe_call_named_resource(floe_call *call, floe_handle_cache *cache,
                                     floe_resource_maker *make) {
  floe_tensor *cached = atomic_load_explicit(cache, memory_order_acquire);
  if (cached) {
    floe_call_forward(call, 0, cached);
    return FLOE_OK;
  }
  floe_resources *resources = call->context->environment->resources;
  FLOE_TRY(floe_resources_obtain(resources, call->kernel->node, make, &call->out[0]));
  // A handle that the manager does not hold as well is anonymous, and new in each call.
  if (!floe_tensor_is_unique(call->out[0]) &&
      !atomic_compare_exchange_strong(cache, &cached, floe_tensor_retain(call->out[0]))) {
    floe_tensor_release(call->out[0]);
  }
  return FLOE_OK;
}

floe_status floe_fail_type(floe_dtype dtype) {
  return floe_fail(FLOE_UNSUPPORTED, "floe cannot run this op on %s", floe_dtype_name(dtype));
}

double floe_weighted_flops(const floe_call *call, int weights) {
  const floe_shape *result = &call->out[0]->shape;
  return 2 * (double)floe_shape_span(result, 0, result->rank - 1) *
         (double)call->in[weights]->count;
}

floe_status floe_shape_of_first(floe_call *call) {
  floe_shape_copy(&call->shapes[0], floe_call_shape(call, 0));
  return FLOE_OK;
}

floe_status floe_shape_scalars(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i].rank = 0;
  }
  return FLOE_OK;
}

floe_status floe_shape_broadcasts(floe_call *call) {
  floe_shape *result = &call->shapes[0];
  floe_shape_copy(result, floe_call_shape(call, 0));
  for (int i = 1; i < call->in_count; i++) {
    if (!floe_shape_equal(result, floe_call_shape(call, i))) {
      FLOE_TRY(floe_shape_broadcast(result, floe_call_shape(call, i), result));
    }
  }
  return FLOE_OK;
}
