#include "convert/keras/layers/lookup.h"

#include <stdlib.h>

#include "convert/keras/config.h"
#include "formats/zip.h"

keras_encoding floe_keras_encoding(keras_layer *self) {
  // The last two are early spellings.
  int choice =
      floe_keras_choice(self, "output_mode", "int|one_hot|multi_hot|count|tf_idf|binary|tf-idf");
  static const keras_encoding encodings[] = {KERAS_INDICES, KERAS_ONE_HOT, KERAS_MULTI_HOT,
                                             KERAS_COUNTS,  KERAS_TF_IDF,  KERAS_MULTI_HOT,
                                             KERAS_TF_IDF};
  return encodings[choice];
}

static floe_status parse_integer(floe_arena *arena, floe_bytes line, int64_t *integer) {
  const char *text;
  char *end;
  FLOE_TRY(floe_arena_text(arena, line, &text));
  *integer = strtoll(text, &end, 10);
  FLOE_REQUIRE(end != text && !*end, "its vocabulary has '%.*s', which is no integer",
               FLOE_SHOW(line));
  return FLOE_OK;
}

// One token a line. Python on Windows ends lines with CRLF.
static floe_status parse_lines(floe_arena *arena, floe_bytes text, floe_dtype dtype,
                               floe_tensor **tokens) {
  FLOE_VECTOR(floe_bytes) lines = {0};
  while (text.size) {
    const char *end = memchr(text.data, '\n', text.size);
    floe_bytes line = {text.data, end ? (size_t)(end - text.data) : text.size};
    text = floe_bytes_skip(text, line.size + (end != NULL));
    line.size -= end && floe_bytes_ends_with(line, "\r");
    FLOE_TRY(FLOE_PUSH(arena, &lines, line));
  }
  const floe_shape *shape = FLOE_SHAPE((int64_t)lines.count);
  if (dtype == FLOE_STRING) {
    return floe_tensor_from(dtype, shape, lines.items, tokens);
  }
  FLOE_TRY(floe_tensor_new(dtype, shape, tokens));
  for (size_t i = 0; i < lines.count; i++) {
    FLOE_TRY(parse_integer(arena, lines.items[i], &((int64_t *)(*tokens)->data)[i]));
  }
  return FLOE_OK;
}

// A vocabulary that the layer learnt is an asset of a .keras file.
static floe_status read_asset(keras_layer *self, floe_dtype dtype, floe_tensor **tokens) {
  static const char *const places[] = {"", "_lookup_layer/"};
  floe_arena *arena = self->builder->arena;
  floe_zip_member member = {0};
  for (size_t i = 0;
       self->importer->assets && self->path && !member.mapping && i < FLOE_COUNT(places); i++) {
    const char *name;
    FLOE_TRY(floe_arena_printf(arena, &name, "assets/%s%svocabulary.txt", self->path, places[i]));
    FLOE_TRY(floe_zip_read(self->importer->assets, name, &member));
  }
  if (!member.mapping) {
    return floe_fail(FLOE_NOT_FOUND, "the file lacks its vocabulary; save the model as .keras");
  }
  return parse_lines(arena, member.contents, dtype, tokens);
}

// Owned by the builder's arena. NULL on failure.
static floe_tensor *read_tokens(keras_layer *self, floe_dtype dtype) {
  floe_builder *builder = self->builder;
  const json_t *listed = floe_keras_setting(self, "vocabulary");
  if (json_is_string(listed)) {
    KERAS_UNSUPPORTED(self, "its vocabulary is the file '%s', and a model may read only itself",
                      json_string_value(listed));
    return NULL;
  }
  if (listed) {
    floe_term *tokens = floe_term_cast(floe_keras_value(self, listed, dtype), dtype);
    return floe_keras_expect_rank(tokens, 1) ? floe_term_tensor(tokens) : NULL;
  }
  floe_tensor *tokens = NULL;
  floe_builder_check(builder, read_asset(self, dtype, &tokens));
  return floe_builder_check(builder, floe_arena_own(builder->arena, tokens, floe_tensor_disown))
             ? tokens
             : NULL;
}

