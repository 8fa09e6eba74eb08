// Protobuf's wire form. There are no message structs: a reader walks the bytes and takes what it
// wants, and a writer appends to a rope.
//
//   floe_wire_reader reader = floe_wire_read(bytes);
//   floe_field field;
//   while (floe_wire_next(&reader, &field)) {
//     switch (field.tag) {
//     case FLOE_PB_NODE_DEF_NAME: ...
//     }
//   }
//   return floe_wire_finish(&reader);

#pragma once

#include "base/rope.h"
#include "proto/generated/tags.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read in place");

// How a field's value is encoded. BYTES is a size and then a payload: a string, a nested message
// or packed numbers.
typedef enum floe_wire_type {
  FLOE_WIRE_VARINT = 0,
  FLOE_WIRE_FIXED64 = 1,
  FLOE_WIRE_BYTES = 2,
  FLOE_WIRE_GROUP = 3,
  FLOE_WIRE_GROUP_END = 4,
  FLOE_WIRE_FIXED32 = 5,
} floe_wire_type;

// Each field starts with a tag, which holds its number in the schema and its wire type.
static inline floe_wire_type floe_tag_type(uint64_t tag) {
  return (floe_wire_type)(tag & 7);
}

static inline uint32_t floe_tag_number(uint64_t tag) {
  return (uint32_t)(tag >> 3);
}

// The tags in a map's entry, where its key and its value are strings or messages.
enum {
  FLOE_PB_MAP_KEY = 1 << 3 | FLOE_WIRE_BYTES,
  FLOE_PB_MAP_VALUE = 2 << 3 | FLOE_WIRE_BYTES,
};

#define FLOE_MAX_VARINT_SIZE 10

// Points into the bytes being read.
typedef struct floe_field {
  uint32_t tag;     // With the wire type, so that a field of the wrong type is an unknown one.
  uint64_t value;   // A varint, the bits of a fixed-size number, or a payload's size.
  floe_bytes bytes; // A payload, or the bytes that spell a number.
  floe_bytes raw;   // The whole field, to pass it on unchanged.
} floe_field;

// An error ends the walk, and is kept for floe_wire_finish.
typedef struct floe_wire_reader {
  floe_bytes rest;
  bool failed;
} floe_wire_reader;

// A varint of several bytes. Its size is 0 if it is cut short or too long.
typedef struct floe_varint {
  uint64_t value;
  size_t size;
} floe_varint;

floe_varint floe_wire_decode_varint(floe_bytes bytes);

// The size of a group's fields and end tag, which start `rest`; 0 if they are malformed.
size_t floe_wire_measure_group(floe_bytes rest, uint32_t tag);

FLOE_FAILURE floe_status floe_wire_malformed(void);

#define FLOE_WIRE_INLINE static inline __attribute__((always_inline))

// Moves the first `size` bytes of `rest` into `taken`, if there are that many.
FLOE_WIRE_INLINE bool floe_wire_take_bytes(floe_bytes *rest, uint64_t size, floe_bytes *taken) {
  if (size > rest->size) {
    return false;
  }
  *taken = (floe_bytes){rest->data, size};
  *rest = floe_bytes_skip(*rest, size);
  return true;
}

// Takes a varint off the front of `rest`, if there is one.
FLOE_WIRE_INLINE bool floe_wire_take_varint(floe_bytes *rest, uint64_t *value) {
  floe_varint varint = __builtin_expect(rest->size && (uint8_t)rest->data[0] < 0x80, 1)
                           ? (floe_varint){(uint8_t)rest->data[0], 1}
                           : floe_wire_decode_varint(*rest);
  *value = varint.value;
  *rest = floe_bytes_skip(*rest, varint.size);
  return varint.size != 0;
}

// Takes a varint or a fixed-size number off the front of `rest`, if there is one.
FLOE_WIRE_INLINE bool floe_wire_take_scalar(floe_bytes *rest, floe_wire_type type,
                                            uint64_t *value) {
  floe_bytes bits;
  *value = 0;
  if (type == FLOE_WIRE_FIXED32 && floe_wire_take_bytes(rest, 4, &bits)) {
    memcpy(value, bits.data, 4);
    return true;
  }
  if (type == FLOE_WIRE_FIXED64 && floe_wire_take_bytes(rest, 8, &bits)) {
    memcpy(value, bits.data, 8);
    return true;
  }
  return type == FLOE_WIRE_VARINT && floe_wire_take_varint(rest, value);
}

static inline floe_wire_reader floe_wire_read(floe_bytes message) {
  return (floe_wire_reader){message, false};
}

