#include "formats/tensor_proto.h"
#include "tensor/small_types.h"

// Past this many bytes, a tensor of one value is written as that value. Smaller ones are spelt out,
// since not every reader of graphs knows the short form.
#define LARGE_SPLAT (16 << 10)

floe_status floe_shape_proto_read(floe_bytes message, floe_shape *shape) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  bool is_unranked = false;
  shape->rank = 0;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_TENSOR_SHAPE_PROTO_DIM) {
      floe_field size;
      FLOE_TRY(floe_wire_find(field.bytes, FLOE_PB_TENSOR_SHAPE_PROTO_DIM_SIZE, &size));
      int64_t dim = (int64_t)size.value;
      FLOE_REQUIRE(dim >= FLOE_UNKNOWN, "a shape has the dimension %" PRId64, dim);
      FLOE_TRY(floe_shape_append(shape, dim));
    } else if (field.tag == FLOE_PB_TENSOR_SHAPE_PROTO_UNKNOWN_RANK) {
      is_unranked = field.value != 0;
    }
  }
  if (is_unranked && shape->rank == 0) {
    shape->rank = FLOE_UNKNOWN;
  }
  return floe_wire_finish(&reader);
}

void floe_shape_proto_write(floe_rope *rope, uint32_t tag, const floe_shape *shape) {
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  if (shape->rank < 0) {
    floe_wire_put_varint(rope, FLOE_PB_TENSOR_SHAPE_PROTO_UNKNOWN_RANK, true);
  }
  for (int axis = 0; axis < shape->rank; axis++) {
    floe_wire_mark dim = floe_wire_begin(rope, FLOE_PB_TENSOR_SHAPE_PROTO_DIM);
    if (shape->dims[axis]) {
      floe_wire_put_varint(rope, FLOE_PB_TENSOR_SHAPE_PROTO_DIM_SIZE, shape->dims[axis]);
    }
    floe_wire_end(rope, dim);
  }
  floe_wire_end(rope, whole);
}

// The field that lists a type's values, with the wire type of one value. float8_val is one run of
// bytes rather than a list.
static uint32_t value_tag(floe_dtype dtype) {
  switch (dtype) {
  case FLOE_FLOAT32:
    return FLOE_PB_TENSOR_PROTO_FLOAT_VAL;
  case FLOE_FLOAT64:
    return FLOE_PB_TENSOR_PROTO_DOUBLE_VAL;
  case FLOE_FLOAT16:
  case FLOE_BFLOAT16:
    return FLOE_PB_TENSOR_PROTO_HALF_VAL;
  case FLOE_FLOAT8_E5M2:
  case FLOE_FLOAT8_E4M3FN:
    return FLOE_PB_TENSOR_PROTO_FLOAT8_VAL;
  case FLOE_COMPLEX64:
    return FLOE_PB_TENSOR_PROTO_SCOMPLEX_VAL;
  case FLOE_COMPLEX128:
    return FLOE_PB_TENSOR_PROTO_DCOMPLEX_VAL;
  case FLOE_INT64:
    return FLOE_PB_TENSOR_PROTO_INT64_VAL;
  case FLOE_UINT32:
    return FLOE_PB_TENSOR_PROTO_UINT32_VAL;
  case FLOE_UINT64:
    return FLOE_PB_TENSOR_PROTO_UINT64_VAL;
  case FLOE_BOOL:
    return FLOE_PB_TENSOR_PROTO_BOOL_VAL;
  case FLOE_STRING:
    return FLOE_PB_TENSOR_PROTO_STRING_VAL;
  default:
    return FLOE_PB_TENSOR_PROTO_INT_VAL;
  }
}

static uint32_t packed(uint32_t tag) {
  return (tag & ~7U) | FLOE_WIRE_BYTES;
}

// Whether a packed list of the type is its elements as they lie in memory.
static bool is_verbatim(floe_dtype dtype) {
  return dtype != FLOE_STRING && (value_tag(dtype) & 7) != FLOE_WIRE_VARINT;
}

floe_status floe_tensor_over(floe_mapping *mapping, floe_bytes bytes, floe_dtype dtype,
                             const floe_shape *shape, floe_tensor **tensor) {
  size_t size;
  FLOE_TRY(floe_tensor_measure(dtype, shape, &size));
  FLOE_REQUIRE(size == bytes.size, "a %s tensor of shape %s takes %zu bytes, but has %zu",
               floe_dtype_name(dtype), floe_shape_show(shape).text, size, bytes.size);
  if (!mapping || size <= FLOE_SMALL_TENSOR) {
    return floe_tensor_from(dtype, shape, bytes.data, tensor);
  }
  floe_source *source;
  FLOE_TRY(floe_mapping_source(mapping, (size_t)(bytes.data - mapping->bytes.data), size, &source));
  floe_status status = floe_tensor_defer(dtype, shape, source, tensor);
  floe_object_release(source);
  return status;
}

