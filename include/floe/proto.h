// Protobuf messages, for programs that speak TensorFlow's protocols. There are no message structs:
// a reader walks the bytes and takes what it wants, and a writer appends to a buffer.
//
//   floe_proto_reader reader = {message};
//   floe_proto_field field;
//   while (floe_proto_next(&reader, &field)) {
//     if (field.tag == FLOE_PROTO_BYTES(1)) { ... }
//   }
//   if (reader.failed) { ... }

#ifndef FLOE_PROTO_H
#define FLOE_PROTO_H

#include "floe/buffer.h"
#include "floe/session.h"

#ifdef __cplusplus
extern "C" {
#endif

// A tag holds a field's number and its wire type, so a field of the wrong type is an unknown one.
// BYTES is for strings, nested messages and packed numbers.
#define FLOE_PROTO_VARINT(number) ((number) << 3 | 0)
#define FLOE_PROTO_BYTES(number) ((number) << 3 | 2)
#define FLOE_PROTO_FIXED32(number) ((number) << 3 | 5)

// Reading

// Points into the message.
typedef struct floe_proto_field {
  uint32_t tag;
  uint64_t value;   // A varint, or the bits of a fixed-size number.
  floe_bytes bytes; // A payload, or the bytes that spell a number.
} floe_proto_field;

typedef struct floe_proto_reader {
  floe_bytes rest;
  bool failed; // The message is malformed.
} floe_proto_reader;

// Reads the next field. False at the end, or on an error.
FLOE_API bool floe_proto_next(floe_proto_reader *reader, floe_proto_field *field);

// Takes the next of the varints in a repeated field, packed or not, and puts it in its `value`.
FLOE_API bool floe_proto_next_varint(floe_proto_reader *reader, floe_proto_field *field);

// The last field of `message` with this tag, or all zeros. False if the message is malformed.
FLOE_API bool floe_proto_find(floe_bytes message, uint32_t tag, floe_proto_field *found);

// Reads a TensorProto of numbers or strings, which the caller releases. A short message may stand
// for a large tensor of repeated values: past `max_size` bytes of elements, that is a FLOE_LIMIT.
FLOE_API FLOE_MUST_USE floe_status floe_proto_read_tensor(floe_bytes message, size_t max_size,
                                                          floe_tensor **tensor);

typedef void floe_record_visitor(floe_bytes record, void *argument);

// Gives each record of a TFRecord file to `visit`, after checking it.
FLOE_API FLOE_MUST_USE floe_status floe_proto_read_records(const char *path,
                                                           floe_record_visitor *visit,
                                                           void *argument);

// Writing

// A varint, or the bits of a fixed-size number, as the tag says.
FLOE_API void floe_proto_put_number(floe_buffer *message, uint32_t tag, uint64_t value);
FLOE_API void floe_proto_put_bytes(floe_buffer *message, uint32_t tag, floe_bytes bytes);

// Opens a nested message, and returns the mark that ends it. They end innermost first.
FLOE_API size_t floe_proto_begin(floe_buffer *message, uint32_t tag);
FLOE_API void floe_proto_end(floe_buffer *message, size_t mark);

// A TensorShapeProto. A rank or a dimension may be -1.
FLOE_API void floe_proto_put_shape(floe_buffer *message, uint32_t tag, int rank,
                                   const int64_t *dims);

// A TensorProto with every element, in the field of its type or else as `tensor_content`.
FLOE_API void floe_proto_put_tensor(floe_buffer *message, uint32_t tag, const floe_tensor *tensor,
                                    bool as_content);

// The model's signatures, as a map from their keys to SignatureDefs.
FLOE_API void floe_proto_put_signatures(floe_buffer *message, uint32_t tag,
                                        const floe_session *session);

// Other forms

// Appends protobuf's JSON form of a message of TensorFlow's, such as "tensorflow.SignatureDef".
// Fields keep their names, and those that are absent show their defaults.
FLOE_API FLOE_MUST_USE floe_status floe_proto_write_json(floe_buffer *json, const char *type,
                                                         floe_bytes message);

typedef enum floe_schema_type {
  FLOE_SCHEMA_INT32,
  FLOE_SCHEMA_INT64,
  FLOE_SCHEMA_SINT64,
  FLOE_SCHEMA_UINT32,
  FLOE_SCHEMA_UINT64,
  FLOE_SCHEMA_BOOL,
  FLOE_SCHEMA_ENUM,
  FLOE_SCHEMA_FIXED32,
  FLOE_SCHEMA_FIXED64,
  FLOE_SCHEMA_FLOAT,
  FLOE_SCHEMA_DOUBLE,
  FLOE_SCHEMA_STRING,
  FLOE_SCHEMA_BYTES,
  FLOE_SCHEMA_MESSAGE, // A map is a repeated message with the fields `key` and `value`.
} floe_schema_type;

typedef struct floe_field_schema {
  const char *name;
  uint8_t name_size;
  uint8_t type; // A floe_schema_type.
  bool is_repeated;
  uint16_t number;
  uint16_t target; // The index of its message or its enum in the schema.
} floe_field_schema;

typedef struct floe_message_schema {
  const char *name; // With its package: "tensorflow.GraphDef".
  const floe_field_schema *fields;
  int count; // Without `fields`, a count of -1 takes any field and keeps none.
} floe_message_schema;

typedef struct floe_enum_value {
  const char *name;
  int32_t number;
} floe_enum_value;

typedef struct floe_enum_schema {
  const char *name;
  const floe_enum_value *values;
  int count;
} floe_enum_schema;

typedef struct floe_schema {
  const floe_message_schema *messages;
  const floe_enum_schema *enums;
} floe_schema;

// Translates the text form of the schema's message number `index`, and appends the wire form. A
// field that the schema lacks is an error. Errors start with "line L, column C".
FLOE_API FLOE_MUST_USE floe_status floe_proto_parse_text(const floe_schema *schema, int index,
                                                         floe_bytes text, floe_buffer *message);

#ifdef __cplusplus
}
#endif

#endif
