// Layers that turn tokens, numbers and text into categories.

#include "convert/keras/config.h"
#include "convert/keras/layers/lookup.h"
#include "tensor/deferred.h"

#define PUNCTUATION "[!\"#$%&()\\*\\+,-\\./:;<=>?@\\[\\\\\\]^_`{|}~\\']"

static floe_term *no_weights(floe_term *beside) {
  return floe_builder_array(beside->builder, FLOE_FLOAT32, FLOE_SHAPE(0), FLOE_FLOAT32, "");
}

static floe_attr_value is_binary(keras_encoding encoding) {
  return floe_attr_bool(encoding == KERAS_MULTI_HOT);
}

// `weights` may be NULL. Indices past `depth` count for nothing.
static floe_term *encode(keras_layer *self, floe_term *x, int64_t depth, floe_dtype dtype,
                         floe_term *weights) {
  keras_encoding encoding = floe_keras_encoding(self);
  floe_keras_setting(self, "sparse"); // The result is the same, as a dense tensor.
  x = floe_term_cast(x, FLOE_INT64);
  if (encoding == KERAS_INDICES) {
    return floe_term_cast(x, dtype);
  }
  x = x->shape.rank ? x : floe_term_expand(x, 0);
  floe_term *size = floe_term_int(x, depth);
  if (encoding != KERAS_ONE_HOT && x->shape.rank <= 2) {
    floe_term *counts = OP_WITH("DenseBincount", ATTRS({"binary_output", is_binary(encoding)}), x,
                                floe_term_cast(size, FLOE_INT64),
                                weights ? floe_term_cast(weights, FLOE_FLOAT32) : no_weights(x));
    floe_shape shape = x->shape;
    shape.dims[FLOE_MAX(shape.rank - 1, 0)] = depth;
    return floe_term_cast(floe_term_declare(counts, &shape), dtype);
  }
  bool has_unit_axis = x->shape.rank > 1 && x->shape.dims[x->shape.rank - 1] == 1;
  if (encoding == KERAS_ONE_HOT && has_unit_axis) {
    x = floe_term_squeeze(x, -1);
  }
  floe_term *one = floe_term_cast(floe_term_int(x, 1), dtype);
  floe_term *hot = OP("OneHot", x, size, one, OP("ZerosLike", one));
  if (encoding == KERAS_ONE_HOT) {
    return hot;
  }
  hot = weights ? OP("Mul", hot, floe_term_expand(floe_term_cast(weights, dtype), -1)) : hot;
  return floe_term_reduce(encoding == KERAS_MULTI_HOT ? "Max" : "Sum", hot, INTEGERS(1), false);
}

// These layers' policy may be an integer type.
static floe_dtype result_type(keras_layer *self) {
  floe_dtype usual = floe_keras_encoding(self) == KERAS_INDICES ? FLOE_INT64 : self->dtype;
  const json_t *policy = floe_keras_setting(self, "dtype");
  const char *name = json_is_object(policy)
                         ? floe_keras_member(json_object_get(policy, "config"), "name")
                         : json_string_value(policy);
  floe_dtype dtype = floe_keras_dtype(name);
  return floe_dtype_is(dtype, FLOE_KIND_INTEGER) ? dtype : usual;
}

static floe_term *lower_category_encoding(keras_layer *self, floe_term *x) {
  floe_term *weights = floe_keras_operand(self, 1, "count_weights", self->dtype);
  return encode(self, x, floe_keras_int(self, "num_tokens|max_tokens", 0), result_type(self),
                weights);
}

typedef FLOE_VECTOR(floe_attr_value) boundary_list;

// Keras 2 keeps only a summary of the data: values in rising order, and then the weight of each.
// The boundaries cut the weight into equal parts.
static floe_status find_quantiles(floe_arena *arena, floe_tensor *summary, int64_t bins,
                                  boundary_list *boundaries) {
  FLOE_REQUIRE(summary && summary->dtype == FLOE_FLOAT32 && summary->count >= 2 && bins > 0,
               "the file lacks its bin_boundaries");
  FLOE_TRY(floe_tensor_load(summary));
  int64_t count = summary->count / 2;
  const float *values = summary->data;
  const float *weights = values + count;
  double total = 0;
  for (int64_t i = 0; i < count; i++) {
    total += weights[i];
  }
  int64_t next = 0;
  double below = 0; // The weight of the values before `next`.
  for (int64_t i = 1; i < FLOE_MIN(bins, count); i++) {
    double wanted = total * (double)i / (double)bins;
    while (next + 1 < count && below + weights[next] < wanted) {
      below += weights[next++];
    }
    double previous = values[FLOE_MAX(next - 1, 0)];
    double quantile = previous + (values[next] - previous) * (wanted - below) / weights[next];
    float boundary = count < bins ? values[i - 1] : (float)quantile;
    FLOE_TRY(FLOE_PUSH(arena, boundaries, floe_attr_float(boundary)));
  }
  return FLOE_OK;
}

