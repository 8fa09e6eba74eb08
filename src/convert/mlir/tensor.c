#include "convert/mlir/tensor.h"

#include "convert/mlir/number.h"
#include "convert/mlir/type.h"
#include "formats/tensor_proto.h"
#include "proto/text.h"
#include "tensor/convert.h"

// More numbers than this are printed as bytes.
#define MOST_LISTED 100
// A tensor of more bytes is never loaded only to see whether its elements are all the same.
#define MOST_INSPECTED (64 << 10)

// What TensorFlow puts before the text of a TensorProto.
#define PROTO_MARK "tftensor$"

typedef struct {
  floe_sink sink;
  floe_mlir_printer *printer;
} hex_sink;

static floe_status write_hex(floe_sink *sink, const void *data, size_t size) {
  return floe_mlir_print_hex(((hex_sink *)sink)->printer, (floe_bytes){data, size});
}

static floe_status print_as_proto(floe_mlir_printer *printer, floe_tensor *tensor) {
  FLOE_SCOPED_ROPE(rope);
  FLOE_SCOPED_ARENA(scratch);
  floe_bytes wire;
  floe_field message;
  FLOE_TRY(floe_tensor_proto_write(&rope, FLOE_PB_ATTR_VALUE_TENSOR, tensor));
  FLOE_TRY(floe_rope_flatten(&rope, &scratch, &wire));
  FLOE_TRY(floe_wire_find(wire, FLOE_PB_ATTR_VALUE_TENSOR, &message));
  floe_mlir_print_text(printer, "#tf_type<tensor_proto : \"0x");
  FLOE_TRY(floe_mlir_print_hex(printer, floe_bytes_of(PROTO_MARK)));
  hex_sink sink = {{write_hex}, printer};
  FLOE_TRY(floe_proto_to_text(FLOE_MESSAGE_TENSOR_PROTO, message.bytes, &sink.sink));
  floe_mlir_print_text(printer, "\"> : ");
  floe_dtype dtype = floe_mlir_names_dtype(tensor->dtype) ? tensor->dtype : FLOE_VARIANT;
  floe_mlir_print_tensor_type(printer, dtype, &tensor->shape);
  return FLOE_OK;
}

static const char *element_at(const floe_tensor *tensor, int64_t index) {
  return (const char *)tensor->data + (size_t)index * floe_dtype_size(tensor->dtype);
}

static bool is_uniform(const floe_tensor *tensor) {
  if (tensor->dtype != FLOE_STRING) {
    size_t rest = floe_tensor_size(tensor) - floe_dtype_size(tensor->dtype);
    return memcmp(tensor->data, element_at(tensor, 1), rest) == 0;
  }
  const floe_bytes *strings = tensor->data;
  for (int64_t i = 1; i < tensor->count; i++) {
    if (!floe_bytes_equal(strings[i], strings[0])) {
      return false;
    }
  }
  return true;
}

// TensorFlow's parser takes nothing but a string for a quantized type.
static bool has_literals(floe_dtype dtype) {
  return !floe_dtype_is(dtype, FLOE_KIND_QUANTIZED) && floe_dtype_kind_of(dtype) != FLOE_KIND_OTHER;
}

static floe_status print_element(floe_mlir_printer *printer, const floe_tensor *tensor,
                                 int64_t index) {
  const void *element = element_at(tensor, index);
  if (!has_literals(tensor->dtype)) {
    return floe_mlir_print_bytes(printer, (floe_bytes){element, floe_dtype_size(tensor->dtype)});
  }
  if (tensor->dtype == FLOE_STRING) {
    floe_mlir_print_string(printer, *(const floe_bytes *)element);
  } else {
    floe_mlir_print_number(printer, tensor->dtype, element);
  }
  return floe_mlir_flush(printer, FLOE_CHUNK);
}

// Prints the list along `axis` that starts at element `*next`.
static floe_status print_list(floe_mlir_printer *printer, const floe_tensor *tensor, int axis,
                              int64_t *next) {
  if (axis == tensor->shape.rank) {
    return print_element(printer, tensor, (*next)++);
  }
  floe_mlir_print_text(printer, "[");
  for (int64_t i = 0; i < tensor->shape.dims[axis]; i++) {
    floe_mlir_print_comma(printer, (size_t)i);
    FLOE_TRY(print_list(printer, tensor, axis + 1, next));
  }
  floe_mlir_print_text(printer, "]");
  return FLOE_OK;
}

static floe_status print_elements(floe_mlir_printer *printer, floe_tensor *tensor) {
  // MLIR's versions disagree on the bytes of booleans.
  bool is_listed = tensor->dtype == FLOE_STRING || tensor->dtype == FLOE_BOOL ||
                   (tensor->count <= MOST_LISTED && has_literals(tensor->dtype));
  if (is_listed || floe_tensor_size(tensor) <= MOST_INSPECTED) {
    FLOE_TRY(floe_tensor_load(tensor));
    if (is_uniform(tensor)) {
      return print_element(printer, tensor, 0);
    }
  }
  if (is_listed) {
    return print_list(printer, tensor, 0, &(int64_t){0});
  }
  hex_sink sink = {{write_hex}, printer};
  floe_mlir_print_text(printer, "\"0x");
  FLOE_TRY(floe_tensor_stream(tensor, &sink.sink));
  floe_mlir_print_text(printer, "\"");
  return FLOE_OK;
}

