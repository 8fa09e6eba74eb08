// Lookup tables. All kinds keep their entries alike. A static table never changes once it is
// initialized, so reading it takes no lock; a dense one differs in how it is saved.

#include "ops/state/lookup.h"

#include "ops/state/asset.h"
#include "ops/state/dataset.h"
#include "ops/text/hashes.h"
#include "ops/text/text.h"

#define NAMES (FLOE_OP_OWN_RESULTS | FLOE_OP_NAMES_RESOURCE)
#define MAKES (FLOE_OP_OWN_RESULTS | FLOE_OP_MAKES_RESOURCE)

typedef struct {
  floe_object object;
  pthread_rwlock_t lock;
  atomic_bool is_final;
  bool is_static;
  floe_shape key_shape;
  floe_shape value_shape;
  floe_entries entries;
  // Of a dense table: the keys that mark a bucket as empty and as deleted, and its size.
  floe_tensor *markers[2];
  int64_t buckets;
  float max_load;
} table;

typedef struct {
  int64_t key_index;
  int64_t value_index;
  int64_t vocab_size;
  int64_t offset;
  floe_bytes delimiter;
  int64_t initial_num_buckets;
  float max_load_factor;
  floe_handle_cache handle;
} table_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(table_attrs, key_index),       FLOE_FIELD(table_attrs, value_index),
    FLOE_FIELD(table_attrs, vocab_size),      FLOE_FIELD(table_attrs, offset),
    FLOE_FIELD(table_attrs, delimiter),       FLOE_FIELD(table_attrs, initial_num_buckets),
    FLOE_FIELD(table_attrs, max_load_factor), {0}};

static void destroy(floe_object *object) {
  table *self = (table *)object;
  floe_entries_clear(&self->entries);
  floe_tensor_release(self->markers[0]);
  floe_tensor_release(self->markers[1]);
  pthread_rwlock_destroy(&self->lock);
}

static const floe_class table_class = {"table", destroy};

static floe_status make_table(const floe_node *node, floe_object **object) {
  floe_entries entries = {{floe_node_attr(node, "key_dtype")->dtype},
                          {floe_node_attr(node, "value_dtype")->dtype}};
  bool is_static = !strstr(floe_node_op(node), "Mutable");
  const floe_attr_value *shape = is_static ? NULL : floe_node_attr(node, "value_shape");
  floe_shape value_shape = shape ? floe_attr_as_shape(shape) : *FLOE_SCALAR;
  FLOE_REQUIRE(floe_dtype_is(entries.keys.dtype, FLOE_KIND_SIGNED | FLOE_KIND_STRING),
               "keys must be integers or strings");
  FLOE_REQUIRE(value_shape.rank <= 1, "a value must be a scalar or a vector");
  FLOE_TRY(floe_tensor_measure(entries.keys.dtype, FLOE_SCALAR, &entries.keys.row_size));
  FLOE_TRY(floe_tensor_measure(entries.values.dtype, &value_shape, &entries.values.row_size));
  table *self = floe_object_new(&table_class, sizeof *self);
  if (!self) {
    return floe_no_memory();
  }
  pthread_rwlock_init(&self->lock, NULL);
  self->is_static = is_static;
  self->value_shape = value_shape;
  self->entries = entries;
  *object = &self->object;
  return FLOE_OK;
}

static floe_status make_dense(floe_call *call, table *self) {
  const table_attrs *attrs = call->attrs;
  const floe_tensor *empty = call->in[0];
  FLOE_REQUIRE(attrs->max_load_factor > 0 && attrs->max_load_factor < 1,
               "'max_load_factor' must lie between 0 and 1");
  FLOE_REQUIRE(attrs->initial_num_buckets >= 4 &&
                   __builtin_popcountll((uint64_t)attrs->initial_num_buckets) == 1,
               "'initial_num_buckets' must be a power of 2, and at least 4");
  FLOE_REQUIRE(empty->shape.rank <= 1 && floe_shape_equal(&empty->shape, &call->in[1]->shape) &&
                   !floe_tensor_equal(empty, call->in[1]),
               "'empty_key' and 'deleted_key' must be different scalars or vectors of one shape");
  FLOE_REQUIRE(!self->is_static && !self->entries.slots && empty->dtype == self->entries.keys.dtype,
               "another kind of table has the same name");
  for (int i = 0; i < 2; i++) {
    floe_tensor_clear(&self->markers[i]);
    FLOE_TRY(floe_tensor_from(empty->dtype, &empty->shape, call->in[i]->data, &self->markers[i]));
  }
  self->key_shape = empty->shape;
  self->entries.keys.row_size = floe_tensor_size(empty);
  self->max_load = attrs->max_load_factor;
  self->buckets = attrs->initial_num_buckets;
  return FLOE_OK;
}