static floe_status read_boundaries(keras_layer *self, boundary_list *boundaries) {
  floe_arena *arena = &self->builder->module->arena;
  const json_t *listed = floe_keras_unwrap(floe_keras_setting(self, "bin_boundaries|bins"));
  int64_t bins = floe_keras_int(self, "num_bins", 0);
  if (!listed) {
    floe_term *summary = floe_keras_stored_weight(self, "summary");
    return find_quantiles(arena, summary ? floe_term_tensor(summary) : NULL, bins, boundaries);
  }
  for (size_t i = 0; i < json_array_size(listed); i++) {
    double boundary;
    FLOE_REQUIRE(floe_keras_read_number(json_array_get(listed, i), &boundary),
                 "one of its bin_boundaries is no number");
    FLOE_TRY(FLOE_PUSH(arena, boundaries, floe_attr_float((float)boundary)));
  }
  return FLOE_OK;
}

static floe_term *lower_discretization(keras_layer *self, floe_term *x) {
  boundary_list boundaries = {0};
  floe_builder_check(self->builder, read_boundaries(self, &boundaries));
  floe_keras_setting(self, "epsilon");
  floe_term *bins = OP_WITH(
      "Bucketize", ATTRS({"boundaries", floe_attr_list(boundaries.items, boundaries.count)}),
      floe_term_widen(x));
  if (floe_keras_is_3(self) && floe_keras_encoding(self) == KERAS_INDICES) {
    return bins;
  }
  return encode(self, bins, (int64_t)boundaries.count + 1, result_type(self), NULL);
}

static void declare_discretization(keras_layer *self) {
  if (!floe_keras_is_3(self) && floe_keras_setting(self, "num_bins")) {
    floe_keras_add_weight(self, "summary", KERAS_FIXED);
  }
}

static floe_term *lower_hashing(keras_layer *self, floe_term *x) {
  int64_t bins = floe_keras_int(self, "num_bins", 0);
  const json_t *masked = floe_keras_setting(self, "mask_value");
  if (!masked || bins <= 1) {
    return encode(self, floe_keras_hash(self, x, bins), bins, result_type(self), NULL);
  }
  floe_term *y = WITH_NUMBER("AddV2", floe_keras_hash(self, x, bins - 1), 1);
  y = floe_term_keep(OP("NotEqual", x, floe_keras_value(self, masked, x->dtype)), y, 0);
  return encode(self, y, bins, result_type(self), NULL);
}

static floe_term *lower_hashed_crossing(keras_layer *self, floe_term *x) {
  const int64_t hash_key = 0xDECAFCAFFE; // TensorFlow's.
  int64_t bins = floe_keras_int(self, "num_bins", 0);
  floe_terms columns = self->call->inputs;
  floe_attr_value *types;
  if (!floe_builder_check(self->builder,
                          FLOE_NEW(&self->builder->module->arena, types, columns.count))) {
    return x;
  }
  for (size_t i = 0; i < columns.count; i++) {
    floe_dtype dtype = columns.items[i]->dtype == FLOE_STRING ? FLOE_STRING : FLOE_INT64;
    columns.items[i] = floe_term_reshape(floe_term_cast(columns.items[i], dtype), INTEGERS(-1, 1));
    types[i] = floe_attr_type(dtype);
  }
  floe_attrs attrs =
      ATTRS({"N", floe_attr_int(0)}, {"sparse_types", floe_attr_list(NULL, 0)},
            {"dense_types", floe_attr_list(types, columns.count)},
            {"hashed_output", floe_attr_bool(true)}, {"num_buckets", floe_attr_int(bins)},
            {"hash_key", floe_attr_int(hash_key)}, {"out_type", floe_attr_type(FLOE_INT64)},
            {"internal_type", floe_attr_type(FLOE_INT64)});
  floe_term *crossed =
      floe_term_result(floe_term_apply("SparseCross", attrs, columns.items, columns.count), 1);
  floe_term *y = floe_term_declare(OP("Reshape", crossed, OP("Shape", x)), &x->shape);
  return encode(self, y, bins, result_type(self), NULL);
}

static floe_term *token_of(keras_layer *self, const char *keys, floe_dtype dtype) {
  const json_t *token = floe_keras_setting(self, keys);
  return token ? floe_keras_value(self, token, dtype) : NULL;
}