floe_status floe_mlir_print_tensor(floe_mlir_printer *printer, floe_tensor *tensor) {
  floe_tensor *start = floe_tensor_repeated(tensor);
  // Only a TensorProto can say that the last of several values repeats.
  if (!floe_dtype_size(tensor->dtype) || (start && start->count > 1)) {
    return print_as_proto(printer, tensor);
  }
  floe_mlir_print_text(printer, "dense<");
  if (tensor->count) {
    FLOE_TRY(print_elements(printer, start ? start : tensor));
  }
  floe_mlir_print_text(printer, "> : ");
  floe_mlir_print_tensor_type(printer, tensor->dtype, &tensor->shape);
  return FLOE_OK;
}

static floe_status read_as_proto(floe_mlir_reader *reader, floe_tensor **tensor) {
  floe_bytes digits;
  char *text;
  FLOE_TRY(floe_mlir_expect(reader, ":"));
  const char *place = floe_mlir_position(reader);
  FLOE_TRY(floe_mlir_read_hex(reader, &digits));
  FLOE_TRY(FLOE_RESERVE(&reader->scratch, text, digits.size / 2));
  FLOE_TRY(floe_mlir_decode_hex(reader, digits, text));
  floe_bytes marked = {text, digits.size / 2};
  FLOE_MLIR_REQUIRE(reader, place, floe_bytes_starts_with(marked, PROTO_MARK),
                    "the bytes do not start with '" PROTO_MARK "'");
  floe_mapping *wire;
  floe_status status = floe_proto_from_text(FLOE_MESSAGE_TENSOR_PROTO,
                                            floe_bytes_skip(marked, strlen(PROTO_MARK)), &wire);
  FLOE_MLIR_TRY(reader, place, status ? floe_annotate(status, "in this TensorProto") : FLOE_OK);
  FLOE_TRY(floe_arena_own(&reader->scratch, wire, floe_object_release));
  FLOE_MLIR_TRY(reader, place, floe_tensor_proto_read(wire, wire->bytes, tensor));
  floe_dtype dtype;
  floe_shape shape;
  FLOE_TRY(floe_mlir_expect(reader, ">"));
  FLOE_TRY(floe_mlir_expect(reader, ":"));
  return floe_mlir_read_tensor_type(reader, &dtype, &shape);
}

static floe_status read_element(floe_mlir_reader *reader, floe_tensor *tensor, int64_t index) {
  void *element = (char *)element_at(tensor, index);
  return tensor->dtype == FLOE_STRING ? floe_mlir_read_string(reader, element)
                                      : floe_mlir_read_number(reader, tensor->dtype, element);
}

static floe_status read_list(floe_mlir_reader *reader, floe_tensor *tensor, int axis,
                             int64_t *next) {
  if (axis == tensor->shape.rank) {
    return read_element(reader, tensor, (*next)++);
  }
  const char *place = floe_mlir_position(reader);
  int64_t wanted = tensor->shape.dims[axis];
  int64_t count = 0;
  FLOE_TRY(floe_mlir_open(reader, '['));
  for (; floe_mlir_has_item(reader, (size_t)count); count++) {
    FLOE_MLIR_REQUIRE(reader, place, count < wanted,
                      "this list has more than the %" PRId64 " items of its type", wanted);
    FLOE_TRY(read_list(reader, tensor, axis + 1, next));
  }
  FLOE_TRY(floe_mlir_close(reader, ']'));
  FLOE_MLIR_REQUIRE(reader, place, count == wanted,
                    "this list has %" PRId64 " of the %" PRId64 " items of its type", count,
                    wanted);
  return FLOE_OK;
}

// Makes `*tensor`, of one element, as large as `shape`.
static floe_status spread(const floe_shape *shape, floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(start);
  start = *tensor;
  *tensor = NULL;
  FLOE_TRY(floe_tensor_seal(start));
  size_t size = floe_dtype_size(start->dtype);
  size_t count = (size_t)floe_shape_count(shape);
  if (count > 1 && count > FLOE_SMALL_TENSOR / FLOE_MAX(floe_tensor_stored_size(start), size)) {
    return floe_tensor_repeat(start, shape, tensor);
  }
  FLOE_TRY(floe_tensor_new(start->dtype, shape, tensor));
  for (size_t i = 0; i < count; i++) {
    memcpy((char *)(*tensor)->data + i * size, start->data, size);
  }
  return floe_tensor_seal(*tensor);
}