static floe_status prepare_handle(floe_kernel *kernel) {
  return floe_prepare_handle_cache(kernel, &((table_attrs *)kernel->attrs)->handle);
}

static floe_status obtain(floe_call *call) {
  if (call->kernel->op->traits & FLOE_OP_NAMES_RESOURCE) {
    FLOE_TRY(floe_call_named_resource(call, &((table_attrs *)call->attrs)->handle, make_table));
  } else {
    floe_object *object;
    FLOE_TRY(make_table(call->kernel->node, &object));
    FLOE_TRY(floe_call_handle(call, 0, object));
  }
  table *self = (table *)call->out[0]->object;
  floe_status status = FLOE_OK;
  if (call->in_count) {
    FLOE_REQUIRE(self->object.class == &table_class, "its name is that of a %s",
                 self->object.class->name);
    pthread_rwlock_wrlock(&self->lock);
    status = self->buckets ? FLOE_OK : make_dense(call, self);
    pthread_rwlock_unlock(&self->lock);
  }
  return status;
}

// The `variant` of an op that works on the table in operand 0.
typedef struct {
  floe_status (*run)(floe_call *call, table *self);
  floe_table_reader *read; // In place of `run`, for another family's op.
} method;

static floe_status require_initialized(const table *self) {
  if (self->is_static && !self->is_final) {
    return floe_fail(FLOE_NOT_READY, "the table is not initialized");
  }
  return FLOE_OK;
}

static floe_status apply(floe_call *call, const method *chosen, table *self) {
  if (chosen->run) {
    return chosen->run(call, self);
  }
  FLOE_TRY(require_initialized(self));
  return chosen->read(call, &self->entries);
}

// Runs `chosen` on the table that an operand stands for, under its lock if that is needed.
static floe_status run_on_table(floe_call *call, int operand, const method *chosen) {
  table *self;
  FLOE_TRY(floe_call_object(call, operand, &table_class, &self));
  if (atomic_load_explicit(&self->is_final, memory_order_acquire)) {
    return apply(call, chosen, self);
  }
  bool writes = call->kernel->op->traits & FLOE_OP_WRITES;
  (writes ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&self->lock);
  floe_status status = apply(call, chosen, self);
  // Text is copied while no other thread can free it.
  for (int i = 0; !status && i < call->out_count; i++) {
    status = call->out[i] ? floe_tensor_seal(call->out[i]) : FLOE_OK;
  }
  pthread_rwlock_unlock(&self->lock);
  return status;
}

static floe_status call_method(floe_call *call) {
  return run_on_table(call, 0, call->kernel->op->variant);
}

floe_status floe_call_read_table(floe_call *call, int operand, floe_table_reader *read) {
  return run_on_table(call, operand, &(method){.read = read});
}

static floe_status check_types(const table *self, floe_dtype keys, floe_dtype values) {
  FLOE_REQUIRE(keys == self->entries.keys.dtype && values == self->entries.values.dtype,
               "the table maps %s to %s, not %s to %s", floe_dtype_name(self->entries.keys.dtype),
               floe_dtype_name(self->entries.values.dtype), floe_dtype_name(keys),
               floe_dtype_name(values));
  return FLOE_OK;
}

static const char *row_of(const floe_tensor *tensor, const floe_entry_column *column, int64_t row) {
  return (const char *)tensor->data + (size_t)row * column->row_size;
}

static bool is_marker(const table *self, const void *key) {
  return self->buckets && (floe_entry_equal(&self->entries.keys, key, self->markers[0]->data) ||
                           floe_entry_equal(&self->entries.keys, key, self->markers[1]->data));
}

// Checks the keys in operand 1, and gives their number and the shape of their values.
static floe_status read_keys(floe_call *call, const table *self, floe_dtype value_type,
                             int64_t *count, floe_shape *shape) {
  const floe_tensor *keys = call->in[1];
  FLOE_TRY(check_types(self, keys->dtype, value_type));
  *shape = keys->shape;
  FLOE_REQUIRE(!self->key_shape.rank ||
                   (shape->rank && shape->dims[--shape->rank] == self->key_shape.dims[0]),
               "the shape %s of the keys does not end with %s", floe_shape_show(&keys->shape).text,
               floe_shape_show(&self->key_shape).text);
  *count = floe_shape_count(shape);
  for (int64_t i = 0; self->buckets && i < *count; i++) {
    FLOE_REQUIRE(!is_marker(self, row_of(keys, &self->entries.keys, i)),
                 "'empty_key' and 'deleted_key' cannot be used as keys");
  }
  return floe_shape_extend(shape, self->value_shape.dims, self->value_shape.rank);
}

