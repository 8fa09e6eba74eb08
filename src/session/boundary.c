#include "session/boundary.h"

#include "session/specs.h"
#include "tensor/convert.h"

static floe_status check_fit(const floe_tensor *wide, floe_tensor *narrow) {
  FLOE_SCOPED_TENSOR(back);
  FLOE_TRY(floe_tensor_convert(narrow, wide->dtype, &back));
  for (int64_t i = 0; i < wide->count; i++) {
    int64_t value = floe_tensor_integer(wide, i);
    bool flips = value < 0 && (wide->dtype == FLOE_UINT64) != (narrow->dtype == FLOE_UINT64);
    FLOE_REQUIRE(value == floe_tensor_integer(back, i) && value == floe_tensor_integer(narrow, i) &&
                     !flips,
                 "element %" PRId64 ", %" PRId64 ", does not fit into %s", i, value,
                 floe_dtype_name(narrow->dtype));
  }
  return FLOE_OK;
}

static floe_dtype_kind kind_of(floe_dtype dtype) {
  floe_dtype_kind kind = floe_dtype_kind_of(floe_dtype_storage(dtype));
  return kind & FLOE_KIND_INTEGER ? FLOE_KIND_INTEGER : kind;
}

static floe_status convert_input(const floe_tensor_spec *spec, floe_tensor *tensor,
                                 floe_tensor **admitted) {
  FLOE_SCOPED_TENSOR(converted);
  // NumPy makes an empty list float64, whatever it was meant to hold.
  if (tensor->count) {
    FLOE_TRY(floe_tensor_convert(tensor, spec->dtype, &converted));
  } else {
    FLOE_TRY(floe_tensor_new(spec->dtype, &tensor->shape, &converted));
  }
  if (tensor->count && kind_of(spec->dtype) == FLOE_KIND_INTEGER) {
    FLOE_TRY(check_fit(tensor, converted));
  }
  *admitted = floe_tensor_retain(converted);
  return FLOE_OK;
}

static bool fits_shape(const floe_tensor_spec *spec, const floe_shape *shape) {
  bool fits = spec->rank < 0 || spec->rank == shape->rank;
  for (int axis = 0; fits && axis < spec->rank; axis++) {
    fits = floe_dim_compatible(spec->dims[axis], shape->dims[axis]);
  }
  return fits;
}

floe_status floe_input_admit(const floe_tensor_spec *spec, floe_tensor *tensor,
                             floe_tensor **admitted) {
  if (tensor && tensor->dtype == spec->dtype && fits_shape(spec, &tensor->shape)) {
    *admitted = floe_tensor_retain(tensor);
    return FLOE_OK;
  }
  floe_shape shape = floe_spec_shape(spec);
  FLOE_REQUIRE(tensor, "input '%s' (%s %s) is not fed", spec->key, floe_dtype_name(spec->dtype),
               floe_shape_show(&shape).text);
  FLOE_REQUIRE(fits_shape(spec, &tensor->shape) &&
                   (kind_of(tensor->dtype) == kind_of(spec->dtype) || !tensor->count),
               "input '%s' takes %s %s, and is given %s %s", spec->key,
               floe_dtype_name(spec->dtype), floe_shape_show(&shape).text,
               floe_dtype_name(tensor->dtype), floe_shape_show(&tensor->shape).text);
  FLOE_TRY_IN(convert_input(spec, tensor, admitted), "input '%s'", spec->key);
  return FLOE_OK;
}

floe_status floe_result_detach(const char *key, floe_tensor **output) {
  floe_tensor *tensor = *output;
  FLOE_REQUIRE(floe_dtype_size(tensor->dtype), "output '%s' is a %s, which has no values to give",
               key, floe_dtype_name(tensor->dtype));
  if (floe_tensor_is_lent(tensor)) {
    FLOE_TRY(floe_tensor_from(tensor->dtype, &tensor->shape, tensor->data, output));
    floe_tensor_release(tensor);
  }
  return FLOE_OK;
}