static int64_t depth_of(keras_layer *self, const keras_vocabulary *vocabulary) {
  int64_t most = floe_keras_int(self, "max_tokens|max_values", vocabulary->size);
  return floe_keras_flag(self, "pad_to_max_tokens", false) ? most : vocabulary->size;
}

// Keras 3 counts tokens in integers, and Keras 2 in floats.
static floe_dtype count_type(keras_layer *self) {
  keras_encoding encoding = floe_keras_encoding(self);
  bool is_integer =
      encoding == KERAS_INDICES || (floe_keras_is_3(self) && encoding != KERAS_TF_IDF);
  return is_integer ? FLOE_INT64 : FLOE_FLOAT32;
}

static floe_term *weigh_counts(keras_layer *self, const keras_vocabulary *vocabulary,
                               floe_term *counts) {
  if (floe_keras_encoding(self) != KERAS_TF_IDF) {
    return counts;
  }
  return OP("Mul", counts, floe_keras_idf_weights(self, vocabulary, depth_of(self, vocabulary)));
}

static floe_term *lower_lookup(keras_layer *self, floe_term *x) {
  floe_dtype dtype = (floe_dtype)self->kind->variant;
  keras_vocabulary vocabulary = {dtype, token_of(self, "mask_token|mask_value", dtype),
                                 token_of(self, "oov_token|oov_value", dtype),
                                 floe_keras_int(self, "num_oov_indices", 1)};
  floe_keras_read_vocabulary(self, &vocabulary);
  int64_t depth = depth_of(self, &vocabulary);
  if (floe_keras_flag(self, "invert", false)) {
    return floe_keras_look_back(self, &vocabulary, x);
  }
  floe_term *indices = floe_keras_look_up(self, &vocabulary, x);
  return weigh_counts(self, &vocabulary, encode(self, indices, depth, count_type(self), NULL));
}

// Rows of different lengths: row i is values[splits[i]:splits[i + 1]].
typedef struct {
  floe_term *values;
  floe_term *splits;
} ragged;

static floe_term *as_vector(floe_term *x) {
  return floe_term_declare(x, FLOE_SHAPE(FLOE_UNKNOWN));
}

static floe_term *range_up_to(floe_term *count) {
  floe_term *one = floe_term_number(count, 1);
  return OP("Range", floe_term_number(count, 0), OP("AddV2", count, one), one);
}

static floe_term *length_of(floe_term *vector) {
  return floe_term_cast(floe_term_dim(vector, 0), FLOE_INT64);
}

static ragged split_words(floe_term *lines) {
  floe_term *places = OP("StringSplitV2", lines, floe_term_text(lines, ""));
  floe_term *rows = floe_term_declare(places, FLOE_SHAPE(FLOE_UNKNOWN, 2));
  rows = floe_term_reshape(floe_term_part(rows, 1, 0, 1), INTEGERS(-1));
  floe_term *lengths =
      OP("UnsortedSegmentSum", OP("OnesLike", rows), rows, floe_term_dim(lines, 0));
  floe_term *ends = OP("Cumsum", as_vector(lengths), floe_term_int(lines, 0));
  return (ragged){as_vector(floe_term_result(places, 1)), floe_term_pad(ends, 0, INTEGERS(1, 0))};
}

static ragged split_characters(floe_term *lines) {
  floe_term *splits =
      OP_WITH("UnicodeDecode", ATTRS({"input_encoding", floe_attr_string("UTF-8")}), lines);
  floe_term *points = as_vector(floe_term_result(splits, 1));
  floe_term *characters =
      OP_WITH("UnicodeEncode", ATTRS({"output_encoding", floe_attr_string("UTF-8")}), points,
              range_up_to(length_of(points)));
  return (ragged){as_vector(characters), as_vector(splits)};
}

// A number n stands for all widths up to n.
static ragged join_ngrams(keras_layer *self, ragged tokens) {
  floe_integers widths = floe_keras_integers(self, "ngrams", INTEGERS(1));
  if (json_is_integer(floe_keras_setting(self, "ngrams"))) {
    if (widths.items[0] >= FLOE_MAX_RANK) {
      KERAS_UNSUPPORTED(self, "it joins more than %d tokens", FLOE_MAX_RANK - 1);
    }
    widths = floe_integers_range(1, (int)FLOE_MIN(widths.items[0], FLOE_MAX_RANK) + 1);
  }
  floe_attrs attrs =
      ATTRS({"separator", floe_attr_string(" ")},
            {"ngram_widths", floe_builder_ints(self->builder, widths)},
            {"left_pad", floe_attr_string("")}, {"right_pad", floe_attr_string("")},
            {"pad_width", floe_attr_int(0)}, {"preserve_short_sequences", floe_attr_bool(false)});
  floe_term *ngrams = OP_WITH("StringNGrams", attrs, tokens.values, tokens.splits);
  return (ragged){as_vector(ngrams), as_vector(floe_term_result(ngrams, 1))};
}