static floe_status find(floe_call *call, table *self) {
  const floe_entries *entries = &self->entries;
  const floe_tensor *fallback = call->in[2];
  floe_shape shape;
  int64_t count;
  FLOE_TRY(require_initialized(self));
  FLOE_TRY(read_keys(call, self, fallback->dtype, &count, &shape));
  bool is_shared = floe_shape_equal(&fallback->shape, &self->value_shape);
  FLOE_REQUIRE(is_shared || floe_shape_equal(&fallback->shape, &shape),
               "'default_value' must have shape %s or %s, not %s",
               floe_shape_show(&self->value_shape).text, floe_shape_show(&shape).text,
               floe_shape_show(&fallback->shape).text);
  FLOE_TRY(floe_call_allocate(call, 0, &shape));
  // A static table takes the first default for every key, even if it is given one for each.
  bool has_one_default = is_shared || self->is_static;
  size_t size = entries->values.row_size;
  int64_t rows[FLOE_KEY_GROUP];
  for (int64_t i = 0; i < count; i++) {
    if (i % FLOE_KEY_GROUP == 0) {
      floe_entries_find_group(entries, row_of(call->in[1], &entries->keys, i),
                              (int)FLOE_MIN(count - i, FLOE_KEY_GROUP), rows);
    }
    int64_t row = rows[i % FLOE_KEY_GROUP];
    const void *value = row >= 0 ? floe_entry_row(&entries->values, row)
                                 : row_of(fallback, &entries->values, has_one_default ? 0 : i);
    memcpy((char *)call->out[0]->data + (size_t)i * size, value, size);
  }
  return FLOE_OK;
}

static floe_status put_all(floe_call *call, const table *self, int64_t count,
                           floe_entries *entries) {
  int64_t needed = count;
  for (int64_t i = 0; self->buckets && i < count; i++) {
    needed -= is_marker(self, row_of(call->in[1], &entries->keys, i));
  }
  FLOE_TRY(floe_entries_reserve(entries, needed));
  for (int64_t i = 0; i < count; i++) {
    const char *key = row_of(call->in[1], &entries->keys, i);
    const char *value = row_of(call->in[2], &entries->values, i);
    if (!is_marker(self, key)) {
      FLOE_TRY(floe_entries_put(entries, key, value, !self->is_static));
    }
  }
  return FLOE_OK;
}

static floe_status read_pairs(floe_call *call, const table *self, int64_t *count) {
  floe_shape shape;
  FLOE_TRY(read_keys(call, self, call->in[2]->dtype, count, &shape));
  FLOE_REQUIRE(floe_shape_equal(&shape, &call->in[2]->shape), "'values' must have shape %s, not %s",
               floe_shape_show(&shape).text, floe_shape_show(&call->in[2]->shape).text);
  return FLOE_OK;
}

static void add_buckets(table *self, int64_t entries) {
  while (self->buckets && self->buckets < INT64_C(1) << 40 &&
         ((float)entries > (float)self->buckets * self->max_load || entries >= self->buckets)) {
    self->buckets *= 2;
  }
}

static floe_status insert(floe_call *call, table *self) {
  int64_t count;
  FLOE_REQUIRE(!self->is_static, "a static table cannot be changed");
  FLOE_TRY(read_pairs(call, self, &count));
  add_buckets(self, self->entries.size + count);
  return put_all(call, self, count, &self->entries);
}

static floe_status remove_keys(floe_call *call, table *self) {
  floe_shape shape;
  int64_t count;
  FLOE_REQUIRE(!self->is_static, "a static table cannot be changed");
  FLOE_TRY(read_keys(call, self, self->entries.values.dtype, &count, &shape));
  for (int64_t i = 0; i < count; i++) {
    floe_entries_remove(&self->entries, row_of(call->in[1], &self->entries.keys, i));
  }
  return FLOE_OK;
}

#define SCOPED_ENTRIES(name, like)                                                                 \
  __attribute__((cleanup(floe_entries_clear))) floe_entries name = {                               \
      {(like).keys.dtype, (like).keys.row_size}, {(like).values.dtype, (like).values.row_size}}

