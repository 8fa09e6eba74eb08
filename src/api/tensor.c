// The public face of tensors.

#include <math.h>

#include "base/decimal.h"
#include "formats/npy.h"
#include "formats/tensor_proto.h"
#include "tensor/convert.h"

// How much of a tensor its summary shows.
#define SHOWN_ELEMENTS 8
#define SHOWN_BYTES 60

static floe_status make_shape(int rank, const int64_t *dims, const void *data, floe_shape *shape) {
  FLOE_REQUIRE(rank >= 0, "a tensor cannot have rank %d", rank);
  FLOE_REQUIRE(dims || !rank, "a tensor of rank %d needs dimensions", rank);
  shape->rank = 0;
  FLOE_TRY(floe_shape_extend(shape, dims, rank));
  FLOE_REQUIRE(data || !floe_shape_count(shape), "a tensor of shape %s needs data",
               floe_shape_show(shape).text);
  return FLOE_OK;
}

floe_status floe_tensor_create(floe_dtype dtype, int rank, const int64_t *dims, const void *data,
                               floe_tensor **tensor) {
  floe_shape shape;
  FLOE_TRY(make_shape(rank, dims, data, &shape));
  return floe_tensor_from(dtype, &shape, data, tensor);
}

floe_status floe_tensor_wrap(floe_dtype dtype, int rank, const int64_t *dims, const void *data,
                             floe_tensor **tensor) {
  floe_shape shape;
  FLOE_TRY(make_shape(rank, dims, data, &shape));
  size_t parts = dtype == FLOE_STRING || floe_dtype_is(dtype, FLOE_KIND_COMPLEX) ? 2 : 1;
  size_t alignment = FLOE_MAX(floe_dtype_size(dtype) / parts, 1);
  FLOE_REQUIRE((uintptr_t)data % alignment == 0 || !floe_shape_count(&shape),
               "the data are not aligned for %s; floe_tensor_create takes them as they are",
               floe_dtype_name(dtype));
  return floe_tensor_borrow(dtype, &shape, data, NULL, tensor);
}

floe_status floe_tensor_make_writable(floe_tensor **tensor, void **data) {
  floe_tensor *given = *tensor;
  const floe_tensor *owner = given->base ? given->base : given;
  if (!floe_tensor_is_unique(given) || !floe_tensor_is_unique(owner) ||
      !floe_tensor_is_plain(owner)) {
    FLOE_TRY(floe_tensor_from(given->dtype, &given->shape, given->data, tensor));
    floe_tensor_release(given);
  }
  *data = (*tensor)->data;
  return FLOE_OK;
}

floe_dtype floe_tensor_dtype(const floe_tensor *tensor) {
  return tensor->dtype;
}

int floe_tensor_rank(const floe_tensor *tensor) {
  return tensor->shape.rank;
}

const int64_t *floe_tensor_dims(const floe_tensor *tensor) {
  return tensor->shape.dims;
}

int64_t floe_tensor_count(const floe_tensor *tensor) {
  return tensor->count;
}

const void *floe_tensor_data(const floe_tensor *tensor) {
  return tensor->data;
}

static void show_number(floe_buffer *text, floe_dtype dtype, double number) {
  bool is_wide = dtype == FLOE_FLOAT64 || dtype == FLOE_COMPLEX128;
  floe_buffer_append_text(text, is_wide ? floe_decimal_show_double(number).text
                                        : floe_decimal_show_float((float)number).text);
}

