// Reads tensor bundles. The index is a table from names to BundleEntryProtos, which say where in
// which shard the elements lie. Its empty key holds the header, and keys that start with NUL hold
// the parts of partitioned tensors.

#include "formats/checkpoint/crc.h"
#include "formats/checkpoint/store.h"
#include "formats/tensor_proto.h"

// Where the bytes of one tensor lie.
typedef struct {
  floe_mapping *shard;
  size_t offset;
  size_t size;
  uint32_t crc; // Masked.
  floe_meter *meter;
} stored_bytes;

static floe_status open_shard(floe_checkpoint *checkpoint, uint64_t index) {
  FLOE_REQUIRE(index < checkpoint->files.count - 1, "it lies in shard %" PRIu64 " of only %zu",
               index, checkpoint->files.count - 1);
  if (!checkpoint->shards[index]) {
    floe_mapping *shard;
    FLOE_TRY(
        floe_mapping_open_as(checkpoint->files.items[index + 1], &checkpoint->options, &shard));
    FLOE_TRY(floe_arena_own(&checkpoint->arena, shard, floe_object_release));
    checkpoint->shards[index] = shard;
  }
  return FLOE_OK;
}

static floe_status stream_stored(const stored_bytes *stored, floe_sink *sink) {
  return floe_mapping_stream_range(stored->shard, stored->offset, stored->size, sink);
}

static floe_status copy_stored(const stored_bytes *stored, void *target) {
  floe_memory_sink memory = floe_memory_sink_at(target);
  return stream_stored(stored, &memory.sink);
}

static floe_status report_damage(const stored_bytes *stored, const char *how) {
  static const char pointer[] = "version https://git-lfs";
  char start[sizeof pointer] = "";
  stored_bytes head = {stored->shard, .size = FLOE_MIN(stored->shard->bytes.size, strlen(pointer))};
  FLOE_TRY(copy_stored(&head, start));
  if (floe_text_equal(start, pointer)) {
    how = "a Git LFS pointer; fetch it with 'git lfs pull'";
  }
  return floe_fail(FLOE_DAMAGED, "'%s' is %s", stored->shard->path, how);
}

static floe_status locate(floe_checkpoint *checkpoint, floe_bytes message, stored_bytes *stored) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  uint64_t shard = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_BUNDLE_ENTRY_PROTO_SHARD_ID) {
      shard = field.value;
    } else if (field.tag == FLOE_PB_BUNDLE_ENTRY_PROTO_OFFSET) {
      offset = field.value;
    } else if (field.tag == FLOE_PB_BUNDLE_ENTRY_PROTO_SIZE) {
      size = field.value;
    } else if (field.tag == FLOE_PB_BUNDLE_ENTRY_PROTO_CRC32C) {
      stored->crc = (uint32_t)field.value;
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  FLOE_TRY(open_shard(checkpoint, shard));
  stored->shard = checkpoint->shards[shard];
  size_t shard_size = stored->shard->bytes.size;
  if (offset > shard_size || size > shard_size - offset) {
    return report_damage(stored, "truncated");
  }
  stored->offset = offset;
  stored->size = size;
  return FLOE_OK;
}

static floe_status check_sum(const stored_bytes *stored, uint32_t crc) {
  return floe_crc_matches(crc, stored->crc)
             ? FLOE_OK
             : report_damage(stored, "damaged: a tensor's bytes fail their checksum");
}

// Bytes of a shard, which are checked as they are first streamed.
typedef struct {
  floe_source source;
  stored_bytes stored;
  atomic_bool is_checked;
  char key[];
} checked_source;

static void destroy_source(floe_object *object) {
  floe_object_release(((checked_source *)object)->stored.shard);
}

static const floe_class source_class = {"checkpoint bytes", destroy_source};