// Swaps the table's entries for `fresh`. As in TensorFlow, a second initialization of a static
// table changes nothing, and is judged by its size alone.
static floe_status adopt(table *self, floe_entries *fresh) {
  if (self->is_final) {
    FLOE_REQUIRE(fresh->size == self->entries.size, "the table has other entries already");
    return FLOE_OK;
  }
  floe_entries old = self->entries;
  self->entries = *fresh;
  *fresh = old;
  atomic_store_explicit(&self->is_final, self->is_static, memory_order_release);
  return FLOE_OK;
}

static floe_status import(floe_call *call, table *self) {
  SCOPED_ENTRIES(fresh, self->entries);
  int64_t count = (int64_t)(floe_tensor_size(call->in[1]) / fresh.keys.row_size);
  if (self->buckets) {
    FLOE_TRY(check_types(self, call->in[1]->dtype, call->in[2]->dtype));
    FLOE_REQUIRE(call->in[2]->count ==
                     floe_dim_multiply(count, floe_shape_count(&self->value_shape)),
                 "'values' must have a row for each of the %" PRId64 " buckets", count);
  } else {
    FLOE_TRY(read_pairs(call, self, &count));
  }
  FLOE_TRY(put_all(call, self, count, &fresh));
  if (self->buckets && __builtin_popcountll((uint64_t)count) == 1) {
    self->buckets = count;
  }
  add_buckets(self, fresh.size);
  return adopt(self, &fresh);
}

static floe_status initialize(floe_call *call, table *self) {
  FLOE_REQUIRE(self->is_static, "only a static table can be initialized");
  FLOE_TRY(floe_call_require_rank(call, 1, 1));
  return import(call, self);
}

static floe_status initialize_from_dataset(floe_call *call, table *self) {
  FLOE_SCOPED_TENSOR(keys);
  FLOE_SCOPED_TENSOR(values);
  FLOE_TRY(floe_dataset_column(call, 1, 0, self->entries.keys.dtype, &keys));
  FLOE_TRY(floe_dataset_column(call, 1, 1, self->entries.values.dtype, &values));
  floe_call with_pairs = *call;
  with_pairs.in = (floe_tensor *[]){call->in[0], keys, values};
  with_pairs.in_count = 3;
  return initialize(&with_pairs, self);
}

static floe_status initialize_from_file(floe_call *call, table *self) {
  const table_attrs *attrs = call->attrs;
  floe_vocabulary format = {attrs->key_index, attrs->value_index, attrs->vocab_size, attrs->offset,
                            attrs->delimiter};
  floe_bytes text;
  FLOE_REQUIRE(self->is_static, "only a static table can be initialized");
  if (self->is_final) {
    return FLOE_OK;
  }
  SCOPED_ENTRIES(fresh, self->entries);
  FLOE_TRY(floe_asset_read(call, 1, &text));
  FLOE_TRY_IN(floe_vocabulary_parse(&format, text, &fresh), "'%.*s'",
              FLOE_SHOW(*floe_call_strings(call, 1)));
  return adopt(self, &fresh);
}

// Where TensorFlow would look for the key among the buckets filled so far.
static int64_t free_bucket(const table *self, const floe_tensor *buckets, const void *key) {
  const floe_entry_column *keys = &self->entries.keys;
  uint64_t hash = 0;
  for (int64_t i = 0; i < self->markers[0]->count; i++) {
    uint64_t own =
        keys->dtype == FLOE_STRING
            ? floe_murmur_hash(((const floe_bytes *)key)[i])
            : (uint64_t)floe_tensor_integer(&(floe_tensor){keys->dtype, .data = (void *)key}, i);
    hash = self->markers[0]->count == 1
               ? own
               : hash ^ (own + UINT64_C(0x9e3779b97f4a7800) + (hash << 10) + (hash >> 4));
  }
  for (uint64_t step = 1;; hash += step++) {
    int64_t bucket = (int64_t)(hash & (uint64_t)(self->buckets - 1));
    if (is_marker(self, row_of(buckets, keys, bucket))) {
      return bucket;
    }
  }
}

static void write_row(floe_tensor *tensor, int64_t row, const void *source, size_t size) {
  memcpy((char *)tensor->data + (size_t)row * size, source, size);
}

