#include "api/verify/strings.h"

#include "floe/op.h"
#include "ops/text/example.h"
#include "proto/wire.h"

#define WAV_RATE 16000
#define RAW_BYTES 64
// Records may hold records. Past this depth, they hold words.
#define DEEPEST_RECORD 3

// How to write one string.
typedef struct {
  const floe_recipe *recipe;
  floe_philox *generator;
  int depth; // Of the records around it.
} string_writer;

static floe_status write_string(const string_writer *self, const floe_demands *demands,
                                floe_buffer *text);

// Common words, so that a vocabulary has some of them.
static void write_words(floe_philox *generator, floe_buffer *text) {
  static const char *const words[] = {"the", "a", "of", "good", "not", "time", "The", "1", "new"};
  uint32_t count = 1 + floe_philox_word(generator) % 3;
  for (uint32_t i = 0; i < count; i++) {
    floe_buffer_printf(text, "%s%s", i ? " " : "",
                       words[floe_philox_word(generator) % FLOE_COUNT(words)]);
  }
}

static void write_digits(int count, char separator, floe_philox *generator, floe_buffer *text) {
  for (int i = 0; i < count; i++) {
    if (i) {
      floe_buffer_append_char(text, separator);
    }
    floe_buffer_printf(text, "%u", floe_philox_word(generator) % 10);
  }
}

// Bytes below 64 spell no NaN and no huge number in any type.
static void write_noise(int64_t count, floe_philox *generator, floe_buffer *text) {
  for (int64_t i = 0; i < count; i++) {
    floe_buffer_append_char(text, (char)(floe_philox_word(generator) % 64));
  }
}

static void write_little_endian(const uint32_t *words, size_t count, floe_buffer *text) {
  floe_buffer_append(text, words, count * sizeof *words);
}

// A second of 16-bit noise in one channel.
static void write_wav(floe_philox *generator, floe_buffer *text) {
  const uint32_t bytes = 2 * WAV_RATE;
  // Pairs of 16-bit fields: PCM and the channels; the bytes of a frame and the bits of a sample.
  const uint32_t format[] = {16, 1 | 1 << 16, WAV_RATE, bytes, 2 | 16 << 16};
  floe_buffer_append_text(text, "RIFF");
  write_little_endian(&(uint32_t){36 + bytes}, 1, text);
  floe_buffer_append_text(text, "WAVEfmt ");
  write_little_endian(format, FLOE_COUNT(format), text);
  floe_buffer_append_text(text, "data");
  write_little_endian(&bytes, 1, text);
  write_noise(bytes, generator, text);
}

static void write_bmp(uint32_t size, floe_philox *generator, floe_buffer *text) {
  const uint32_t header_bytes = 54;
  const uint32_t bytes = (3 * size + 3) / 4 * 4 * size;
  // One plane of 24 bits. The rest of the header is zeros: no compression and no palette.
  const uint32_t header[13] = {header_bytes + bytes, 0, header_bytes, 40, size, size, 1 | 24 << 16};
  floe_buffer_append_text(text, "BM");
  write_little_endian(header, FLOE_COUNT(header), text);
  write_noise(bytes, generator, text);
}

static floe_status write_encoded(const char *op, floe_tensor *operand, floe_buffer *text) {
  FLOE_SCOPED_TENSOR(encoded);
  FLOE_TRY(floe_op_evaluate(op, NULL, &operand, 1, &encoded, 1));
  const floe_bytes *bytes = encoded->data;
  floe_buffer_append(text, bytes->data, bytes->size);
  return FLOE_OK;
}

static floe_status write_image(const char *op, int64_t size, floe_philox *generator,
                               floe_buffer *text) {
  FLOE_SCOPED_TENSOR(pixels);
  FLOE_TRY(floe_tensor_new(FLOE_UINT8, FLOE_SHAPE(size, size, 3), &pixels));
  for (int64_t i = 0; i < pixels->count; i++) {
    ((uint8_t *)pixels->data)[i] = (uint8_t)floe_philox_word(generator);
  }
  return write_encoded(op, pixels, text);
}

// Of a feature or a feature list whose length the parser leaves open.
static int open_length(const string_writer *self) {
  return self->recipe->is_wide ? 2 : 1;
}

static floe_status put_strings(const string_writer *self, floe_rope *rope,
                               const floe_feature_spec *feature, int64_t count) {
  string_writer inner = {self->recipe, self->generator, self->depth + 1};
  floe_demands demands;
  FLOE_TRY(floe_demands_find(feature->values, &demands));
  for (int64_t i = 0; i < count; i++) {
    FLOE_SCOPED_BUFFER(text);
    FLOE_TRY(write_string(&inner, &demands, &text));
    floe_wire_put_bytes(rope, FLOE_PB_BYTES_LIST_VALUE, floe_buffer_bytes(&text));
  }
  return FLOE_OK;
}