static floe_status stream_checked(floe_source *source, floe_sink *sink) {
  checked_source *checked = (checked_source *)source;
  if (checked->is_checked) {
    return stream_stored(&checked->stored, sink);
  }
  floe_crc_sink sum = floe_crc_sink_to(sink);
  sum.meter = checked->stored.meter;
  FLOE_TRY(stream_stored(&checked->stored, &sum.sink));
  FLOE_TRY_IN(check_sum(&checked->stored, sum.crc), "'%s'", checked->key);
  checked->is_checked = true;
  return FLOE_OK;
}

static floe_status peek_stored(floe_source *source, void *target, size_t size) {
  stored_bytes head = ((checked_source *)source)->stored;
  head.size = size;
  return copy_stored(&head, target);
}

static floe_status defer(const stored_bytes *stored, const floe_checkpoint_entry *entry,
                         const floe_shape *shape, floe_tensor **tensor) {
  checked_source *checked =
      floe_object_new(&source_class, sizeof *checked + strlen(entry->name) + 1);
  if (!checked) {
    return floe_no_memory();
  }
  checked->stored = *stored;
  floe_object_retain(stored->shard);
  stpcpy(checked->key, entry->name);
  checked->source.size = stored->size;
  // Used in place, a small tensor would keep a whole large page of a mapped file in memory.
  bool is_large = stored->size >= FLOE_CHUNK / 4;
  if (is_large && stored->shard->mode == FLOE_FILE_STREAM) {
    checked->source.peek = peek_stored;
  } else if (is_large) {
    checked->source.view = stored->shard->bytes.data + stored->offset;
  }
  checked->source.stream = stream_checked;
  floe_status status = floe_tensor_defer(entry->dtype, shape, &checked->source, tensor);
  floe_object_release(checked);
  return status;
}

uint32_t floe_bundle_crc_of_sizes(const floe_tensor *strings) {
  uint32_t crc = 0;
  for (int64_t i = 0; i < strings->count; i++) {
    uint64_t size = ((const floe_bytes *)strings->data)[i].size;
    crc = floe_crc_extend(crc, &size, size <= UINT32_MAX ? 4 : 8);
  }
  return crc;
}

// Strings are their sizes as varints, a CRC of those, and their text.
static floe_status read_strings(const stored_bytes *stored, floe_bytes rest,
                                const floe_shape *shape, floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(strings);
  FLOE_TRY(floe_tensor_take_sizes(&rest, shape, &strings));
  FLOE_TRY(
      check_sum(stored, floe_crc_extend(floe_bundle_crc_of_sizes(strings), rest.data, rest.size)));
  FLOE_TRY(floe_tensor_split_text(strings, floe_bytes_skip(rest, FLOE_MIN(rest.size, 4))));
  *tensor = floe_tensor_retain(strings);
  return FLOE_OK;
}

static floe_status read_stored(floe_checkpoint *checkpoint, const floe_record *record,
                               const floe_checkpoint_entry *entry, const floe_slice *part,
                               floe_tensor **tensor) {
  const floe_shape *shape = part ? &part->shape : &entry->shape;
  floe_bytes message = record->message;
  floe_mapping *holder;
  stored_bytes stored = {.meter = checkpoint->meter};
  if (part) {
    FLOE_TRY(floe_checkpoint_find_part(checkpoint, record, part, &message, &holder));
  }
  FLOE_TRY(locate(checkpoint, message, &stored));
  if (entry->dtype != FLOE_STRING && stored.size > FLOE_SMALL_TENSOR) {
    return defer(&stored, entry, shape, tensor);
  }
  char small[2 * FLOE_SMALL_TENSOR];
  FLOE_SCOPED_ARENA(scratch);
  scratch = floe_arena_over(small, sizeof small);
  char *copy;
  FLOE_TRY(FLOE_RESERVE(&scratch, copy, stored.size));
  FLOE_TRY(copy_stored(&stored, copy));
  floe_bytes bytes = {copy, stored.size};
  if (entry->dtype == FLOE_STRING) {
    return read_strings(&stored, bytes, shape, tensor);
  }
  FLOE_TRY(check_sum(&stored, floe_crc_extend(0, bytes.data, bytes.size)));
  return floe_tensor_over(NULL, bytes, entry->dtype, shape, tensor);
}