static floe_status export(floe_call *call, table *self) {
  const floe_entries *entries = &self->entries;
  FLOE_TRY(require_initialized(self));
  FLOE_TRY(check_types(self, call->out_types[0], call->out_types[1]));
  int64_t buckets =
      floe_node_flag(call->kernel->node, FLOE_ONLY_ENTRIES, false) ? 0 : self->buckets;
  int64_t count = buckets ? buckets : entries->size;
  floe_shape keys = {buckets ? 2 : 1 + self->key_shape.rank,
                     {count, floe_shape_count(&self->key_shape)}};
  floe_shape values = {buckets ? 2 : 1 + self->value_shape.rank,
                       {count, floe_shape_count(&self->value_shape)}};
  FLOE_TRY(floe_call_allocate(call, 0, &keys));
  FLOE_TRY(floe_call_allocate(call, 1, &values));
  for (int64_t i = 0; i < buckets; i++) {
    write_row(call->out[0], i, self->markers[0]->data, entries->keys.row_size);
  }
  if (entries->values.dtype != FLOE_STRING) {
    memset(call->out[1]->data, 0, floe_tensor_size(call->out[1]));
  }
  for (int64_t row = 0, next = 0; row < (int64_t)entries->removed.size; row++) {
    if (!entries->removed.data[row]) {
      const char *key = floe_entry_row(&entries->keys, row);
      int64_t place = buckets ? free_bucket(self, call->out[0], key) : next++;
      write_row(call->out[0], place, key, entries->keys.row_size);
      write_row(call->out[1], place, floe_entry_row(&entries->values, row),
                entries->values.row_size);
    }
  }
  return FLOE_OK;
}

static floe_status size(floe_call *call, table *self) {
  *(int64_t *)call->out[0]->data = self->entries.size;
  return FLOE_OK;
}

// The keys' shape is the result's where the table is in sight and maps scalars to scalars.
static floe_status find_shape(floe_call *call) {
  const floe_node *source = floe_node_input(call->kernel->node, 0)->node;
  if (call->is_inference && floe_node_has_trait(source, FLOE_OP_NAMES_RESOURCE) &&
      floe_op_of(source)->evaluate == obtain && !floe_node_attr(source, "value_shape")) {
    call->shapes[0] = *floe_call_shape(call, 1);
  }
  return FLOE_OK;
}

static floe_status read_file(floe_call *call) {
  return floe_asset_read(call, 0, call->out[0]->data);
}

// clang-format off
#define METHOD(name, shape, traits, run)                                                           \
  {name, shape, call_method, (traits) | FLOE_OP_ANY_RANK, fields, NULL, &(const method){run}}
#define GENERATIONS(name, ...) METHOD(name, __VA_ARGS__), METHOD(name "V2", __VA_ARGS__)
// clang-format on

const floe_op floe_lookup_ops[] = {
    {"HashTable", NULL, obtain, NAMES, fields, prepare_handle},
    {"HashTableV2", NULL, obtain, NAMES, fields, prepare_handle},
    {"MutableHashTable", NULL, obtain, NAMES, fields, prepare_handle},
    {"MutableHashTableV2", NULL, obtain, NAMES, fields, prepare_handle},
    {"MutableHashTableOfTensors", NULL, obtain, NAMES, fields, prepare_handle},
    {"MutableHashTableOfTensorsV2", NULL, obtain, NAMES, fields, prepare_handle},
    {"MutableDenseHashTableV2", NULL, obtain, NAMES, fields, prepare_handle},
    {"AnonymousHashTable", NULL, obtain, MAKES, fields},
    {"AnonymousMutableHashTable", NULL, obtain, MAKES, fields},
    {"AnonymousMutableHashTableOfTensors", NULL, obtain, MAKES, fields},
    {"AnonymousMutableDenseHashTable", NULL, obtain, MAKES, fields},
    GENERATIONS("LookupTableFind", find_shape, FLOE_OP_READS | FLOE_OP_OWN_RESULTS, find),
    GENERATIONS("LookupTableSize", floe_shape_scalars, FLOE_OP_READS, size),
    GENERATIONS("LookupTableExport", NULL, FLOE_OP_READS, export),
    GENERATIONS("LookupTableImport", NULL, FLOE_OP_WRITES, import),
    GENERATIONS("LookupTableInsert", NULL, FLOE_OP_WRITES, insert),
    GENERATIONS("InitializeTable", NULL, FLOE_OP_WRITES, initialize),
    GENERATIONS("InitializeTableFromTextFile", NULL, FLOE_OP_WRITES, initialize_from_file),
    METHOD("InitializeTableFromDataset", NULL, FLOE_OP_WRITES | FLOE_OP_ANY_TYPE,
           initialize_from_dataset),
    METHOD("LookupTableRemoveV2", NULL, FLOE_OP_WRITES, remove_keys),
    {"ReadFile", floe_shape_scalars, read_file, FLOE_OP_ANY_RANK},
    {0},
};
