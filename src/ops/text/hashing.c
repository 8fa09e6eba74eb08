// Strings to buckets, and crosses of features.

#include "ops/sparse/coordinates.h"
#include "ops/text/hashes.h"
#include "ops/text/text.h"

typedef struct {
  int64_t num_buckets;
  floe_ints key;
  int64_t N;
  int64_t hash_key;
  const char *input_order;
  floe_attr_value ragged_values_types;
  int64_t Nsparse;
} hashing_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(hashing_attrs, num_buckets), FLOE_FIELD(hashing_attrs, key),
    FLOE_FIELD(hashing_attrs, N),           FLOE_FIELD(hashing_attrs, hash_key),
    FLOE_FIELD(hashing_attrs, input_order), FLOE_FIELD(hashing_attrs, ragged_values_types),
    FLOE_FIELD(hashing_attrs, Nsparse),     {0}};

typedef struct {
  uint64_t (*hash)(floe_bytes text);
} unkeyed;

static floe_status prepare_key(floe_kernel *kernel) {
  FLOE_REQUIRE(((const hashing_attrs *)kernel->attrs)->key.count == 2, "'key' must be 2 numbers");
  return FLOE_OK;
}

static floe_status to_bucket(floe_call *call) {
  const hashing_attrs *attrs = call->attrs;
  const unkeyed *plain = call->kernel->op->variant;
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    floe_bytes text = floe_call_strings(call, 0)[i];
    uint64_t hash = plain ? plain->hash(text) : floe_sip_hash(attrs->key.items, text);
    ((uint64_t *)call->out[0]->data)[i] = hash % (uint64_t)attrs->num_buckets;
  }
  return FLOE_OK;
}

static floe_status fingerprint_shape(floe_call *call) {
  FLOE_REQUIRE(floe_call_shape(call, 0)->rank > 0, "'data' must not be a scalar");
  call->shapes[0] = *FLOE_SHAPE(floe_call_shape(call, 0)->dims[0], 8);
  return floe_call_require_rank(call, 1, 0);
}

static floe_status fingerprint(floe_call *call) {
  const floe_tensor *data = call->in[0];
  FLOE_REQUIRE(floe_bytes_is(*floe_call_strings(call, 1), "farmhash64"),
               "the only method is 'farmhash64'");
  size_t width = (size_t)(data->count / data->shape.dims[0]);
  size_t size = width * floe_dtype_size(data->dtype);
  const char *rows = data->data;
  uint64_t *results = call->out[0]->data;
  if (data->dtype == FLOE_STRING) {
    uint64_t *each = results;
    if (width != 1) {
      FLOE_TRY(FLOE_NEW(floe_call_scratch(call), each, (size_t)data->count));
    }
    for (int64_t i = 0; i < data->count; i++) {
      each[i] = floe_fingerprint(floe_call_strings(call, 0)[i]);
    }
    rows = width == 1 ? NULL : (const char *)each;
    size = width * sizeof *each;
  }
  for (int64_t i = 0; rows && i < data->shape.dims[0]; i++) {
    results[i] = floe_fingerprint((floe_bytes){rows + (size_t)i * size, size});
  }
  return FLOE_OK;
}

// One of the features that are crossed. Row i has the values from starts[i] to starts[i + 1].
typedef struct {
  const floe_tensor *values;
  int64_t *starts;
} column;

typedef struct {
  column *columns;
  int count;
  int64_t batch;
  floe_bytes separator;
  floe_bytes *pieces;
  int64_t buckets;
  const int64_t *salt; // Only for the strong hash.
  bool is_seeded;      // The first generation starts from `hash_key`.
  // A sparse entry that comes after those of a later row joins that row. Otherwise it ends the
  // feature.
  bool keeps_late_entries;
} cross;

static floe_status cross_shape(floe_call *call) {
  floe_sparse_matrix_shapes(call);
  return FLOE_OK;
}

// A sparse feature has its indices `step` operands before its values, and its shape as many after.
// For a dense one, `step` is 0.
static floe_status read_column(floe_call *call, cross *job, int index, int values, int step) {
  bool is_sparse = step > 0;
  int indices = values - step;
  int shape = values + step;
  column *feature = &job->columns[index];
  feature->values = call->in[values];
  FLOE_TRY(floe_call_require_rank(call, values, is_sparse ? 1 : 2));
  const int64_t *dims = is_sparse ? call->in[shape]->data : feature->values->shape.dims;
  FLOE_REQUIRE(!is_sparse || (floe_shape_equal(floe_call_shape(call, shape), FLOE_SHAPE(2)) &&
                              floe_shape_equal(floe_call_shape(call, indices),
                                               FLOE_SHAPE(feature->values->count, 2))),
               "feature %d is not a sparse matrix", index);
  FLOE_REQUIRE(dims[0] >= 0 && dims[0] < INT32_MAX && (index == 0 || dims[0] == job->batch),
               "feature %d has the wrong batch size, %" PRId64, index, dims[0]);
  job->batch = dims[0];
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), feature->starts, (size_t)job->batch + 1));
  for (int64_t row = 0, next = 0; row < job->batch; row++) {
    for (; is_sparse && next < feature->values->count; next++) {
      int64_t own_row = ((const int64_t *)call->in[indices]->data)[2 * next];
      if (own_row > row || (own_row < row && !job->keeps_late_entries)) {
        break;
      }
    }
    feature->starts[row + 1] = is_sparse ? next : (row + 1) * dims[1];
  }
  return FLOE_OK;
}

