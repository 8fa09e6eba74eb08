#include "formats/npy.h"

#include <utf8proc.h>

#include "formats/tensor_proto.h"
#include "proto/scanner.h"
#include "tensor/convert.h"

#define MAGIC "\x93NUMPY"
// The magic and the version.
#define OPENING_SIZE 8
#define HEADER_ALIGNMENT 64

// NumPy calls a type by one of these letters and its size.
static char letter_of(floe_dtype dtype) {
  switch (floe_dtype_kind_of(dtype)) {
  case FLOE_KIND_FLOAT:
    return dtype == FLOE_BFLOAT16 ? '\0' : 'f';
  case FLOE_KIND_SIGNED:
    return 'i';
  case FLOE_KIND_UNSIGNED:
    return 'u';
  case FLOE_KIND_COMPLEX:
    return 'c';
  case FLOE_KIND_BOOL:
    return 'b';
  case FLOE_KIND_STRING:
    return 'S';
  default:
    return '\0';
  }
}

static floe_status interpret_type(const char *code, floe_npy_layout *layout) {
  const char *letter = code + (*code && strchr("<>|=", *code));
  if (*letter == 'O') {
    return floe_fail(FLOE_UNSUPPORTED, "the array holds pickled Python objects; save strings with "
                                       "numpy.save(path, array.astype(bytes))");
  }
  uint64_t width = 0;
  bool has_width = *letter && floe_scanner_integer(floe_bytes_of(letter + 1), &width);
  layout->is_big_endian = *code == '>';
  layout->is_unicode = *letter == 'U';
  layout->width = layout->is_unicode ? 4 * width : width;
  if (has_width && width <= INT32_MAX && (*letter == 'S' || *letter == 'U')) {
    layout->dtype = FLOE_STRING;
    return FLOE_OK;
  }
  for (floe_dtype dtype = 1; has_width && dtype < FLOE_DTYPE_COUNT; dtype++) {
    if (letter_of(dtype) == *letter && floe_dtype_size(dtype) == width) {
      layout->dtype = dtype;
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_UNSUPPORTED, "no tensor has NumPy's type '%s'", code);
}

static floe_status parse_shape(floe_scanner *scanner, floe_shape *shape) {
  FLOE_REQUIRE(floe_scanner_accept(scanner, '('), "the header's shape is malformed");
  shape->rank = 0;
  while (!floe_scanner_accept(scanner, ')')) {
    floe_bytes word = floe_scanner_word(scanner);
    uint64_t dim;
    word.size -= floe_bytes_ends_with(word, "L");
    FLOE_REQUIRE(floe_scanner_integer(word, &dim) && dim <= INT64_MAX,
                 "the header's shape is malformed");
    FLOE_TRY(floe_shape_append(shape, (int64_t)dim));
    floe_scanner_accept(scanner, ',');
  }
  return FLOE_OK;
}

static floe_status parse_item(floe_scanner *scanner, floe_npy_layout *layout) {
  FLOE_SCOPED_BUFFER(key);
  FLOE_SCOPED_BUFFER(code);
  FLOE_TRY_IN(floe_scanner_string(scanner, &key), "the header is malformed");
  FLOE_REQUIRE(floe_scanner_accept(scanner, ':'), "the header is malformed");
  if (floe_bytes_is(floe_buffer_bytes(&key), "shape")) {
    return parse_shape(scanner, &layout->shape);
  }
  if (floe_bytes_is(floe_buffer_bytes(&key), "fortran_order")) {
    floe_bytes word = floe_scanner_word(scanner);
    layout->is_fortran = floe_bytes_is(word, "True");
    FLOE_REQUIRE(layout->is_fortran || floe_bytes_is(word, "False"), "the header is malformed");
    return FLOE_OK;
  }
  FLOE_REQUIRE(floe_bytes_is(floe_buffer_bytes(&key), "descr"), "the header is malformed");
  if (floe_scanner_peek(scanner) == '[') {
    return floe_fail(FLOE_UNSUPPORTED, "the array has named fields; save each on its own");
  }
  FLOE_TRY_IN(floe_scanner_string(scanner, &code), "the header is malformed");
  return interpret_type(floe_buffer_text(&code), layout);
}

// The header is a Python dictionary, whose tokens are those of protobuf's text form.
floe_status floe_npy_take_header(floe_bytes *rest, floe_npy_layout *layout) {
  FLOE_REQUIRE(!floe_bytes_starts_with(*rest, "PK"),
               "this is a .npz archive; save the array with numpy.save");
  floe_bytes opening;
  FLOE_REQUIRE(floe_bytes_starts_with(*rest, MAGIC) &&
                   floe_wire_take_bytes(rest, OPENING_SIZE, &opening),
               "this is no .npy file; save the array with numpy.save");
  int version = (uint8_t)opening.data[strlen(MAGIC)];
  if (version < 1 || version > 3) {
    return floe_fail(FLOE_UNSUPPORTED, "the file has the unknown version %d", version);
  }
  floe_bytes header;
  uint32_t size = 0;
  FLOE_REQUIRE(floe_wire_take_bytes(rest, version == 1 ? 2 : 4, &header), "the file is truncated");
  memcpy(&size, header.data, header.size);
  FLOE_REQUIRE(floe_wire_take_bytes(rest, size, &header), "the file is truncated");
  floe_scanner scanner = floe_scanner_over(header);
  *layout = (floe_npy_layout){.shape.rank = FLOE_UNKNOWN};
  FLOE_REQUIRE(floe_scanner_accept(&scanner, '{'), "the header is malformed");
  while (!floe_scanner_accept(&scanner, '}')) {
    FLOE_TRY(parse_item(&scanner, layout));
    floe_scanner_accept(&scanner, ',');
  }
  FLOE_REQUIRE(layout->dtype && layout->shape.rank >= 0, "the header lacks the type or the shape");
  return FLOE_OK;
}

// Where the file has element `index` of the row-major order.
static size_t stored_position(const floe_npy_layout *layout, int64_t index) {
  if (!layout->is_fortran) {
    return (size_t)index;
  }
  int64_t position = 0;
  for (int axis = layout->shape.rank - 1; axis >= 0; axis--) {
    position = position * layout->shape.dims[axis] + index % layout->shape.dims[axis];
    index /= layout->shape.dims[axis];
  }
  return (size_t)position;
}

void floe_npy_rearrange(const floe_npy_layout *layout, const char *stored, char *target) {
  size_t width = layout->width;
  size_t number_size = layout->dtype == FLOE_STRING ? (layout->is_unicode ? 4 : 1)
                       : floe_dtype_is(layout->dtype, FLOE_KIND_COMPLEX) ? width / 2
                                                                         : width;
  size_t flip = layout->is_big_endian ? number_size - 1 : 0;
  int64_t count = floe_shape_count(&layout->shape);
  if (!flip && !layout->is_fortran) {
    floe_copy(target, stored, (size_t)count * width);
    return;
  }
  for (int64_t i = 0; i < count; i++, target += width) {
    const char *element = stored + stored_position(layout, i) * width;
    for (size_t byte = 0; byte < width; byte++) {
      target[byte] = element[byte ^ flip];
    }
  }
}

// Turns UTF-32 into UTF-8, which is never longer, in place.
static floe_status narrow_text(char *text, size_t *size) {
  size_t narrow = 0;
  for (size_t i = 0; i < *size; i += 4) {
    int32_t point;
    memcpy(&point, text + i, 4);
    FLOE_REQUIRE(utf8proc_codepoint_valid(point), "a string holds a character that is not Unicode");
    narrow += (size_t)utf8proc_encode_char(point, (uint8_t *)text + narrow);
  }
  *size = narrow;
  return FLOE_OK;
}

// `text` has been rearranged, and holds the strings afterwards.
static floe_status find_strings(const floe_npy_layout *layout, char *text, floe_bytes *strings) {
  int64_t count = floe_shape_count(&layout->shape);
  for (int64_t i = 0; i < count; i++, text += layout->width) {
    size_t size = layout->width;
    if (layout->is_unicode) {
      FLOE_TRY(narrow_text(text, &size));
    }
    while (size && text[size - 1] == '\0') {
      size--;
    }
    strings[i] = (floe_bytes){text, size};
  }
  return FLOE_OK;
}

floe_status floe_npy_decode(const floe_npy_layout *layout, floe_bytes stored, floe_arena *arena,
                            const void **elements) {
  char *copy;
  FLOE_TRY(FLOE_RESERVE(arena, copy, stored.size));
  floe_npy_rearrange(layout, stored.data, copy);
  *elements = copy;
  for (size_t i = 0; layout->dtype == FLOE_BOOL && i < stored.size; i++) {
    copy[i] = (char)(copy[i] != 0);
  }
  if (layout->dtype != FLOE_STRING) {
    return FLOE_OK;
  }
  floe_bytes *strings;
  FLOE_TRY(FLOE_RESERVE(arena, strings, (size_t)floe_shape_count(&layout->shape)));
  *elements = strings;
  return find_strings(layout, copy, strings);
}

static floe_status read_strings(const floe_npy_layout *layout, floe_bytes stored,
                                floe_tensor *strings) {
  FLOE_SCOPED_ARENA(arena);
  char *text;
  FLOE_TRY(FLOE_RESERVE(&arena, text, stored.size));
  floe_npy_rearrange(layout, stored.data, text);
  FLOE_TRY(find_strings(layout, text, strings->data));
  return floe_tensor_seal(strings);
}

floe_status floe_npy_parse(floe_mapping *mapping, floe_tensor **tensor) {
  floe_bytes rest = mapping->bytes;
  floe_npy_layout layout;
  size_t size;
  FLOE_TRY(floe_npy_take_header(&rest, &layout));
  FLOE_TRY(floe_tensor_measure(layout.dtype, &layout.shape, &size));
  int64_t count = floe_shape_count(&layout.shape);
  floe_bytes stored;
  FLOE_REQUIRE(floe_wire_take_bytes(&rest, floe_dim_multiply(count, layout.width), &stored),
               "the file is truncated");
  // Strings without width take no room in the file, so nothing else bounds their number.
  FLOE_REQUIRE(layout.width || size <= FLOE_MAX_DECOMPRESSED_BYTES, "the strings have no width");
  FLOE_SCOPED_TENSOR(made);
  if (layout.dtype == FLOE_STRING) {
    FLOE_TRY(floe_tensor_new(FLOE_STRING, &layout.shape, &made));
    FLOE_TRY(read_strings(&layout, stored, made));
  } else if (layout.is_big_endian || layout.is_fortran) {
    FLOE_TRY(floe_tensor_new(layout.dtype, &layout.shape, &made));
    floe_npy_rearrange(&layout, stored.data, made->data);
    floe_tensor_normalize(made);
  } else {
    FLOE_TRY(floe_tensor_over(mapping, stored, layout.dtype, &layout.shape, &made));
    FLOE_TRY(floe_tensor_load(made));
  }
  *tensor = floe_tensor_retain(made);
  return FLOE_OK;
}

floe_status floe_npy_read(const char *path, floe_tensor **tensor) {
  floe_mapping *mapping;
  FLOE_TRY(floe_mapping_open(path, &mapping));
  floe_status status = floe_npy_parse(mapping, tensor);
  floe_object_release(mapping);
  return status ? floe_annotate(status, "'%s'", path) : FLOE_OK;
}

floe_status floe_npy_write_header(floe_dtype dtype, size_t width, const floe_shape *shape,
                                  floe_sink *sink) {
  if (!letter_of(dtype)) {
    return floe_fail(FLOE_UNSUPPORTED, "NumPy has no type for %s", floe_dtype_name(dtype));
  }
  FLOE_SCOPED_BUFFER(header);
  floe_buffer_append(&header, MAGIC "\1\0\0\0", OPENING_SIZE + 2);
  floe_buffer_printf(&header, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                     width == 1 || dtype == FLOE_STRING ? '|' : '<', letter_of(dtype), width);
  for (int axis = 0; axis < shape->rank; axis++) {
    floe_buffer_printf(&header, "%s%" PRId64, axis ? ", " : "", shape->dims[axis]);
  }
  floe_buffer_append_text(&header, shape->rank == 1 ? ",), }" : "), }");
  floe_buffer_printf(&header, "%*s\n", (int)(-(header.size + 1) % HEADER_ALIGNMENT), "");
  FLOE_TRY(floe_buffer_status(&header));
  uint16_t size = (uint16_t)(header.size - OPENING_SIZE - 2);
  memcpy(header.data + OPENING_SIZE, &size, sizeof size);
  return sink->write(sink, header.data, header.size);
}

static floe_status write_strings(floe_tensor *tensor, floe_sink *sink) {
  FLOE_TRY(floe_tensor_load(tensor));
  const floe_bytes *strings = tensor->data;
  size_t width = 1;
  for (int64_t i = 0; i < tensor->count; i++) {
    if (strings[i].size && strings[i].data[strings[i].size - 1] == '\0') {
      return floe_fail(FLOE_UNSUPPORTED,
                       "string %" PRId64 " ends in NUL, which NumPy's strings cannot hold", i);
    }
    width = FLOE_MAX(width, strings[i].size);
  }
  FLOE_SCOPED_ARENA(arena);
  char *padded;
  FLOE_TRY(FLOE_RESERVE(&arena, padded, width));
  FLOE_TRY(floe_npy_write_header(FLOE_STRING, width, &tensor->shape, sink));
  for (int64_t i = 0; i < tensor->count; i++) {
    floe_copy(padded, strings[i].data, strings[i].size);
    memset(padded + strings[i].size, 0, width - strings[i].size);
    FLOE_TRY(floe_sink_write_chunks(sink, padded, width));
  }
  return FLOE_OK;
}

floe_status floe_npy_write(floe_tensor *tensor, floe_sink *sink) {
  if (tensor->dtype == FLOE_STRING) {
    return write_strings(tensor, sink);
  }
  FLOE_SCOPED_TENSOR(widened);
  if (tensor->dtype == FLOE_BFLOAT16) {
    FLOE_TRY(floe_tensor_convert(tensor, FLOE_FLOAT32, &widened));
    tensor = widened;
  }
  floe_dtype dtype = floe_dtype_storage(tensor->dtype);
  FLOE_TRY(floe_npy_write_header(dtype, floe_dtype_size(dtype), &tensor->shape, sink));
  return floe_tensor_stream(tensor, sink);
}
