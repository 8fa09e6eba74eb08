// Nested lists as tensors. The first list at each depth gives a dimension, which the others must
// match.

#include "tensor/tensor.h"
#include "formats/json/scan.h"

_Static_assert(sizeof((floe_json_rows *)0)->dims == sizeof((floe_shape *)0)->dims,
               "rows hold a shape");

bool floe_json_read_element(floe_json_reader *reader, floe_dtype dtype, void *element) {
  if (dtype == FLOE_STRING) {
    return floe_json_read_bytes(reader, element);
  }
  return floe_json_read_number(reader, dtype, element);
}

// The text of all strings is kept in one run, which may move. So elements only have their sizes.
static bool append_string(floe_json_reader *reader, floe_json_rows *rows) {
  size_t start = rows->text.size;
  floe_bytes text;
  if (reader->is_lenient && floe_json_look(reader) == '{' && !floe_json_is_base64(reader)) {
    floe_json_read_example(reader, &rows->text);
  } else if (floe_json_read_bytes(reader, &text)) {
    floe_buffer_append(&rows->text, text.data, text.size);
  }
  floe_buffer_append(&rows->elements, &(floe_bytes){NULL, rows->text.size - start}, sizeof text);
  return !reader->error;
}

static inline bool append_element(floe_json_reader *reader, floe_json_rows *rows) {
  if (rows->dtype == FLOE_STRING) {
    return append_string(reader, rows);
  }
  bool is_float = rows->dtype == FLOE_FLOAT32;
  void *element =
      floe_buffer_extend(&rows->elements, is_float ? sizeof(float) : floe_dtype_size(rows->dtype));
  if (!element) {
    return floe_json_fail(reader, floe_no_memory());
  }
  return is_float ? floe_json_read_float(reader, element)
                  : floe_json_read_number(reader, rows->dtype, element);
}

// While the rank is unknown, this is the first value at its depth, and tells whether there is
// another axis.
static bool discover_axis(floe_json_reader *reader, floe_json_rows *rows, int axis) {
  if (floe_json_look(reader) != '[') {
    rows->rank = axis;
    return true;
  }
  if (axis == FLOE_MAX_RANK) {
    return floe_json_fail(reader, floe_fail(FLOE_LIMIT,
                                            "lists are nested past the limit of %d "
                                            "dimensions",
                                            FLOE_MAX_RANK));
  }
  rows->dims[axis] = FLOE_UNKNOWN;
  return true;
}

static bool read_axis(floe_json_reader *reader, floe_json_rows *rows, int axis) {
  if (rows->rank == FLOE_UNKNOWN && !discover_axis(reader, rows, axis)) {
    return false;
  }
  if (axis == rows->rank) {
    return append_element(reader, rows);
  }
  int64_t count = 0;
  floe_json_enter(reader, FLOE_JSON_LIST);
  for (; floe_json_advance(reader, ']'); count++) {
    if (axis + 1 == rows->rank) {
      append_element(reader, rows);
    } else {
      read_axis(reader, rows, axis + 1);
    }
  }
  if (reader->error) {
    return false;
  }
  if (rows->rank == FLOE_UNKNOWN) {
    rows->rank = axis + 1;
  }
  if (rows->dims[axis] != FLOE_UNKNOWN && rows->dims[axis] != count) {
    return floe_json_fail(reader,
                          floe_fail(FLOE_INVALID,
                                    "its lists differ in length: the one that ends at offset "
                                    "%td has %" PRId64 " items, and the first has %" PRId64,
                                    reader->next - reader->start, count, rows->dims[axis]));
  }
  rows->dims[axis] = count;
  return true;
}

bool floe_json_read_row(floe_json_reader *reader, floe_json_rows *rows) {
  size_t elements_size = rows->elements.size;
  size_t text_size = rows->text.size;
  if (rows->count == 0) {
    rows->rank = FLOE_UNKNOWN;
  }
  if (read_axis(reader, rows, 0) && (rows->elements.failed || rows->text.failed)) {
    floe_json_fail(reader, floe_no_memory());
  }
  if (reader->error) {
    rows->elements.size = elements_size;
    rows->text.size = text_size;
    return false;
  }
  rows->count++;
  return true;
}

// `shape` has the dimensions that go in front of a row's.
static floe_status make_tensor(floe_json_rows *rows, floe_shape shape, floe_tensor **tensor) {
  if (rows->count > 0) {
    FLOE_TRY(floe_shape_extend(&shape, rows->dims, rows->rank));
  }
  if (rows->dtype == FLOE_STRING) {
    floe_bytes *strings = (floe_bytes *)rows->elements.data;
    const char *text = floe_buffer_text(&rows->text);
    for (size_t i = 0; i < rows->elements.size / sizeof *strings; i++) {
      strings[i].data = text;
      text += strings[i].size;
    }
  }
  return floe_tensor_from(rows->dtype, &shape, rows->elements.data, tensor);
}

floe_status floe_json_rows_stack(floe_json_rows *rows, floe_tensor **tensor) {
  floe_status status = make_tensor(rows, *FLOE_SHAPE(rows->count), tensor);
  rows->count = 0;
  rows->elements.size = 0;
  rows->text.size = 0;
  return status;
}

void floe_json_rows_free(floe_json_rows *rows) {
  floe_buffer_free(&rows->elements);
  floe_buffer_free(&rows->text);
  rows->count = 0;
}

bool floe_json_read_tensor(floe_json_reader *reader, floe_dtype dtype, floe_tensor **tensor) {
  floe_json_rows rows = {.dtype = dtype};
  if (floe_json_read_row(reader, &rows)) {
    floe_status status = make_tensor(&rows, *FLOE_SCALAR, tensor);
    if (status) {
      floe_json_fail(reader, status);
    }
  }
  floe_json_rows_free(&rows);
  return !reader->error;
}