static void show_element(floe_buffer *text, const floe_tensor *tensor, int64_t index) {
  const void *element = (const char *)tensor->data + (size_t)index * floe_dtype_size(tensor->dtype);
  if (tensor->dtype == FLOE_STRING) {
    floe_bytes string = *(const floe_bytes *)element;
    floe_buffer_append_char(text, '"');
    floe_buffer_append_printable(text,
                                 (floe_bytes){string.data, FLOE_MIN(string.size, SHOWN_BYTES)});
    floe_buffer_append_text(text, string.size > SHOWN_BYTES ? "\"..." : "\"");
  } else if (tensor->dtype == FLOE_BOOL) {
    floe_buffer_append_text(text, *(const bool *)element ? "true" : "false");
  } else if (floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX)) {
    double parts[2];
    floe_convert(FLOE_COMPLEX128, parts, tensor->dtype, element, 1);
    show_number(text, tensor->dtype, parts[0]);
    if (floe_dtype_is(tensor->dtype, FLOE_KIND_COMPLEX)) {
      floe_buffer_append_text(text, signbit(parts[1]) ? "" : "+");
      show_number(text, tensor->dtype, parts[1]);
      floe_buffer_append_char(text, 'j');
    }
  } else {
    floe_buffer_printf(text, tensor->dtype == FLOE_UINT64 ? "%" PRIu64 : "%" PRId64,
                       floe_tensor_integer(tensor, index));
  }
}

static void show_range(floe_buffer *text, const floe_tensor *tensor) {
  int64_t lowest = 0;
  int64_t highest = 0;
  double sum = 0;
  for (int64_t i = 0; i < tensor->count; i++) {
    double number = floe_tensor_number(tensor, i);
    lowest = number < floe_tensor_number(tensor, lowest) ? i : lowest;
    highest = number > floe_tensor_number(tensor, highest) ? i : highest;
    sum += number;
  }
  floe_buffer_append_text(text, "  (min ");
  show_element(text, tensor, lowest);
  floe_buffer_append_text(text, ", max ");
  show_element(text, tensor, highest);
  floe_buffer_printf(text, " at %" PRId64 ", mean ", highest);
  show_number(text, FLOE_FLOAT32, sum / (double)tensor->count);
  floe_buffer_append_char(text, ')');
}

floe_status floe_tensor_summarize(const floe_tensor *tensor, char **text) {
  FLOE_SCOPED_BUFFER(line);
  floe_buffer_printf(&line, "%s %s", floe_dtype_name(tensor->dtype),
                     floe_shape_show(&tensor->shape).text);
  int64_t shown = tensor->data ? FLOE_MIN(tensor->count, SHOWN_ELEMENTS) : 0;
  for (int64_t i = 0; i < shown; i++) {
    floe_buffer_append_text(&line, i ? ", " : "  ");
    show_element(&line, tensor, i);
  }
  if (shown && shown < tensor->count) {
    floe_buffer_append_text(&line, ", ...");
    if (floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_INTEGER)) {
      show_range(&line, tensor);
    }
  }
  FLOE_TRY(floe_buffer_status(&line));
  *text = strdup(floe_buffer_text(&line));
  return *text ? FLOE_OK : floe_no_memory();
}

floe_status floe_tensor_read_npy(const char *path, floe_tensor **tensor) {
  return floe_npy_read(path, tensor);
}

floe_status floe_tensors_write_npz(const char *path, const char *const *names,
                                   floe_tensor *const *tensors, size_t count, bool force) {
  FLOE_SCOPED_ARENA(arena);
  floe_output *output;
  FLOE_TRY(floe_output_open(&arena, path, &(floe_output_options){.force = force}, &output));
  FLOE_TRY(floe_npz_write(output, names, tensors, count));
  return floe_output_commit(output);
}

floe_status floe_tensor_decode(floe_bytes message, floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(decoded);
  FLOE_TRY(floe_tensor_proto_read(NULL, message, &decoded));
  FLOE_REQUIRE(floe_dtype_size(decoded->dtype), "a tensor of type %s has no values to read",
               floe_dtype_name(decoded->dtype));
  FLOE_TRY(floe_tensor_load(decoded));
  *tensor = floe_tensor_retain(decoded);
  return FLOE_OK;
}

floe_tensor *floe_tensor_share(floe_tensor *tensor) {
  return floe_tensor_retain(tensor);
}
