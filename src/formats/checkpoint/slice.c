#include "formats/checkpoint/slice.h"

#include "proto/wire.h"

// The length that stands for all of an axis.
#define WHOLE (-1)

floe_slice floe_slice_all(const floe_shape *whole) {
  return (floe_slice){*whole, .whole_axes = (1U << whole->rank) - 1};
}

static bool add_axis(floe_slice *slice, const floe_shape *whole, int64_t start, int64_t length) {
  int axis = slice->shape.rank;
  if (axis == whole->rank) {
    return false;
  }
  if (length == WHOLE) {
    slice->whole_axes |= 1U << axis;
    length = whole->dims[axis];
  }
  slice->starts[axis] = start;
  slice->shape.dims[slice->shape.rank++] = length;
  return start >= 0 && length >= 0 && start <= whole->dims[axis] - length;
}

floe_status floe_slice_read(floe_bytes message, const floe_shape *whole, floe_slice *slice) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  bool fits = true;
  *slice = (floe_slice){0};
  while (fits && floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_TENSOR_SLICE_PROTO_EXTENT) {
      floe_field start;
      floe_field length;
      FLOE_TRY(floe_wire_find(field.bytes, FLOE_PB_TENSOR_SLICE_PROTO_EXTENT_START, &start));
      FLOE_TRY(floe_wire_find(field.bytes, FLOE_PB_TENSOR_SLICE_PROTO_EXTENT_LENGTH, &length));
      fits =
          add_axis(slice, whole, (int64_t)start.value, length.tag ? (int64_t)length.value : WHOLE);
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  FLOE_REQUIRE(fits && slice->shape.rank == whole->rank, "a stored part lies outside the shape %s",
               floe_shape_show(whole).text);
  return FLOE_OK;
}

static bool take_character(floe_bytes *rest, char character) {
  bool is_next = rest->size && rest->data[0] == character;
  *rest = floe_bytes_skip(*rest, is_next);
  return is_next;
}

// Takes nothing, and returns false, unless a number and then `follower` are next. A `follower` of
// NUL means anything.
static bool take_number(floe_bytes *rest, char follower, int64_t *number) {
  size_t size = 0;
  *number = 0;
  for (; size < rest->size && rest->data[size] >= '0' && rest->data[size] <= '9'; size++) {
    *number = floe_dim_add(floe_dim_multiply(*number, 10), rest->data[size] - '0');
  }
  floe_bytes after = floe_bytes_skip(*rest, size);
  if (size == 0 || (follower && !take_character(&after, follower))) {
    return false;
  }
  *rest = after;
  return true;
}

floe_status floe_slice_parse(floe_bytes text, const floe_shape *whole, floe_slice *slice) {
  *slice = floe_slice_all(whole);
  if (text.size == 0) {
    return FLOE_OK;
  }
  floe_bytes rest = text;
  floe_shape expected = {0};
  for (int64_t dim; take_number(&rest, ' ', &dim);) {
    FLOE_TRY(floe_shape_append(&expected, dim));
  }
  FLOE_REQUIRE(floe_shape_equal(&expected, whole), "its shape is %s, but the model expects %s",
               floe_shape_show(whole).text, floe_shape_show(&expected).text);
  *slice = (floe_slice){0};
  bool fits;
  do {
    int64_t start = 0;
    int64_t length = WHOLE;
    fits = take_character(&rest, '-') ||
           (take_number(&rest, ',', &start) && take_number(&rest, '\0', &length));
    fits = fits && add_axis(slice, whole, start, length);
  } while (fits && take_character(&rest, ':'));
  FLOE_REQUIRE(fits && rest.size == 0 && slice->shape.rank == whole->rank,
               "'%.*s' is no slice of the shape %s", FLOE_SHOW(text), floe_shape_show(whole).text);
  return FLOE_OK;
}

// Big-endian, with as many leading ones as it has bytes, so that keys sort as their numbers do.
static void append_ordered(floe_buffer *key, int64_t number) {
  int size = 1;
  while (size < 10 && number >> (7 * size - 1) > 0) {
    size++;
  }
  __int128 code = number ^ (((__int128)1 << size) - 1) << 7 * size;
  while (size--) {
    floe_buffer_append_char(key, (char)(code >> 8 * size));
  }
}

void floe_slice_key(const floe_slice *slice, floe_bytes name, floe_buffer *key) {
  floe_buffer_append_char(key, '\0');
  for (size_t i = 0; i < name.size; i++) {
    floe_buffer_append_char(key, name.data[i]);
    if (name.data[i] == '\0' || name.data[i] == '\xff') {
      floe_buffer_append_char(key, (char)~name.data[i]);
    }
  }
  // The end of the name, and the rank after the count of its bytes.
  char rank = (char)slice->shape.rank;
  floe_buffer_append(key, (char[]){0, 1, rank != 0, rank}, rank ? 4 : 3);
  for (int axis = 0; axis < rank; axis++) {
    append_ordered(key, slice->starts[axis]);
    append_ordered(key, slice->whole_axes >> axis & 1 ? WHOLE : slice->shape.dims[axis]);
  }
}

floe_slice floe_slice_intersect(const floe_slice *a, const floe_slice *b) {
  floe_slice both = {.shape.rank = a->shape.rank};
  for (int axis = 0; axis < both.shape.rank; axis++) {
    int64_t end =
        FLOE_MIN(a->starts[axis] + a->shape.dims[axis], b->starts[axis] + b->shape.dims[axis]);
    both.starts[axis] = FLOE_MAX(a->starts[axis], b->starts[axis]);
    both.shape.dims[axis] = FLOE_MAX(end - both.starts[axis], 0);
  }
  return both;
}

// Where element `index` of `inner` lies among the elements of `outer`.
static size_t position_in(const floe_slice *outer, const floe_slice *inner, int64_t index) {
  int64_t position = 0;
  int64_t stride = 1;
  for (int axis = inner->shape.rank - 1; axis >= 0; axis--) {
    position +=
        stride * (index % inner->shape.dims[axis] + inner->starts[axis] - outer->starts[axis]);
    index /= inner->shape.dims[axis];
    stride *= outer->shape.dims[axis];
  }
  return (size_t)position;
}

void floe_slice_copy(floe_tensor *target, const floe_slice *target_slice, const floe_tensor *source,
                     const floe_slice *source_slice) {
  floe_slice both = floe_slice_intersect(target_slice, source_slice);
  // Elements lie together from the last axis on along which the two differ.
  int axis = FLOE_MAX(both.shape.rank - 1, 0);
  while (axis > 0 && both.shape.dims[axis] == target->shape.dims[axis] &&
         both.shape.dims[axis] == source->shape.dims[axis]) {
    axis--;
  }
  int64_t run = floe_shape_span(&both.shape, axis, both.shape.rank);
  int64_t count = floe_shape_count(&both.shape);
  size_t element = floe_dtype_size(target->dtype);
  for (int64_t index = 0; index < count; index += run) {
    memcpy((char *)target->data + position_in(target_slice, &both, index) * element,
           (const char *)source->data + position_in(source_slice, &both, index) * element,
           (size_t)run * element);
  }
}