static int64_t count_crosses(const cross *job, int64_t row) {
  int64_t count = 1;
  for (int i = 0; i < job->count; i++) {
    const int64_t *starts = job->columns[i].starts;
    count = floe_dim_multiply(count, starts[row + 1] - starts[row]);
  }
  return count;
}

static uint64_t hash_feature(const cross *job, const floe_tensor *values, int64_t at,
                             bool is_sparse) {
  floe_bytes text;
  if (values->dtype == FLOE_STRING) {
    text = ((const floe_bytes *)values->data)[at];
  } else if (job->is_seeded || (!job->salt && !is_sparse)) {
    return ((const uint64_t *)values->data)[at];
  } else {
    // TensorFlow hashes only the lower half of an integer.
    text = (floe_bytes){(const char *)values->data + 8 * at, 4};
  }
  return job->salt ? floe_sip_hash(job->salt, text) : floe_fingerprint(text);
}

static floe_status spell_feature(floe_call *call, const floe_tensor *values, int64_t at,
                                 floe_bytes *text) {
  if (values->dtype == FLOE_STRING) {
    *text = ((const floe_bytes *)values->data)[at];
    return FLOE_OK;
  }
  FLOE_TRY(floe_arena_printf(floe_call_scratch(call), &text->data, "%" PRId64,
                             floe_tensor_integer(values, at)));
  text->size = strlen(text->data);
  return FLOE_OK;
}

// Cross `number` of the `count` in a row, where the last feature changes fastest.
static floe_status write_cross(floe_call *call, const cross *job, int64_t row, int64_t number,
                               int64_t count, void *target) {
  const hashing_attrs *attrs = call->attrs;
  bool is_text = call->out_types[call->out_count - 2] == FLOE_STRING;
  uint64_t hash = (uint64_t)attrs->hash_key;
  for (int i = 0; i < job->count; i++) {
    const column *feature = &job->columns[i];
    count /= feature->starts[row + 1] - feature->starts[row];
    int64_t at = feature->starts[row] + number / count;
    number %= count;
    if (is_text) {
      FLOE_TRY(spell_feature(call, feature->values, at, &job->pieces[i]));
    } else {
      uint64_t own = hash_feature(job, feature->values, at, i < attrs->N);
      hash = i || job->is_seeded ? floe_fingerprint_join(hash, own) : own;
    }
  }
  if (is_text) {
    return floe_text_join(call, job->pieces, job->count, job->separator, target);
  }
  *(uint64_t *)target = hash % (uint64_t)(job->buckets > 0 ? job->buckets : INT64_MAX);
  return FLOE_OK;
}

// `options` operands follow the features.
static floe_status run_cross(floe_call *call, cross job, int options) {
  const floe_attr_value *types = floe_node_attr(call->kernel->node, "sparse_types");
  int sparse_count = (int)((const hashing_attrs *)call->attrs)->N;
  FLOE_REQUIRE(types->kind == FLOE_ATTR_LIST ? types->list.count == (size_t)sparse_count
                                             : sparse_count == 0,
               "'sparse_types' must have %d types", sparse_count);
  job.count = call->in_count - options - 2 * sparse_count;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), job.columns, (size_t)job.count));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), job.pieces, (size_t)job.count));
  for (int i = 0; i < job.count; i++) {
    if (i < sparse_count) {
      FLOE_TRY(read_column(call, &job, i, i + sparse_count, sparse_count));
    } else {
      FLOE_TRY(read_column(call, &job, i, i + 2 * sparse_count, 0));
    }
  }
  int64_t total = 0;
  int64_t *shape = call->out[2]->data;
  shape[0] = job.batch;
  shape[1] = 0;
  for (int64_t row = 0; row < job.batch; row++) {
    int64_t count = count_crosses(&job, row);
    total = floe_dim_add(total, count);
    shape[1] = FLOE_MAX(shape[1], count);
  }
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(total, 2)));
  FLOE_TRY(floe_call_allocate(call, 1, FLOE_SHAPE(total)));
  int64_t *indices = call->out[0]->data;
  for (int64_t row = 0, place = 0; row < job.batch; row++) {
    for (int64_t i = 0, count = count_crosses(&job, row); i < count; i++, place++) {
      indices[2 * place] = row;
      indices[2 * place + 1] = i;
      FLOE_TRY(write_cross(call, &job, row, i, count, floe_element(call->out[1], place)));
    }
  }
  return FLOE_OK;
}

static floe_status cross_seeded(floe_call *call) {
  int64_t buckets = ((const hashing_attrs *)call->attrs)->num_buckets;
  return run_cross(call, (cross){.separator = {"_X_", 3}, .buckets = buckets, .is_seeded = true},
                   0);
}