static bool is_token(const floe_tensor *tokens, int64_t index, floe_term *token) {
  const floe_tensor *value = token ? floe_term_tensor(token) : NULL;
  if (!value || value->count != 1 || value->dtype != tokens->dtype || index >= tokens->count) {
    return false;
  }
  if (tokens->dtype == FLOE_STRING) {
    return floe_bytes_equal(((const floe_bytes *)tokens->data)[index],
                            *(const floe_bytes *)value->data);
  }
  return floe_tensor_integer(tokens, index) == floe_tensor_integer(value, 0);
}

void floe_keras_read_vocabulary(keras_layer *self, keras_vocabulary *vocabulary) {
  floe_builder *builder = self->builder;
  floe_keras_setting(self,
                     "vocabulary_size|vocabulary_dtype|has_input_vocabulary|sparse|idf_weights");
  floe_keras_choice(self, "encoding", "utf-8|utf8|UTF-8");
  floe_tensor *listed = read_tokens(self, vocabulary->dtype);
  if (vocabulary->unknown_count < 0 || vocabulary->unknown_count > FLOE_MAX_TABLE_ENTRIES) {
    KERAS_INVALID(self, "it has %" PRId64 " indices for unknown tokens", vocabulary->unknown_count);
  }
  if (!listed || builder->status) {
    return;
  }
  vocabulary->first_unknown = vocabulary->mask_token && floe_keras_encoding(self) == KERAS_INDICES;
  int64_t special = vocabulary->first_unknown + vocabulary->unknown_count;
  bool are_listed = true;
  for (int64_t i = 0; are_listed && i < special; i++) {
    are_listed = is_token(listed, i,
                          i < vocabulary->first_unknown ? vocabulary->mask_token
                                                        : vocabulary->unknown_token);
  }
  int64_t skipped = are_listed ? special : 0;
  vocabulary->size = special + listed->count - skipped;
  if (floe_builder_check(builder,
                         floe_tensor_view(listed, skipped, FLOE_SHAPE(listed->count - skipped),
                                          &vocabulary->tokens))) {
    floe_builder_check(builder,
                       floe_arena_own(builder->arena, vocabulary->tokens, floe_tensor_disown));
  }
}

static floe_term *int64_of(floe_builder *builder, int64_t integer) {
  return floe_builder_array(builder, FLOE_INT64, FLOE_SCALAR, FLOE_INT64, &integer);
}

// Makes the layer's table when it is first called, and has the module's initializer fill it.
static floe_term *table_of(keras_layer *self, const keras_vocabulary *vocabulary,
                           bool is_inverted) {
  floe_builder *builder = self->builder;
  if (self->table || builder->status) {
    return self->table ? self->table : &builder->failed;
  }
  floe_term *tokens = floe_builder_constant(builder, NULL, vocabulary->tokens);
  floe_term *indices = OP("Range", int64_of(builder, vocabulary->size - vocabulary->tokens->count),
                          int64_of(builder, vocabulary->size), int64_of(builder, 1));
  floe_term *keys = is_inverted ? indices : tokens;
  floe_term *values = is_inverted ? tokens : indices;
  const char *name = floe_builder_printf(builder, "%stable_%zu", builder->scope, builder->steps);
  floe_attrs attrs = ATTRS({"key_dtype", floe_attr_type(keys->dtype)},
                           {"value_dtype", floe_attr_type(values->dtype)},
                           {"shared_name", floe_attr_string(name)});
  self->table = floe_builder_node(builder, name, "HashTableV2", attrs, NULL, 0);
  floe_builder_initialize(OP("LookupTableImportV2", self->table, keys, values));
  return self->table;
}

static floe_term *find(floe_term *table, floe_term *keys, floe_term *otherwise) {
  return floe_term_declare(OP("LookupTableFindV2", table, keys, otherwise), &keys->shape);
}