floe_status floe_tensor_take_sizes(floe_bytes *rest, const floe_shape *shape,
                                   floe_tensor **strings) {
  FLOE_REQUIRE((uint64_t)floe_shape_count(shape) <= rest->size,
               "%zu bytes are too few for strings of shape %s", rest->size,
               floe_shape_show(shape).text);
  FLOE_SCOPED_TENSOR(made);
  FLOE_TRY(floe_tensor_new(FLOE_STRING, shape, &made));
  for (int64_t i = 0; i < made->count; i++) {
    uint64_t size;
    FLOE_REQUIRE(floe_wire_take_varint(rest, &size), "the size of string %" PRId64 " is cut", i);
    ((floe_bytes *)made->data)[i].size = size;
  }
  *strings = floe_tensor_retain(made);
  return FLOE_OK;
}

floe_status floe_tensor_split_text(floe_tensor *strings, floe_bytes text) {
  floe_bytes *elements = strings->data;
  for (int64_t i = 0; i < strings->count; i++) {
    FLOE_REQUIRE(floe_wire_take_bytes(&text, elements[i].size, &elements[i]),
                 "string %" PRId64 " runs past the end of its tensor", i);
  }
  FLOE_REQUIRE(text.size == 0, "%zu bytes follow a tensor's last string", text.size);
  return floe_tensor_seal(strings);
}

static floe_status read_string_content(floe_bytes content, const floe_shape *shape,
                                       floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(strings);
  FLOE_TRY(floe_tensor_take_sizes(&content, shape, &strings));
  FLOE_TRY(floe_tensor_split_text(strings, content));
  *tensor = floe_tensor_retain(strings);
  return FLOE_OK;
}

// What a message lists of one type's values.
typedef struct {
  floe_bytes message;
  floe_dtype dtype;
  size_t count;
  size_t runs; // The fields that they come in.
  floe_bytes last_run;
} value_list;

static floe_status find_values(floe_bytes message, floe_dtype dtype, value_list *list) {
  uint32_t tag = value_tag(dtype);
  floe_wire_type type = floe_tag_type(tag);
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  size_t size = 0;
  *list = (value_list){message, dtype};
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == tag || field.tag == packed(tag)) {
      list->runs++;
      list->last_run = field.bytes;
      size += field.bytes.size;
      list->count += type == FLOE_WIRE_VARINT ? floe_wire_count_scalars(&field, type) : 1;
      bool is_cut = (type == FLOE_WIRE_FIXED32 && field.bytes.size % 4) ||
                    (type == FLOE_WIRE_FIXED64 && field.bytes.size % 8);
      if (is_cut) {
        floe_wire_fail(&reader);
      }
    }
  }
  if (is_verbatim(dtype)) {
    list->count = size / floe_dtype_size(dtype);
  }
  return floe_wire_finish(&reader);
}

// Fills the tensor with as many values as both have.
static floe_status copy_values(const value_list *list, floe_tensor *tensor) {
  uint32_t tag = value_tag(list->dtype);
  size_t element = floe_dtype_size(list->dtype);
  char *next = tensor->data;
  const char *end = next + FLOE_MIN((size_t)tensor->count, list->count) * element;
  floe_wire_reader reader = floe_wire_read(list->message);
  floe_field field;
  while (next < end && floe_wire_next(&reader, &field)) {
    if (field.tag != tag && field.tag != packed(tag)) {
      continue;
    }
    if (list->dtype == FLOE_STRING) {
      next = mempcpy(next, &field.bytes, element);
    } else if (is_verbatim(list->dtype)) {
      next = mempcpy(next, field.bytes.data, FLOE_MIN(field.bytes.size, (size_t)(end - next)));
    } else {
      while (next < end && floe_wire_next_scalar(&reader, &field, FLOE_WIRE_VARINT)) {
        uint64_t value = list->dtype == FLOE_BOOL ? field.value != 0 : field.value;
        value = floe_dtype_is_int4(list->dtype) ? value & 0xf : value;
        next = mempcpy(next, &value, element);
      }
    }
  }
  return floe_wire_finish(&reader);
}

// A plain tensor with the list's values, and the last of them, or else zeros, in the rest.
static floe_status expand_values(const value_list *list, const floe_shape *shape,
                                 floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(made);
  FLOE_TRY(floe_tensor_new(list->dtype, shape, &made));
  FLOE_TRY(copy_values(list, made));
  size_t element = floe_dtype_size(list->dtype);
  char *data = made->data;
  if (list->count == 0 && list->dtype != FLOE_STRING) {
    memset(data, 0, floe_tensor_size(made));
  }
  for (size_t i = list->count; i > 0 && i < (size_t)made->count; i++) {
    memcpy(data + i * element, data + (i - 1) * element, element);
  }
  FLOE_TRY(floe_tensor_seal(made));
  *tensor = floe_tensor_retain(made);
  return FLOE_OK;
}

