// Writes a tensor bundle: first the data, with a CRC taken of each tensor as it passes, and then
// the index, which holds those CRCs.

#include <stdlib.h>

#include "formats/checkpoint/crc.h"
#include "formats/checkpoint/store.h"
#include "formats/tensor_proto.h"

// A tensor on its way into the data file.
typedef struct {
  floe_source source;
  const floe_checkpoint_item *item;
  size_t offset;
  size_t size;
  uint32_t crc;
} summed_source;

static void destroy_source(floe_object *object) {
  (void)object;
}

static const floe_class source_class = {"summed tensor", destroy_source};

static floe_status stream_summing(floe_source *source, floe_sink *sink) {
  summed_source *summed = (summed_source *)source;
  floe_crc_sink sum = floe_crc_sink_to(sink);
  FLOE_TRY(floe_tensor_stream(summed->item->tensor, &sum.sink));
  summed->crc = sum.crc;
  return FLOE_OK;
}

static floe_status append_strings(floe_rope *data, floe_tensor *tensor, uint32_t *crc) {
  FLOE_TRY(floe_tensor_load(tensor));
  const floe_bytes *strings = tensor->data;
  for (int64_t i = 0; i < tensor->count; i++) {
    floe_wire_put_element(data, FLOE_WIRE_VARINT, strings[i].size);
  }
  size_t start = data->buffer.size;
  *crc = floe_bundle_crc_of_sizes(tensor);
  floe_wire_put_element(data, FLOE_WIRE_FIXED32, floe_crc_mask(*crc));
  for (int64_t i = 0; i < tensor->count; i++) {
    floe_wire_put_raw(data, strings[i]);
  }
  FLOE_TRY(floe_rope_status(data));
  *crc = floe_crc_extend(*crc, data->buffer.data + start, data->buffer.size - start);
  return FLOE_OK;
}

static floe_status append_tensor(floe_rope *data, summed_source *summed) {
  static const char padding[16];
  floe_tensor *tensor = summed->item->tensor;
  size_t size;
  FLOE_TRY(floe_tensor_measure(tensor->dtype, &tensor->shape, &size));
  // Aligned elements can be used where they lie.
  floe_buffer_append(&data->buffer, padding, -floe_rope_size(data) % sizeof padding);
  summed->offset = floe_rope_size(data);
  if (tensor->dtype == FLOE_STRING) {
    FLOE_TRY(append_strings(data, tensor, &summed->crc));
  } else {
    summed->source.size = size;
    summed->source.stream = stream_summing;
    floe_rope_splice(data, &summed->source);
  }
  summed->size = floe_rope_size(data) - summed->offset;
  return FLOE_OK;
}

static void write_header(floe_rope *rope) {
  floe_wire_put_varint(rope, FLOE_PB_BUNDLE_HEADER_PROTO_NUM_SHARDS, 1);
  floe_wire_mark version = floe_wire_begin(rope, FLOE_PB_BUNDLE_HEADER_PROTO_VERSION);
  floe_wire_put_varint(rope, FLOE_PB_VERSION_DEF_PRODUCER, 1);
  floe_wire_end(rope, version);
}

static void write_entry(floe_rope *rope, const summed_source *summed) {
  const floe_tensor *tensor = summed->item->tensor;
  floe_wire_put_varint(rope, FLOE_PB_BUNDLE_ENTRY_PROTO_DTYPE, tensor->dtype);
  floe_shape_proto_write(rope, FLOE_PB_BUNDLE_ENTRY_PROTO_SHAPE, &tensor->shape);
  floe_wire_put_scalar(rope, FLOE_PB_BUNDLE_ENTRY_PROTO_OFFSET, summed->offset);
  floe_wire_put_scalar(rope, FLOE_PB_BUNDLE_ENTRY_PROTO_SIZE, summed->size);
  floe_wire_put_scalar(rope, FLOE_PB_BUNDLE_ENTRY_PROTO_CRC32C, floe_crc_mask(summed->crc));
}

static int compare_rows(const void *a, const void *b) {
  return floe_bytes_compare(((const floe_table_row *)a)->key, ((const floe_table_row *)b)->key);
}

static floe_status build_index(floe_arena *arena, summed_source *const *tensors, size_t count,
                               floe_rope *index) {
  floe_table_row *rows;
  FLOE_TRY(FLOE_NEW(arena, rows, count + 1));
  for (size_t i = 0; i <= count; i++) {
    FLOE_SCOPED_ROPE(value);
    if (i == count) {
      write_header(&value);
    } else {
      write_entry(&value, tensors[i]);
      rows[i].key = floe_bytes_of(tensors[i]->item->name);
    }
    FLOE_TRY(floe_rope_flatten(&value, arena, &rows[i].value));
  }
  qsort(rows, count + 1, sizeof *rows, compare_rows);
  for (size_t i = 0; i < count; i++) {
    FLOE_REQUIRE(compare_rows(&rows[i], &rows[i + 1]), "a checkpoint cannot have '%.*s' twice",
                 FLOE_SHOW(rows[i].key));
  }
  floe_table_write(index, rows, count + 1);
  return FLOE_OK;
}

// Where one of a bundle's two files goes: the arguments of floe_output_write.
typedef struct {
  floe_output *output;
  const char *name;
} destination;

static floe_status write_bundle(destination data_file, destination index_file,
                                const floe_checkpoint_item *items, size_t count) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_ROPE(data);
  FLOE_SCOPED_ROPE(index);
  summed_source **tensors;
  FLOE_TRY(FLOE_NEW(&arena, tensors, count));
  for (size_t i = 0; i < count; i++) {
    tensors[i] = floe_object_new(&source_class, sizeof(summed_source));
    if (tensors[i]) {
      FLOE_TRY(floe_arena_own(&arena, tensors[i], floe_object_release));
    } else {
      FLOE_TRY(floe_no_memory());
    }
    tensors[i]->item = &items[i];
    FLOE_TRY_IN(append_tensor(&data, tensors[i]), "'%s'", items[i].name);
  }
  FLOE_TRY(floe_output_write(data_file.output, data_file.name, &data));
  FLOE_TRY(build_index(&arena, tensors, count, &index));
  return floe_output_write(index_file.output, index_file.name, &index);
}

static floe_status name_files(floe_arena *arena, const char *prefix, const char **data,
                              const char **index) {
  FLOE_TRY(floe_arena_printf(arena, data, "%s.data-00000-of-00001", prefix));
  return floe_arena_printf(arena, index, "%s.index", prefix);
}

floe_status floe_checkpoint_write(floe_output *output, const char *prefix,
                                  const floe_checkpoint_item *items, size_t count) {
  FLOE_SCOPED_ARENA(arena);
  destination data = {output};
  destination index = {output};
  FLOE_TRY(name_files(&arena, prefix, &data.name, &index.name));
  return write_bundle(data, index, items, count);
}

floe_status floe_checkpoint_write_files(const char *prefix, const floe_output_options *options,
                                        const floe_checkpoint_item *items, size_t count) {
  FLOE_SCOPED_ARENA(arena);
  const char *data_path;
  const char *index_path;
  destination data = {0};
  destination index = {0};
  FLOE_TRY(name_files(&arena, prefix, &data_path, &index_path));
  FLOE_TRY(floe_output_open(&arena, data_path, options, &data.output));
  FLOE_TRY(floe_output_open(&arena, index_path, options, &index.output));
  FLOE_TRY(write_bundle(data, index, items, count));
  FLOE_TRY(floe_output_finish_draft(index.output, &(const char *){NULL}));
  FLOE_TRY(floe_output_commit(data.output));
  return floe_output_commit(index.output);
}