static floe_status cross_text(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, call->in_count - 1, 0));
  return run_cross(call, (cross){.separator = *floe_call_strings(call, call->in_count - 1)}, 1);
}

static floe_status cross_hashed(floe_call *call) {
  floe_tensor **options = call->in + call->in_count - 3;
  FLOE_REQUIRE(options[0]->count == 1 && options[1]->count == 1 && options[2]->count == 2,
               "'num_buckets' and 'strong_hash' must be scalars, and 'salt' 2 numbers");
  cross job = {.buckets = floe_tensor_integer(options[0], 0),
               .salt = floe_tensor_integer(options[1], 0) ? options[2]->data : NULL};
  return run_cross(call, job, 3);
}

static floe_status read_ragged_column(floe_call *call, cross *job, int index, int values,
                                      int step) {
  floe_ints splits;
  FLOE_TRY(floe_call_require_rank(call, values, 1));
  FLOE_TRY(floe_read_splits(call, values + step, call->in[values]->count, &splits));
  FLOE_REQUIRE(index == 0 || splits.count - 1 == job->batch,
               "feature %d has the wrong batch size, %" PRId64, index, splits.count - 1);
  job->batch = splits.count - 1;
  job->columns[index] = (column){call->in[values], (int64_t *)splits.items};
  return FLOE_OK;
}

// The letters of `input_order` say whether each feature is the next ragged, sparse or dense one.
static floe_status read_mixed_columns(floe_call *call, cross *job) {
  const hashing_attrs *attrs = call->attrs;
  int ragged = (int)attrs->ragged_values_types.list.count;
  int sparse = (int)attrs->Nsparse;
  int next[] = {0, 2 * ragged + sparse, 2 * ragged + 3 * sparse};
  const int ends[] = {ragged, 2 * (ragged + sparse), call->in_count};
  job->count = call->in_count - ragged - 2 * sparse;
  FLOE_REQUIRE(next[2] <= call->in_count && job->count > 0 &&
                   strlen(attrs->input_order) == (size_t)job->count,
               "'input_order' must have a letter for each feature");
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), job->columns, (size_t)job->count));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), job->pieces, (size_t)job->count));
  for (int i = 0; i < job->count; i++) {
    size_t kind = strcspn("RSD", (char[]){attrs->input_order[i], 0});
    FLOE_REQUIRE(kind < FLOE_COUNT(next) && next[kind] < ends[kind],
                 "'input_order' does not match the features");
    int values = next[kind]++;
    floe_dtype dtype = call->in[values]->dtype;
    if (dtype != FLOE_STRING && dtype != FLOE_INT64) {
      FLOE_TRY(floe_fail_type(dtype));
    }
    FLOE_REQUIRE(kind != 1 || (call->in[values - sparse]->dtype == FLOE_INT64 &&
                               call->in[values + sparse]->dtype == FLOE_INT64),
                 "the lists of inputs differ in length");
    if (kind == 0) {
      FLOE_TRY(read_ragged_column(call, job, i, values, ragged));
    } else {
      FLOE_TRY(read_column(call, job, i, values, kind == 1 ? sparse : 0));
    }
  }
  return FLOE_OK;
}

static floe_status cross_ragged(floe_call *call) {
  int64_t buckets = ((const hashing_attrs *)call->attrs)->num_buckets;
  cross job = {
      .separator = {"_X_", 3}, .buckets = buckets, .is_seeded = true, .keeps_late_entries = true};
  int64_t *splits;
  FLOE_TRY(read_mixed_columns(call, &job));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), splits, (size_t)job.batch + 1));
  for (int64_t row = 0; row < job.batch; row++) {
    splits[row + 1] = floe_dim_add(splits[row], count_crosses(&job, row));
  }
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(splits[job.batch])));
  for (int64_t row = 0; row < job.batch; row++) {
    for (int64_t i = 0, count = splits[row + 1] - splits[row]; i < count; i++) {
      FLOE_TRY(write_cross(call, &job, row, i, count, floe_element(call->out[0], splits[row] + i)));
    }
  }
  return floe_result_integers(call, 1, FLOE_SHAPE(job.batch + 1), splits);
}

const floe_op floe_hashing_ops[] = {
    {"StringToHashBucket", floe_shape_of_first, to_bucket, 0, fields, NULL,
     &(const unkeyed){floe_murmur_hash}},
    {"StringToHashBucketFast", floe_shape_of_first, to_bucket, 0, fields, NULL,
     &(const unkeyed){floe_fingerprint}},
    {"StringToHashBucketStrong", floe_shape_of_first, to_bucket, 0, fields, prepare_key},
    {"Fingerprint", fingerprint_shape, fingerprint},
    {"RaggedCross", NULL, cross_ragged, 0, fields},
    {"SparseCross", cross_shape, cross_seeded, FLOE_OP_ANY_RANK, fields},
    {"SparseCrossV2", cross_shape, cross_text, FLOE_OP_ANY_RANK, fields},
    {"SparseCrossHashed", cross_shape, cross_hashed, FLOE_OP_ANY_RANK, fields},
    {0},
};