// Ends the walk with an error. Returns false.
static inline bool floe_wire_fail(floe_wire_reader *reader) {
  *reader = (floe_wire_reader){.failed = true};
  return false;
}

// Reads the next field. False at the end, or on an error. A group comes as one field.
FLOE_WIRE_INLINE bool floe_wire_next(floe_wire_reader *reader, floe_field *field) {
  floe_bytes rest = reader->rest;
  uint64_t tag;
  if (rest.size == 0) {
    return false;
  }
  bool is_whole =
      floe_wire_take_varint(&rest, &tag) && floe_tag_number(tag) > 0 && tag <= UINT32_MAX;
  *field = (floe_field){.tag = (uint32_t)tag};
  if (__builtin_expect(floe_tag_type(tag) == FLOE_WIRE_BYTES, 1)) {
    is_whole = is_whole && floe_wire_take_varint(&rest, &field->value) &&
               floe_wire_take_bytes(&rest, field->value, &field->bytes);
  } else if (floe_tag_type(tag) == FLOE_WIRE_GROUP) {
    size_t size = floe_wire_measure_group(rest, field->tag);
    is_whole = is_whole && size && floe_wire_take_bytes(&rest, size, &field->bytes);
  } else {
    floe_bytes before = rest;
    is_whole = is_whole && floe_wire_take_scalar(&rest, floe_tag_type(tag), &field->value);
    field->bytes = (floe_bytes){before.data, before.size - rest.size};
  }
  if (__builtin_expect(!is_whole, 0)) {
    return floe_wire_fail(reader);
  }
  field->raw = (floe_bytes){reader->rest.data, reader->rest.size - rest.size};
  reader->rest = rest;
  return true;
}

// Takes the next number of a repeated field that `reader` gave, packed or not, out of its `bytes`:
//
//   case FLOE_PB_X:
//   case FLOE_PB_X_PACKED:
//     while (floe_wire_next_scalar(&reader, &field, FLOE_WIRE_VARINT)) { use(field.value); }
FLOE_WIRE_INLINE bool floe_wire_next_scalar(floe_wire_reader *reader, floe_field *field,
                                            floe_wire_type type) {
  return field->bytes.size &&
         (floe_wire_take_scalar(&field->bytes, type, &field->value) || floe_wire_fail(reader));
}

// How many numbers floe_wire_next_scalar will give, at most.
size_t floe_wire_count_scalars(const floe_field *field, floe_wire_type type);

// Splits an entry of a map that `reader` gave. A part that is left out is all zeros.
static inline bool floe_wire_entry(floe_wire_reader *reader, const floe_field *entry,
                                   floe_field *key, floe_field *value) {
  floe_wire_reader inner = floe_wire_read(entry->bytes);
  floe_field part;
  *key = *value = (floe_field){0};
  while (floe_wire_next(&inner, &part)) {
    if (floe_tag_number(part.tag) == 1) {
      *key = part;
    } else if (floe_tag_number(part.tag) == 2) {
      *value = part;
    }
  }
  return !inner.failed || floe_wire_fail(reader);
}

static inline FLOE_MUST_USE floe_status floe_wire_finish(const floe_wire_reader *reader) {
  return reader->failed ? floe_wire_malformed() : FLOE_OK;
}

// The last field of `message` with this tag, or all zeros.
FLOE_MUST_USE floe_status floe_wire_find(floe_bytes message, uint32_t tag, floe_field *found);

// Reads the next field that has this tag.
FLOE_WIRE_INLINE bool floe_wire_next_of(floe_wire_reader *reader, uint32_t tag, floe_field *field) {
  while (floe_wire_next(reader, field)) {
    if (field->tag == tag) {
      return true;
    }
  }
  return false;
}

// The payload of the first field with this tag, or nothing. What follows it is never touched.
static inline floe_bytes floe_wire_first(floe_bytes message, uint32_t tag) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  return floe_wire_next_of(&reader, tag, &field) ? field.bytes : (floe_bytes){0};
}

// floe_wire_entry, for a map from strings to strings or messages.
FLOE_MUST_USE floe_status floe_wire_split_entry(floe_bytes entry, floe_bytes *key,
                                                floe_bytes *value);

// Where the items of a repeated field lie, so that a reader can allocate for them and then walk
// only that part of their message. Other fields may lie between them.
typedef struct floe_repeated_field {
  floe_bytes span; // From the first item to the end of the last.
  size_t count;
} floe_repeated_field;