// TensorFlow prints eight booleans to a byte. The bytes lie at the start of the tensor.
static void unpack_bits(floe_tensor *tensor) {
  uint8_t *bytes = tensor->data;
  for (int64_t i = tensor->count - 1; i >= 0; i--) {
    bytes[i] = bytes[i / 8] >> i % 8 & 1;
  }
}

static floe_status read_bytes(floe_mlir_reader *reader, floe_dtype dtype, const floe_shape *shape,
                              floe_tensor **tensor) {
  const char *place = floe_mlir_position(reader);
  floe_bytes digits;
  FLOE_TRY(floe_mlir_read_hex(reader, &digits));
  int64_t count = floe_shape_count(shape);
  size_t element = floe_dtype_size(dtype);
  size_t size = dtype == FLOE_BOOL ? (size_t)floe_divide_up(count, 8) : (size_t)count * element;
  bool is_whole = digits.size / 2 == size;
  FLOE_MLIR_REQUIRE(reader, place, is_whole || digits.size / 2 == element,
                    "a %s tensor of shape %s takes %zu bytes, but has %zu", floe_dtype_name(dtype),
                    floe_shape_show(shape).text, size, digits.size / 2);
  FLOE_TRY(floe_tensor_new(dtype, is_whole ? shape : FLOE_SHAPE(1), tensor));
  FLOE_TRY(floe_mlir_decode_hex(reader, digits, (*tensor)->data));
  if (dtype == FLOE_BOOL) {
    unpack_bits(*tensor);
  }
  return is_whole ? FLOE_OK : spread(shape, tensor);
}

// `length` is that of the elements' text.
static floe_status read_elements(floe_mlir_reader *reader, size_t length, floe_dtype dtype,
                                 const floe_shape *shape, floe_tensor **tensor) {
  int first = floe_mlir_peek(reader);
  int64_t count = floe_shape_count(shape);
  if (first == '>' && count == 0) {
    return floe_tensor_new(dtype, shape, tensor);
  }
  if (first == '"' && dtype != FLOE_STRING) {
    return read_bytes(reader, dtype, shape, tensor);
  }
  if (first != '[') {
    FLOE_TRY(floe_tensor_new(dtype, FLOE_SHAPE(1), tensor));
    FLOE_TRY(read_element(reader, *tensor, 0));
    return spread(shape, tensor);
  }
  FLOE_MLIR_REQUIRE(reader, reader->text.next, (size_t)count <= length,
                    "this list is too short for the shape %s", floe_shape_show(shape).text);
  FLOE_TRY(floe_tensor_new(dtype, shape, tensor));
  FLOE_TRY(read_list(reader, *tensor, 0, &(int64_t){0}));
  return floe_tensor_seal(*tensor);
}

// The type comes after the elements, and is read first.
static floe_status read_dense(floe_mlir_reader *reader, floe_tensor **tensor) {
  floe_dtype dtype;
  floe_shape shape;
  size_t size;
  FLOE_TRY(floe_mlir_expect(reader, "<"));
  const char *elements = reader->text.next;
  floe_mlir_skip_to(reader, '<', '>');
  size_t length = (size_t)(reader->text.next - elements);
  FLOE_MLIR_REQUIRE(reader, elements - 1, floe_mlir_accept(reader, '>'),
                    "this '<' is never closed");
  FLOE_TRY(floe_mlir_expect(reader, ":"));
  const char *type = floe_mlir_position(reader);
  FLOE_TRY(floe_mlir_read_tensor_type(reader, &dtype, &shape));
  FLOE_MLIR_REQUIRE(reader, type, floe_shape_is_known(&shape), "a constant needs a known shape");
  FLOE_MLIR_REQUIRE(reader, type, floe_dtype_size(dtype), "this type has no dense form");
  FLOE_MLIR_TRY(reader, type, floe_tensor_measure(dtype, &shape, &size));
  const char *after = reader->text.next;
  reader->text.next = elements;
  FLOE_TRY(read_elements(reader, length, dtype, &shape, tensor));
  FLOE_TRY(floe_mlir_expect(reader, ">"));
  reader->text.next = after;
  return FLOE_OK;
}

static bool accept_proto_start(floe_mlir_reader *reader) {
  return floe_mlir_accept_token(reader, "#tf_type<tensor_proto");
}

bool floe_mlir_at_tensor(floe_mlir_reader *reader) {
  const char *place = floe_mlir_position(reader);
  bool is_tensor = floe_mlir_accept_token(reader, "dense") || accept_proto_start(reader);
  reader->text.next = place;
  return is_tensor;
}

floe_status floe_mlir_read_tensor(floe_mlir_reader *reader, floe_arena *owner,
                                  floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(made);
  if (accept_proto_start(reader)) {
    FLOE_TRY(read_as_proto(reader, &made));
  } else {
    FLOE_TRY(floe_mlir_expect(reader, "dense"));
    FLOE_TRY(read_dense(reader, &made));
  }
  *tensor = made;
  return floe_arena_own(owner, floe_tensor_retain(made), floe_tensor_disown);
}