static const floe_checkpoint_format bundle_format = {
    FLOE_PB_BUNDLE_ENTRY_PROTO_DTYPE, FLOE_PB_BUNDLE_ENTRY_PROTO_SHAPE,
    FLOE_PB_BUNDLE_ENTRY_PROTO_SLICES, read_stored};

static floe_status read_header(floe_checkpoint *checkpoint) {
  floe_bytes header;
  floe_mapping *holder;
  FLOE_TRY(floe_table_find(checkpoint->tables, floe_bytes_of(""), &header, &holder));
  FLOE_REQUIRE(holder, "the index has no header");
  floe_field shards;
  floe_field is_big_endian;
  floe_field version;
  FLOE_TRY(floe_wire_find(header, FLOE_PB_BUNDLE_HEADER_PROTO_NUM_SHARDS, &shards));
  FLOE_TRY(floe_wire_find(header, FLOE_PB_BUNDLE_HEADER_PROTO_ENDIANNESS, &is_big_endian));
  FLOE_TRY(floe_wire_find(header, FLOE_PB_BUNDLE_HEADER_PROTO_VERSION, &version));
  FLOE_TRY(floe_wire_find(version.bytes, FLOE_PB_VERSION_DEF_MIN_CONSUMER, &version));
  if (is_big_endian.value || (int32_t)version.value > 1) {
    return floe_fail(FLOE_UNSUPPORTED, "the checkpoint is %s",
                     is_big_endian.value ? "big-endian" : "of a version newer than floe");
  }
  if (shards.value > FLOE_MAX_SHARDS) {
    return floe_fail(FLOE_LIMIT, "%" PRIu64 " shards are past the limit of %d", shards.value,
                     FLOE_MAX_SHARDS);
  }
  int count = (int)shards.value;
  FLOE_TRY(FLOE_NEW(&checkpoint->arena, checkpoint->shards, count));
  for (int i = 0; i < count; i++) {
    const char *path;
    FLOE_TRY(floe_arena_printf(&checkpoint->arena, &path, "%s.data-%05d-of-%05d",
                               checkpoint->prefix, i, count));
    FLOE_TRY(FLOE_PUSH(&checkpoint->arena, &checkpoint->files, path));
  }
  return FLOE_OK;
}

static floe_status read_index(floe_checkpoint *checkpoint) {
  floe_table *table = checkpoint->tables;
  FLOE_TRY(read_header(checkpoint));
  size_t count = 0;
  for (size_t i = 0; i < table->block_count; i++) {
    FLOE_TRY(floe_table_load(table, &table->blocks[i]));
    count += table->blocks[i].rows.count;
  }
  FLOE_TRY(floe_map_reserve(&checkpoint->arena, &checkpoint->by_name, count));
  for (size_t i = 0; i < table->block_count; i++) {
    for (size_t j = 0; j < table->blocks[i].rows.count; j++) {
      floe_table_row row = table->blocks[i].rows.items[j];
      if (row.key.data[0] != '\0') {
        FLOE_TRY(floe_checkpoint_add(checkpoint, (floe_record){row.key, row.value}));
      }
    }
  }
  return FLOE_OK;
}

floe_status floe_bundle_open(floe_checkpoint *checkpoint) {
  checkpoint->format = &bundle_format;
  FLOE_TRY(floe_checkpoint_open_tables(checkpoint, 1));
  FLOE_TRY_IN(read_index(checkpoint), "'%s'", checkpoint->files.items[0]);
  // A shard that cannot be read is an error only once a tensor in it is asked for.
  bool copies = checkpoint->options.mode == FLOE_FILE_COPY;
  for (size_t i = 0; copies && i < checkpoint->files.count - 1; i++) {
    FLOE_TRY(floe_status_forgive(open_shard(checkpoint, i)));
  }
  // What is opened later is not worth the threads, which may be gone by then.
  checkpoint->options = (floe_file_options){checkpoint->options.mode};
  return FLOE_OK;
}
