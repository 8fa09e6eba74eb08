// Tensors as JSON, by TensorFlow Serving's rules: nested lists, bare NaN, Infinity and -Infinity,
// and {"b64": "..."} for bytes. Text is read in one pass, straight into tensors.
//
//   floe_json_reader reader = floe_json_read(text);
//   floe_bytes key;
//   floe_json_enter(&reader, FLOE_JSON_OBJECT);
//   while (floe_json_next_member(&reader, &key)) {
//     if (is_wanted(key)) {
//       floe_json_read_tensor(&reader, FLOE_FLOAT32, &tensor);
//     } else {
//       floe_json_skip(&reader);
//     }
//   }
//   return floe_json_finish(&reader);

#ifndef FLOE_JSON_H
#define FLOE_JSON_H

#include "floe/buffer.h"
#include "floe/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Reading

typedef enum floe_json_kind {
  FLOE_JSON_NOTHING, // The end of the text, an error, or something that starts no value.
  FLOE_JSON_NULL,
  FLOE_JSON_BOOL,
  FLOE_JSON_NUMBER,
  FLOE_JSON_STRING,
  FLOE_JSON_LIST,
  FLOE_JSON_OBJECT,
} floe_json_kind;

// The first error is kept for floe_json_finish. From then on, every read returns false.
typedef struct floe_json_reader {
  // For text that people type: 0 and 1 are bools too, a feature may mix integers with fractions,
  // and an object that is given for a string stands for a serialized tf.Example.
  bool is_lenient;
  // The rest is the reader's own.
  bool is_at_first_item;
  int depth;
  const char *start;
  const char *next;
  const char *end;
  floe_buffer unescaped;
  floe_status error;
} floe_json_reader;

// Borrows `text`, which needs no NUL and may start with a byte order mark.
FLOE_API floe_json_reader floe_json_read(floe_bytes text);

// Frees what the reader holds, and returns its error.
FLOE_API FLOE_MUST_USE floe_status floe_json_finish(floe_json_reader *reader);

// The kind of the next value, which stays unread.
FLOE_API floe_json_kind floe_json_peek(floe_json_reader *reader);

// Fails unless only white space is left.
FLOE_API bool floe_json_expect_end(floe_json_reader *reader);

// Reads the opening bracket of a list or an object.
FLOE_API bool floe_json_enter(floe_json_reader *reader, floe_json_kind kind);

// Moves to the next value of the list or the object, which the caller must then read or skip. False
// after the closing bracket. A key is valid until the next read.
FLOE_API bool floe_json_next_item(floe_json_reader *reader);
FLOE_API bool floe_json_next_member(floe_json_reader *reader, floe_bytes *key);

// Checks the next value and passes over it. Returns its text.
FLOE_API floe_bytes floe_json_skip(floe_json_reader *reader);

// Whether the next value is {"b64": "..."}, with that key alone. It stays unread.
FLOE_API bool floe_json_is_base64(floe_json_reader *reader);

// Reads a string, which is valid until the next read. Bytes that are no UTF-8 are kept as they are.
FLOE_API bool floe_json_read_string(floe_json_reader *reader, floe_bytes *text);

// Reads one element of a tensor. Floats are rounded correctly. An integer must fit its type, and
// have no fraction or exponent. The text of a string is valid until the next read.
FLOE_API bool floe_json_read_element(floe_json_reader *reader, floe_dtype dtype, void *element);

// Reads a value or nested lists, which give the shape. The caller releases the tensor.
FLOE_API bool floe_json_read_tensor(floe_json_reader *reader, floe_dtype dtype,
                                    floe_tensor **tensor);

// Reads an object such as {"age": 22, "tags": ["a", "b"]}, and appends it as a serialized
// tf.Example. 1 and true are int64s, and 1.0 is a float.
FLOE_API bool floe_json_read_example(floe_json_reader *reader, floe_buffer *example);

// Values of one shape that are read one by one, and stacked along a new first axis. Starts as
// {.dtype = ...}.
typedef struct floe_json_rows {
  floe_dtype dtype;
  int64_t count;
  // The rest is its own.
  int rank;
  int64_t dims[12];
  floe_buffer elements;
  floe_buffer text;
} floe_json_rows;

// Reads one more row. A failure leaves `rows` as they were.
FLOE_API bool floe_json_read_row(floe_json_reader *reader, floe_json_rows *rows);

// Makes the tensor, which the caller releases, and empties `rows` for the next batch.
FLOE_API FLOE_MUST_USE floe_status floe_json_rows_stack(floe_json_rows *rows, floe_tensor **tensor);

FLOE_API void floe_json_rows_free(floe_json_rows *rows);

// Writing

// In quotes. Each byte that is no UTF-8 becomes U+FFFD.
FLOE_API void floe_json_write_string(floe_buffer *json, floe_bytes text);

// Whether the functions below take the type: all but resources, variants and the narrowest types.
FLOE_API bool floe_json_can_write(floe_dtype dtype);

// A float gets the fewest digits that read back as it, and ".0" if it would look like an integer. A
// complex number is a list of two. A string becomes {"b64": "..."} if it is no UTF-8, or with
// `as_base64`.
FLOE_API void floe_json_write_element(floe_buffer *json, floe_dtype dtype, const void *element,
                                      bool as_base64);

// All of a tensor, or one slice along its first axis, as nested lists.
FLOE_API void floe_json_write_tensor(floe_buffer *json, const floe_tensor *tensor, bool as_base64);
FLOE_API void floe_json_write_row(floe_buffer *json, const floe_tensor *tensor, int64_t row,
                                  bool as_base64);

#ifdef __cplusplus
}
#endif

#endif