// Extends `repeated`, which starts as {0}, to an item that comes later in the same message.
static inline void floe_repeated_field_add(floe_repeated_field *repeated, const floe_field *item) {
  const char *start = repeated->count ? repeated->span.data : item->raw.data;
  repeated->span = (floe_bytes){start, (size_t)(item->raw.data - start) + item->raw.size};
  repeated->count++;
}

FLOE_MUST_USE floe_status floe_repeated_field_find(floe_bytes message, uint32_t tag,
                                                   floe_repeated_field *repeated);

static inline float floe_field_float(const floe_field *field) {
  float number;
  memcpy(&number, &field->value, sizeof number);
  return number;
}

static inline double floe_field_double(const floe_field *field) {
  double number;
  memcpy(&number, &field->value, sizeof number);
  return number;
}

// Writing never fails: floe_rope_status tells of a lack of memory. Nothing is left out for being
// zero or empty. Signed numbers, of 32 bits too, are passed sign-extended.

// Spells a varint at `target`, which has room for the longest, and returns its size.
static inline size_t floe_wire_encode_varint(char *target, uint64_t value) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) {
    target[size++] = (char)(value | 0x80);
  }
  target[size] = (char)value;
  return size + 1;
}

// Bytes that are in wire form already.
static inline void floe_wire_put_raw(floe_rope *rope, floe_bytes raw) {
  floe_buffer_append(&rope->buffer, raw.data, raw.size);
}

// A number without a tag, as between floe_wire_begin and floe_wire_end of a packed field.
FLOE_WIRE_INLINE void floe_wire_put_element(floe_rope *rope, floe_wire_type type, uint64_t value) {
  char *target = floe_buffer_extend(&rope->buffer, FLOE_MAX_VARINT_SIZE);
  if (!target) {
    return;
  }
  rope->buffer.size -= FLOE_MAX_VARINT_SIZE;
  if (type == FLOE_WIRE_FIXED32 || type == FLOE_WIRE_FIXED64) {
    memcpy(target, &value, 8);
    rope->buffer.size += type == FLOE_WIRE_FIXED32 ? 4 : 8;
  } else {
    rope->buffer.size += floe_wire_encode_varint(target, value);
  }
}

void floe_wire_put_long_scalar(floe_rope *rope, uint32_t tag, uint64_t value);

// A varint, the bits of a fixed-size number or the size of a payload, as the tag says.
FLOE_WIRE_INLINE void floe_wire_put_scalar(floe_rope *rope, uint32_t tag, uint64_t value) {
  bool is_fixed =
      floe_tag_type(tag) == FLOE_WIRE_FIXED32 || floe_tag_type(tag) == FLOE_WIRE_FIXED64;
  if (tag < 0x80 && value < 0x80 && !is_fixed) {
    floe_buffer_append(&rope->buffer, (char[]){(char)tag, (char)value}, 2);
  } else {
    floe_wire_put_long_scalar(rope, tag, value);
  }
}

static inline void floe_wire_put_varint(floe_rope *rope, uint32_t tag, int64_t value) {
  floe_wire_put_scalar(rope, tag, (uint64_t)value);
}

void floe_wire_put_float(floe_rope *rope, uint32_t tag, float value);
void floe_wire_put_bytes(floe_rope *rope, uint32_t tag, floe_bytes bytes);

static inline void floe_wire_put_text(floe_rope *rope, uint32_t tag, const char *text) {
  floe_wire_put_bytes(rope, tag, floe_bytes_of(text));
}

// Retains the source, which is not read until the rope is.
void floe_wire_put_source(floe_rope *rope, uint32_t tag, floe_source *source);

// Where a payload began.
typedef struct floe_wire_mark {
  size_t offset;
  size_t splice_count;
  size_t spliced_size;
} floe_wire_mark;

// Opens a nested message, or any payload whose size is not known yet. They end innermost first.
static inline floe_wire_mark floe_wire_begin(floe_rope *rope, uint32_t tag) {
  floe_wire_put_scalar(rope, tag, 0);
  return (floe_wire_mark){rope->buffer.size, rope->splices.count, rope->spliced_size};
}

// Writes a size that needs more than the one byte that floe_wire_begin left for it.
void floe_wire_end_long(floe_rope *rope, floe_wire_mark mark, size_t size);

static inline void floe_wire_end(floe_rope *rope, floe_wire_mark mark) {
  size_t size = floe_rope_size(rope) - mark.offset - mark.spliced_size;
  if (size >= 0x80) {
    floe_wire_end_long(rope, mark, size);
  } else if (!rope->buffer.failed) {
    rope->buffer.data[mark.offset - 1] = (char)size;
  }
}
