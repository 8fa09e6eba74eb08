// Running two models side by side.

#include <complex.h>
#include <math.h>

#include "api/model.h"
#include "tensor/convert.h"

typedef struct {
  size_t count;
  floe_tensor *items[];
} tensor_array;

static void release_array(void *resource) {
  tensor_array *array = resource;
  for (size_t i = 0; i < array->count; i++) {
    floe_tensor_release(array->items[i]);
  }
}

floe_status floe_tensors_reserve(floe_arena *arena, size_t count, floe_tensor ***tensors) {
  tensor_array *array = floe_arena_allocate(arena, count + 1, sizeof(floe_tensor *));
  if (!array) {
    return floe_no_memory();
  }
  array->count = count;
  *tensors = array->items;
  return floe_arena_own(arena, array, release_array);
}

static floe_status find_partner(const floe_tensor_spec *spec, floe_tensor_specs own,
                                floe_tensor_specs others, const char *side, size_t *index) {
  for (int is_by_key = 1; is_by_key >= 0; is_by_key--) {
    for (*index = 0; *index < others.count; ++*index) {
      const floe_tensor_spec *other = &others.items[*index];
      if (is_by_key ? floe_keys_match(spec->key, other->key)
                    : floe_keys_match(spec->name, other->name)) {
        return FLOE_OK;
      }
    }
  }
  *index = 0;
  FLOE_REQUIRE(own.count == 1 && others.count == 1, "only one of the models has the %s '%s'", side,
               spec->key);
  return FLOE_OK;
}

static double _Complex number_at(const floe_tensor *tensor, int64_t index) {
  double _Complex number;
  const char *element = (const char *)tensor->data + (size_t)index * floe_dtype_size(tensor->dtype);
  floe_convert(FLOE_COMPLEX128, &number, tensor->dtype, element, 1);
  return number;
}

// Equal infinities do not differ, and neither do two NaNs.
static double distance(const floe_tensor *a, const floe_tensor *b, int64_t index) {
  size_t size = floe_dtype_size(a->dtype);
  floe_bytes first = {(const char *)a->data + (size_t)index * size, size};
  floe_bytes second = {(const char *)b->data + (size_t)index * size, size};
  if (a->dtype == FLOE_STRING) {
    first = ((const floe_bytes *)a->data)[index];
    second = ((const floe_bytes *)b->data)[index];
  }
  if (floe_bytes_equal(first, second)) {
    return 0;
  }
  if (!floe_dtype_converts(a->dtype)) {
    return INFINITY;
  }
  double gap = cabs(number_at(a, index) - number_at(b, index));
  if (isnan(gap)) {
    return isnan(cabs(number_at(a, index))) && isnan(cabs(number_at(b, index))) ? 0 : INFINITY;
  }
  return floe_dtype_is(a->dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX) ? gap : fmax(gap, 1);
}

static void measure(const floe_tensor *a, const floe_tensor *b, double tolerance,
                    floe_difference *difference) {
  difference->count = a->count;
  if (a->dtype != b->dtype || !floe_shape_equal(&a->shape, &b->shape)) {
    difference->largest = INFINITY;
    difference->mismatches = FLOE_MAX(a->count, 1);
    return;
  }
  bool is_inexact = floe_dtype_is(a->dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX);
  double scale = 0;
  for (int64_t i = 0; is_inexact && i < a->count; i++) {
    double size = cabs(number_at(a, i));
    scale = isfinite(size) ? fmax(scale, size) : scale;
  }
  for (int64_t i = 0; i < a->count; i++) {
    double gap = distance(a, b, i);
    double allowed = is_inexact && gap > 0 ? tolerance * (scale + cabs(number_at(a, i))) : 0;
    difference->largest = fmax(difference->largest, gap);
    difference->mismatches += isinf(gap) || gap > allowed;
  }
}

floe_status floe_model_compare(floe_model *first, floe_model *second, floe_tensor *const *inputs,
                               double tolerance, floe_difference *differences) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor **reordered;
  floe_tensor **expected;
  floe_tensor **actual;
  size_t index;
  FLOE_TRY(FLOE_NEW(&arena, reordered, second->inputs.count));
  FLOE_TRY(floe_tensors_reserve(&arena, first->outputs.count, &expected));
  FLOE_TRY(floe_tensors_reserve(&arena, second->outputs.count, &actual));
  for (size_t i = 0; i < second->inputs.count; i++) {
    FLOE_TRY(
        find_partner(&second->inputs.items[i], second->inputs, first->inputs, "input", &index));
    reordered[i] = inputs[index];
  }
  FLOE_TRY_IN(floe_model_run(first, inputs, expected), "the first model");
  FLOE_TRY_IN(floe_model_run(second, reordered, actual), "the second model");
  for (size_t i = 0; i < first->outputs.count; i++) {
    FLOE_TRY(
        find_partner(&first->outputs.items[i], first->outputs, second->outputs, "output", &index));
    differences[i] = (floe_difference){first->outputs.items[i].key};
    measure(expected[i], actual[index], tolerance, &differences[i]);
  }
  return FLOE_OK;
}