static floe_term *standardize(keras_layer *self, floe_term *x) {
  enum {
    BOTH,
    LOWER,
    STRIP
  };
  if (!floe_keras_setting(self, "standardize")) {
    return x;
  }
  int steps =
      floe_keras_choice(self, "standardize", "lower_and_strip_punctuation|lower|strip_punctuation");
  x = steps == STRIP ? x : OP("StringLower", x);
  floe_attrs attrs =
      ATTRS({"pattern", floe_attr_string(PUNCTUATION)}, {"rewrite", floe_attr_string("")});
  return steps == LOWER ? x : OP_WITH("StaticRegexReplace", attrs, x);
}

static ragged tokenize(keras_layer *self, floe_term *x) {
  ragged tokens;
  if (floe_keras_setting(self, "split")) {
    floe_term *lines = x->shape.rank > 1 ? floe_term_squeeze(x, -1) : x;
    floe_keras_expect_rank(lines, 1);
    bool by_character = floe_keras_choice(self, "split", "whitespace|character");
    tokens = by_character ? split_characters(lines) : split_words(lines);
  } else {
    floe_keras_expect_rank(x, 2);
    floe_term *width = floe_term_cast(floe_term_dim(x, 1), FLOE_INT64);
    tokens =
        (ragged){floe_term_reshape(x, INTEGERS(-1)), OP("Mul", range_up_to(length_of(x)), width)};
  }
  return floe_keras_setting(self, "ngrams") ? join_ngrams(self, tokens) : tokens;
}

static floe_term *lower_text_vectorization(keras_layer *self, floe_term *x) {
  keras_vocabulary vocabulary = {FLOE_STRING, floe_term_text(x, ""), floe_term_text(x, "[UNK]"), 1};
  floe_keras_read_vocabulary(self, &vocabulary);
  keras_encoding encoding = floe_keras_encoding(self);
  int64_t depth = depth_of(self, &vocabulary);
  int64_t length = floe_keras_int(self, "output_sequence_length", FLOE_UNKNOWN);
  if (encoding == KERAS_ONE_HOT || length < FLOE_UNKNOWN) {
    return KERAS_UNSUPPORTED(self, "its output is one-hot, or of negative length");
  }
  ragged tokens = tokenize(self, standardize(self, x));
  floe_term *indices = floe_keras_look_up(self, &vocabulary, tokens.values);
  if (encoding == KERAS_INDICES) {
    static const floe_attr_value by_splits = {FLOE_ATTR_STRING,
                                              .string = {"ROW_SPLITS", sizeof "ROW_SPLITS" - 1}};
    floe_term *shape = floe_term_cast(floe_term_ints(x, INTEGERS(-1, length)), FLOE_INT64);
    floe_term *rows = OP_WITH("RaggedTensorToTensor",
                              ATTRS({"row_partition_types", floe_attr_list(&by_splits, 1)}), shape,
                              indices, floe_term_number(indices, 0), tokens.splits);
    return floe_term_declare(rows, FLOE_SHAPE(x->shape.dims[0], length));
  }
  floe_term *counts =
      OP_WITH("RaggedBincount", ATTRS({"binary_output", is_binary(encoding)}), tokens.splits,
              indices, floe_term_number(indices, (double)depth), no_weights(x));
  counts = floe_term_declare(counts, FLOE_SHAPE(x->shape.dims[0], depth));
  return weigh_counts(self, &vocabulary, floe_term_cast(counts, count_type(self)));
}

const keras_kind floe_keras_category_kinds[] = {
    {"CategoryEncoding", lower_category_encoding, KERAS_KEEPS_TYPES},
    {"Discretization", lower_discretization, KERAS_KEEPS_TYPES, declare_discretization},
    {"Hashing", lower_hashing, KERAS_KEEPS_TYPES},
    {"HashedCrossing", lower_hashed_crossing, KERAS_KEEPS_TYPES | KERAS_MANY_INPUTS},
    {"IntegerLookup", lower_lookup, KERAS_KEEPS_TYPES, .variant = FLOE_INT64},
    {"StringLookup", lower_lookup, KERAS_KEEPS_TYPES, .variant = FLOE_STRING},
    {"TextVectorization", lower_text_vectorization, KERAS_KEEPS_TYPES},
    {0},
};