static floe_status read_values(floe_mapping *mapping, const value_list *list,
                               const floe_shape *shape, floe_tensor **tensor) {
  size_t size;
  FLOE_TRY(floe_tensor_measure(list->dtype, shape, &size));
  if (is_verbatim(list->dtype) && list->runs == 1 && list->last_run.size == size) {
    return floe_tensor_over(mapping, list->last_run, list->dtype, shape, tensor);
  }
  // A long string that is repeated makes a large tensor out of few elements.
  bool is_small = size <= FLOE_SMALL_TENSOR && list->message.size <= FLOE_SMALL_TENSOR;
  if (is_small || list->count >= (size_t)floe_shape_count(shape) || size == 0) {
    return expand_values(list, shape, tensor);
  }
  FLOE_SCOPED_TENSOR(start);
  FLOE_TRY(expand_values(list, FLOE_SHAPE((int64_t)FLOE_MAX(list->count, 1)), &start));
  return floe_tensor_repeat(start, shape, tensor);
}

floe_status floe_tensor_proto_read_values(floe_mapping *mapping, floe_bytes message,
                                          floe_dtype dtype, const floe_shape *shape,
                                          floe_tensor **tensor) {
  size_t size;
  value_list list;
  FLOE_TRY(floe_tensor_measure(dtype, shape, &size));
  FLOE_TRY(find_values(message, dtype, &list));
  FLOE_REQUIRE(list.count == (size_t)floe_shape_count(shape), "a tensor of shape %s has %zu values",
               floe_shape_show(shape).text, list.count);
  return read_values(mapping, &list, shape, tensor);
}

typedef struct {
  floe_object object;
  size_t size;
  char message[];
} opaque;

static void destroy_opaque(floe_object *object) {
  (void)object;
}

static const floe_class opaque_class = {"serialized tensor", destroy_opaque};

static floe_status read_opaque(floe_bytes message, floe_dtype dtype, floe_tensor **tensor) {
  opaque *kept = floe_object_new(&opaque_class, sizeof *kept + message.size);
  if (!kept) {
    return floe_no_memory();
  }
  kept->size = message.size;
  floe_copy(kept->message, message.data, message.size);
  floe_status status = floe_tensor_handle(dtype, &kept->object, tensor);
  floe_object_release(kept);
  return status;
}

bool floe_tensor_proto_opaque(const floe_tensor *tensor, floe_bytes *message) {
  if (!tensor->object || tensor->object->class != &opaque_class) {
    return false;
  }
  const opaque *kept = (const opaque *)tensor->object;
  *message = (floe_bytes){kept->message, kept->size};
  return true;
}

floe_status floe_tensor_proto_read(floe_mapping *mapping, floe_bytes message,
                                   floe_tensor **tensor) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  uint64_t type = FLOE_NO_TYPE;
  floe_shape shape = {0};
  floe_bytes content = {0};
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_TENSOR_PROTO_DTYPE) {
      type = field.value;
    } else if (field.tag == FLOE_PB_TENSOR_PROTO_TENSOR_SHAPE) {
      FLOE_TRY(floe_shape_proto_read(field.bytes, &shape));
    } else if (field.tag == FLOE_PB_TENSOR_PROTO_TENSOR_CONTENT) {
      content = field.bytes;
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  FLOE_REQUIRE(type != FLOE_NO_TYPE && type < FLOE_REFERENCE, "a tensor has no valid type");
  floe_dtype dtype = (floe_dtype)type;
  if (floe_dtype_size(dtype) == 0) {
    return read_opaque(message, dtype, tensor);
  }
  // TensorFlow takes a tensor of unknown rank for a scalar.
  shape.rank = FLOE_MAX(shape.rank, 0);
  if (content.size == 0 || floe_shape_count(&shape) == 0) {
    value_list list;
    FLOE_TRY(find_values(message, dtype, &list));
    return read_values(mapping, &list, &shape, tensor);
  }
  return dtype == FLOE_STRING ? read_string_content(content, &shape, tensor)
                              : floe_tensor_over(mapping, content, dtype, &shape, tensor);
}

// An element as its list holds it: the bits of a 16-bit float, or an integer.
static uint64_t listed_value(const floe_tensor *tensor, int64_t index) {
  if (floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT)) {
    return ((const uint16_t *)tensor->data)[index];
  }
  if (floe_dtype_is_int4(tensor->dtype)) {
    int nibble = ((const uint8_t *)tensor->data)[index] & 0xf;
    return (uint64_t)(tensor->dtype == FLOE_INT4 ? (nibble ^ 8) - 8 : nibble);
  }
  return (uint64_t)floe_tensor_integer(tensor, index);
}