floe_term *floe_keras_hash(keras_layer *self, floe_term *x, int64_t buckets) {
  floe_integers salt = floe_keras_integers(self, "salt", (floe_integers){0});
  floe_attr count = {"num_buckets", floe_attr_int(buckets)};
  if (x->dtype != FLOE_STRING) {
    x = OP("AsString", floe_term_cast(x, FLOE_INT64));
  }
  if (!salt.count) {
    return OP_WITH("StringToHashBucketFast", ATTRS(count), x);
  }
  floe_attr_value key =
      floe_builder_ints(x->builder, INTEGERS(salt.items[0], salt.items[salt.count - 1]));
  return OP_WITH("StringToHashBucketStrong", ATTRS(count, {"key", key}), x);
}

floe_term *floe_keras_look_up(keras_layer *self, const keras_vocabulary *vocabulary, floe_term *x) {
  floe_builder *builder = self->builder;
  bool hashes = floe_keras_choice(self, "oov_method", "floormod|farmhash") ||
                vocabulary->dtype == FLOE_STRING;
  int64_t count = vocabulary->unknown_count;
  floe_term *first_unknown = int64_of(builder, vocabulary->first_unknown);
  floe_term *absent = int64_of(builder, -1);
  floe_keras_setting(self, "salt");
  x = floe_term_cast(x, vocabulary->dtype);
  floe_term *y = find(table_of(self, vocabulary, false), x, count == 1 ? first_unknown : absent);
  if (vocabulary->mask_token) {
    floe_term *index = int64_of(builder, vocabulary->first_unknown ? 0 : INT64_MAX);
    y = OP("SelectV2", OP("Equal", x, vocabulary->mask_token), index, y);
  }
  if (count == 0) {
    floe_term *are_known = floe_term_reduce("All", OP("NotEqual", y, absent),
                                            floe_integers_range(0, y->shape.rank), false);
    floe_term *message =
        floe_term_text(x, "a token is not in the vocabulary, and num_oov_indices is 0");
    return floe_term_after(y, OP("Assert", are_known, message));
  }
  if (count == 1) {
    return y;
  }
  floe_term *bucket =
      hashes ? floe_keras_hash(self, x, count) : OP("FloorMod", x, int64_of(builder, count));
  return OP("SelectV2", OP("Equal", y, absent), OP("AddV2", bucket, first_unknown), y);
}

floe_term *floe_keras_look_back(keras_layer *self, const keras_vocabulary *vocabulary,
                                floe_term *x) {
  floe_keras_setting(self, "oov_method|salt|output_mode");
  if (!vocabulary->unknown_token) {
    return KERAS_INVALID(self, "it has no oov_token");
  }
  x = floe_term_cast(x, FLOE_INT64);
  floe_term *y = find(table_of(self, vocabulary, true), x, vocabulary->unknown_token);
  return vocabulary->mask_token
             ? OP("SelectV2", WITH_NUMBER("Equal", x, 0), vocabulary->mask_token, y)
             : y;
}

floe_term *floe_keras_idf_weights(keras_layer *self, const keras_vocabulary *vocabulary,
                                  int64_t depth) {
  floe_term *weights = floe_keras_stored_weight(self, "idf_weights");
  if (!weights) {
    weights = floe_keras_value(self, floe_keras_setting(self, "idf_weights"), FLOE_FLOAT32);
  }
  weights = floe_term_cast(weights, FLOE_FLOAT32);
  if (floe_term_known_dim(weights, 0) < vocabulary->size) {
    // Unknown tokens get the mean.
    floe_term *mean = floe_term_reduce("Mean", weights, INTEGERS(0), false);
    floe_term *first = OP("Fill", floe_term_ints(mean, INTEGERS(vocabulary->unknown_count)), mean);
    weights = floe_term_concat(0, TERMS(first, weights));
  }
  return floe_term_pad(weights, 0, INTEGERS(0, depth - floe_term_known_dim(weights, 0)));
}