static floe_status put_feature(const string_writer *self, floe_rope *rope,
                               const floe_feature_spec *feature, uint32_t tag) {
  floe_dtype dtype = feature->values->dtype;
  int64_t count = feature->is_open ? open_length(self) * feature->count : feature->count;
  FLOE_REQUIRE(count <= FLOE_MAX_LIST_LENGTH, "feature '%.*s' is too long to make up",
               FLOE_SHOW(feature->key));
  floe_wire_mark whole = floe_wire_begin(rope, tag);
  floe_wire_mark list;
  if (dtype == FLOE_STRING) {
    list = floe_wire_begin(rope, FLOE_PB_FEATURE_BYTES_LIST);
    FLOE_TRY(put_strings(self, rope, feature, count));
  } else if (dtype == FLOE_FLOAT32) {
    list = floe_wire_begin(rope, FLOE_PB_FEATURE_FLOAT_LIST);
    for (int64_t i = 0; i < count; i++) {
      floe_wire_put_float(rope, FLOE_PB_FLOAT_LIST_VALUE,
                          (float)floe_philox_double(self->generator));
    }
  } else {
    list = floe_wire_begin(rope, FLOE_PB_FEATURE_INT64_LIST);
    for (int64_t i = 0; i < count; i++) {
      floe_wire_put_varint(rope, FLOE_PB_INT64_LIST_VALUE, floe_philox_word(self->generator) % 2);
    }
  }
  floe_wire_end(rope, list);
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

// A message's maps are merged, so each feature may come in a map of its own. The context of a
// tf.SequenceExample has the form and the place of a tf.Example's features.
static floe_status put_entry(const string_writer *self, floe_rope *rope,
                             const floe_feature_spec *feature) {
  floe_wire_mark map = floe_wire_begin(
      rope, feature->is_list ? FLOE_PB_SEQUENCE_EXAMPLE_FEATURE_LISTS : FLOE_PB_EXAMPLE_FEATURES);
  floe_wire_mark entry = floe_wire_begin(rope, FLOE_PB_FEATURES_FEATURE);
  floe_wire_put_bytes(rope, FLOE_PB_MAP_KEY, feature->key);
  if (feature->is_list) {
    floe_wire_mark steps = floe_wire_begin(rope, FLOE_PB_MAP_VALUE);
    for (int i = 0; i < open_length(self); i++) {
      FLOE_TRY(put_feature(self, rope, feature, FLOE_PB_FEATURE_LIST_FEATURE));
    }
    floe_wire_end(rope, steps);
  } else {
    FLOE_TRY(put_feature(self, rope, feature, FLOE_PB_MAP_VALUE));
  }
  floe_wire_end(rope, entry);
  floe_wire_end(rope, map);
  return FLOE_OK;
}

static floe_status write_example(const string_writer *self, floe_node *parser, floe_buffer *text) {
  FLOE_SCOPED_ROPE(rope);
  floe_feature_specs features = {0};
  floe_bytes record;
  FLOE_TRY(floe_example_list_features(parser, &rope.arena, &features));
  for (size_t i = 0; i < features.count; i++) {
    FLOE_TRY(put_entry(self, &rope, &features.items[i]));
  }
  FLOE_TRY(floe_rope_flatten(&rope, &rope.arena, &record));
  floe_buffer_append(text, record.data, record.size);
  return FLOE_OK;
}

static floe_status write_content(const string_writer *self, const floe_demands *demands,
                                 floe_buffer *text) {
  floe_node *consumer = demands->consumer;
  floe_philox *generator = self->generator;
  int64_t size = self->recipe->sizes[1];
  switch (self->depth > DEEPEST_RECORD ? FLOE_CONTENT_ANY : demands->content) {
  case FLOE_CONTENT_JPEG:
    return write_image("EncodeJpeg", size, generator, text);
  case FLOE_CONTENT_PNG:
    return write_image("EncodePng", size, generator, text);
  case FLOE_CONTENT_EXAMPLE:
    return write_example(self, consumer, text);
  case FLOE_CONTENT_BMP:
    write_bmp((uint32_t)size, generator, text);
    break;
  case FLOE_CONTENT_WAV:
    write_wav(generator, text);
    break;
  case FLOE_CONTENT_RAW:
    write_noise(RAW_BYTES, generator, text);
    break;
  case FLOE_CONTENT_NUMERAL:
    write_digits(1, ' ', generator, text);
    break;
  case FLOE_CONTENT_CSV:
    write_digits(consumer->output_count, *floe_node_text(consumer, "field_delim", ","), generator,
                 text);
    break;
  default:
    write_words(generator, text);
  }
  return FLOE_OK;
}

static floe_status write_string(const string_writer *self, const floe_demands *demands,
                                floe_buffer *text) {
  FLOE_TRY(write_content(self, demands, text));
  if (demands->is_base64) {
    FLOE_SCOPED_TENSOR(plain);
    floe_bytes bytes = floe_buffer_bytes(text);
    FLOE_TRY(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &bytes, &plain));
    text->size = 0;
    FLOE_TRY(write_encoded("EncodeBase64", plain, text));
  }
  return floe_buffer_status(text);
}

floe_status floe_make_up_string(const floe_demands *demands, const floe_recipe *recipe,
                                floe_philox *generator, floe_arena *arena, floe_bytes *string) {
  FLOE_SCOPED_BUFFER(text);
  FLOE_TRY(write_string(&(string_writer){recipe, generator}, demands, &text));
  string->size = text.size;
  return floe_arena_text(arena, floe_buffer_bytes(&text), &string->data);
}