// Lists the first `count` elements of a loaded tensor.
static void list_values(floe_rope *rope, const floe_tensor *tensor, int64_t count) {
  uint32_t tag = packed(value_tag(tensor->dtype));
  if (tensor->dtype == FLOE_STRING) {
    for (int64_t i = 0; i < count; i++) {
      floe_wire_put_bytes(rope, tag, ((const floe_bytes *)tensor->data)[i]);
    }
  } else if (is_verbatim(tensor->dtype)) {
    size_t size = (size_t)count * floe_dtype_size(tensor->dtype);
    floe_wire_put_bytes(rope, tag, (floe_bytes){tensor->data, size});
  } else {
    floe_wire_mark list = floe_wire_begin(rope, tag);
    for (int64_t i = 0; i < count; i++) {
      floe_wire_put_element(rope, FLOE_WIRE_VARINT, listed_value(tensor, i));
    }
    floe_wire_end(rope, list);
  }
}

static floe_status write_values(floe_rope *rope, floe_tensor *tensor, int64_t count) {
  FLOE_TRY(floe_tensor_load(tensor));
  list_values(rope, tensor, count);
  return FLOE_OK;
}

static bool is_large_splat(const floe_tensor *tensor) {
  size_t size = floe_tensor_size(tensor);
  size_t element = floe_dtype_size(tensor->dtype);
  return size > LARGE_SPLAT && floe_tensor_is_loaded(tensor) &&
         memcmp(tensor->data, (const char *)tensor->data + element, size - element) == 0;
}

static floe_status write_elements(floe_rope *rope, floe_tensor *tensor) {
  floe_tensor *start = floe_tensor_repeated(tensor);
  if (tensor->count == 0) {
    return FLOE_OK;
  }
  if (start) {
    return write_values(rope, start, FLOE_MIN(start->count, tensor->count));
  }
  if (tensor->count == 1 || is_large_splat(tensor)) {
    return write_values(rope, tensor, 1);
  }
  if (tensor->dtype == FLOE_STRING || floe_dtype_is_int4(tensor->dtype)) {
    return write_values(rope, tensor, tensor->count);
  }
  size_t size = floe_tensor_size(tensor);
  if (size <= FLOE_SMALL_TENSOR) {
    FLOE_TRY(floe_tensor_load(tensor));
    floe_wire_put_bytes(rope, FLOE_PB_TENSOR_PROTO_TENSOR_CONTENT,
                        (floe_bytes){tensor->data, size});
    return FLOE_OK;
  }
  floe_source *source;
  FLOE_TRY(floe_tensor_source(tensor, &source));
  floe_wire_put_source(rope, FLOE_PB_TENSOR_PROTO_TENSOR_CONTENT, source);
  floe_object_release(source);
  return FLOE_OK;
}

floe_status floe_tensor_proto_write(floe_rope *rope, uint32_t tag, floe_tensor *tensor) {
  floe_bytes message;
  if (floe_tensor_proto_opaque(tensor, &message)) {
    floe_wire_put_bytes(rope, tag, message);
    return FLOE_OK;
  }
  if (floe_dtype_size(tensor->dtype) == 0) {
    return floe_fail(FLOE_UNSUPPORTED, "a %s cannot be written as a constant",
                     tensor->object ? tensor->object->class->name : "handle");
  }
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  floe_wire_put_varint(rope, FLOE_PB_TENSOR_PROTO_DTYPE, tensor->dtype);
  floe_shape_proto_write(rope, FLOE_PB_TENSOR_PROTO_TENSOR_SHAPE, &tensor->shape);
  FLOE_TRY(write_elements(rope, tensor));
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

void floe_tensor_proto_write_in_full(floe_rope *rope, uint32_t tag, const floe_tensor *tensor,
                                     bool as_content) {
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  floe_wire_put_varint(rope, FLOE_PB_TENSOR_PROTO_DTYPE, tensor->dtype);
  floe_shape_proto_write(rope, FLOE_PB_TENSOR_PROTO_TENSOR_SHAPE, &tensor->shape);
  // Clients read strings from their own field alone.
  if (as_content && tensor->dtype != FLOE_STRING) {
    floe_wire_put_bytes(rope, FLOE_PB_TENSOR_PROTO_TENSOR_CONTENT,
                        (floe_bytes){tensor->data, floe_tensor_size(tensor)});
  } else if (tensor->count > 0) {
    list_values(rope, tensor, tensor->count);
  }
  floe_wire_end(rope, whole);
}
