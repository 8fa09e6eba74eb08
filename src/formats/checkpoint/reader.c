// Finds tensors in a checkpoint of either format, and puts slices together from the stored parts.

#include "base/suggest.h"
#include "formats/checkpoint/store.h"
#include "formats/tensor_proto.h"

static void destroy_checkpoint(floe_object *object) {
  floe_checkpoint *checkpoint = (floe_checkpoint *)object;
  floe_arena_free(&checkpoint->arena);
  pthread_mutex_destroy(&checkpoint->lock);
}

static const floe_class checkpoint_class = {"checkpoint", destroy_checkpoint};

floe_status floe_checkpoint_open_tables(floe_checkpoint *checkpoint, size_t count) {
  FLOE_TRY(FLOE_NEW(&checkpoint->arena, checkpoint->tables, count));
  checkpoint->table_count = count;
  for (size_t i = 0; i < count; i++) {
    const char *path = checkpoint->files.items[i];
    floe_status status =
        floe_table_open(&checkpoint->arena, path, checkpoint->options, &checkpoint->tables[i]);
    if (status) {
      return checkpoint->tables[i].file ? floe_annotate(status, "'%s'", path) : status;
    }
  }
  return FLOE_OK;
}

floe_status floe_checkpoint_add(floe_checkpoint *checkpoint, floe_record record) {
  floe_record *added;
  void **slot;
  FLOE_TRY(FLOE_NEW(&checkpoint->arena, added, 1));
  FLOE_TRY(floe_map_slot(&checkpoint->arena, &checkpoint->by_name, record.name, &slot));
  *added = record;
  floe_record *first = *slot;
  if (first) {
    added->next = first->next;
    first->next = added;
    return FLOE_OK;
  }
  *slot = added;
  return FLOE_PUSH(&checkpoint->arena, &checkpoint->records, added);
}

floe_status floe_checkpoint_find_part(floe_checkpoint *checkpoint, const floe_record *record,
                                      const floe_slice *part, floe_bytes *value,
                                      floe_mapping **holder) {
  FLOE_SCOPED_BUFFER(key);
  floe_slice_key(part, record->name, &key);
  FLOE_TRY(floe_buffer_status(&key));
  const char *path = checkpoint->files.items[record->table];
  FLOE_TRY_IN(
      floe_table_find(&checkpoint->tables[record->table], floe_buffer_bytes(&key), value, holder),
      "'%s'", path);
  return *holder ? FLOE_OK : floe_fail(FLOE_DAMAGED, "'%s' lists a part that it lacks", path);
}

static floe_status fill_checkpoint(floe_checkpoint *checkpoint, const char *prefix) {
  const char *index;
  FLOE_TRY(floe_checkpoint_find(&checkpoint->arena, prefix, &checkpoint->prefix));
  if (!checkpoint->prefix) {
    FLOE_TRY(floe_arena_text(&checkpoint->arena, floe_bytes_of(prefix), &checkpoint->prefix));
  }
  FLOE_TRY(floe_arena_printf(&checkpoint->arena, &index, "%s.index", checkpoint->prefix));
  if (floe_path_kind_of(index) == FLOE_PATH_MISSING) {
    return floe_v1_open(checkpoint);
  }
  FLOE_TRY(FLOE_PUSH(&checkpoint->arena, &checkpoint->files, index));
  return floe_bundle_open(checkpoint);
}

floe_status floe_checkpoint_open_as(const char *prefix, const floe_file_options *options,
                                    floe_checkpoint **checkpoint) {
  floe_checkpoint *made = floe_object_new(&checkpoint_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  pthread_mutex_init(&made->lock, NULL);
  made->options = *options;
  floe_status status = fill_checkpoint(made, prefix);
  if (status) {
    floe_object_release(made);
    return status;
  }
  *checkpoint = made;
  return FLOE_OK;
}

floe_status floe_checkpoint_open(const char *prefix, floe_checkpoint **checkpoint) {
  return floe_checkpoint_open_as(prefix, &(floe_file_options){FLOE_FILE_STREAM}, checkpoint);
}

static floe_status check_files(const floe_checkpoint *checkpoint) {
  for (size_t i = 0; i < checkpoint->table_count; i++) {
    FLOE_TRY(floe_mapping_check(checkpoint->tables[i].file));
  }
  for (size_t i = 0; i < checkpoint->files.count - checkpoint->table_count; i++) {
    if (checkpoint->shards[i]) {
      FLOE_TRY(floe_mapping_check(checkpoint->shards[i]));
    }
  }
  return FLOE_OK;
}

floe_status floe_checkpoint_check_files(floe_checkpoint *checkpoint) {
  pthread_mutex_lock(&checkpoint->lock);
  floe_status status = check_files(checkpoint);
  pthread_mutex_unlock(&checkpoint->lock);
  return status;
}

void floe_checkpoint_meter(floe_checkpoint *checkpoint, floe_meter *meter) {
  checkpoint->meter = meter;
}

const char *floe_checkpoint_prefix(const floe_checkpoint *checkpoint) {
  return checkpoint->prefix;
}

const floe_names *floe_checkpoint_files(const floe_checkpoint *checkpoint) {
  return &checkpoint->files;
}

size_t floe_checkpoint_count(const floe_checkpoint *checkpoint) {
  return checkpoint->records.count;
}

bool floe_checkpoint_has(const floe_checkpoint *checkpoint, floe_bytes key) {
  return floe_map_find(&checkpoint->by_name, key) != NULL;
}

static floe_status describe(const floe_checkpoint_format *format, const floe_record *record,
                            floe_checkpoint_entry *entry, bool *has_parts) {
  floe_wire_reader reader = floe_wire_read(record->message);
  floe_field field;
  *entry = (floe_checkpoint_entry){record->name.data};
  *has_parts = false;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == format->dtype_tag) {
      entry->dtype = field.value < FLOE_REFERENCE ? (floe_dtype)field.value : FLOE_NO_TYPE;
    } else if (field.tag == format->shape_tag) {
      FLOE_TRY(floe_shape_proto_read(field.bytes, &entry->shape));
    }
    *has_parts |= field.tag == format->slice_tag;
  }
  return floe_wire_finish(&reader);
}

static floe_status blame(const floe_checkpoint *checkpoint, const floe_record *record,
                         floe_status status) {
  return status ? floe_annotate(status, "'%.*s' in the checkpoint '%s'", FLOE_SHOW(record->name),
                                checkpoint->prefix)
                : FLOE_OK;
}

floe_status floe_checkpoint_describe(const floe_checkpoint *checkpoint, size_t index,
                                     floe_checkpoint_entry *entry) {
  const floe_record *record = checkpoint->records.items[index];
  bool has_parts;
  return blame(checkpoint, record, describe(checkpoint->format, record, entry, &has_parts));
}

typedef struct {
  floe_slice slice;
  floe_tensor *tensor;
} stored_part;

// One request for a slice, and the stored parts that reach into it.
typedef struct {
  floe_checkpoint *checkpoint;
  floe_arena *arena;
  floe_checkpoint_entry entry;
  floe_slice wanted;
  FLOE_VECTOR(stored_part) parts;
  int64_t covered; // Elements.
} request;

static floe_status offer_part(request *asked, const floe_record *record, const floe_slice *slice) {
  stored_part part = {slice ? *slice : floe_slice_all(&asked->entry.shape)};
  floe_slice common = floe_slice_intersect(&asked->wanted, &part.slice);
  int64_t count = floe_shape_count(&common.shape);
  if (count == 0) {
    return FLOE_OK;
  }
  asked->covered = floe_dim_add(asked->covered, count);
  floe_checkpoint *checkpoint = asked->checkpoint;
  FLOE_TRY(checkpoint->format->read(checkpoint, record, &asked->entry, slice, &part.tensor));
  FLOE_TRY(floe_arena_own(asked->arena, part.tensor, floe_tensor_disown));
  return FLOE_PUSH(asked->arena, &asked->parts, part);
}

static floe_status offer_listed_parts(request *asked, const floe_record *record) {
  floe_wire_reader reader = floe_wire_read(record->message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == asked->checkpoint->format->slice_tag) {
      floe_slice slice;
      FLOE_TRY(floe_slice_read(field.bytes, &asked->entry.shape, &slice));
      FLOE_TRY(offer_part(asked, record, &slice));
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status assemble(const request *asked, floe_tensor **tensor) {
  const floe_shape *shape = &asked->wanted.shape;
  if (asked->covered != floe_shape_count(shape)) {
    return floe_fail(FLOE_DAMAGED, "its stored parts %s",
                     asked->covered < floe_shape_count(shape) ? "leave a gap" : "overlap");
  }
  if (asked->parts.count == 1 && floe_shape_equal(&asked->parts.items[0].slice.shape, shape)) {
    *tensor = floe_tensor_retain(asked->parts.items[0].tensor);
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(made);
  FLOE_TRY(floe_tensor_new(asked->entry.dtype, shape, &made));
  // Parts are checked to cover the slice by counting their elements. Parts that overlap could pass
  // that check and leave a gap, which must then not show old memory.
  if (made->dtype != FLOE_STRING) {
    memset(made->data, 0, floe_tensor_size(made));
  }
  for (size_t i = 0; i < asked->parts.count; i++) {
    const stored_part *part = &asked->parts.items[i];
    FLOE_TRY(floe_tensor_load(part->tensor));
    floe_slice_copy(made, &asked->wanted, part->tensor, &part->slice);
  }
  FLOE_TRY(floe_tensor_seal(made));
  *tensor = floe_tensor_retain(made);
  return FLOE_OK;
}

static floe_status read_slice(floe_checkpoint *checkpoint, const floe_record *record,
                              floe_bytes slice, floe_tensor **tensor) {
  FLOE_SCOPED_ARENA(arena);
  request asked = {checkpoint, &arena};
  bool has_parts;
  size_t size;
  FLOE_TRY(describe(checkpoint->format, record, &asked.entry, &has_parts));
  FLOE_TRY(floe_tensor_measure(asked.entry.dtype, &asked.entry.shape, &size));
  if (!has_parts && slice.size == 0) {
    return checkpoint->format->read(checkpoint, record, &asked.entry, NULL, tensor);
  }
  FLOE_TRY(floe_slice_parse(slice, &asked.entry.shape, &asked.wanted));
  if (!has_parts) {
    FLOE_TRY(offer_part(&asked, record, NULL));
  }
  for (; has_parts && record; record = record->next) {
    FLOE_TRY(offer_listed_parts(&asked, record));
  }
  return assemble(&asked, tensor);
}

static floe_status report_missing(const floe_checkpoint *checkpoint, floe_bytes key) {
  FLOE_SCOPED_BUFFER(wanted);
  FLOE_SCOPED_BUFFER(hint);
  floe_buffer_append(&wanted, key.data, key.size);
  floe_suggestions nearest = {floe_buffer_text(&wanted)};
  for (size_t i = 0; i < checkpoint->records.count; i++) {
    floe_suggestions_offer(&nearest, checkpoint->records.items[i]->name.data);
  }
  return floe_fail(FLOE_NOT_FOUND, "the checkpoint '%s' has no tensor '%.*s'%s", checkpoint->prefix,
                   FLOE_SHOW(key), floe_suggestions_text(&nearest, &hint));
}

floe_status floe_checkpoint_describe_key(const floe_checkpoint *checkpoint, floe_bytes key,
                                         floe_checkpoint_entry *entry) {
  const floe_record *record = floe_map_find(&checkpoint->by_name, key);
  bool has_parts;
  return record ? blame(checkpoint, record, describe(checkpoint->format, record, entry, &has_parts))
                : report_missing(checkpoint, key);
}

floe_status floe_checkpoint_read(floe_checkpoint *checkpoint, floe_bytes key, floe_bytes slice,
                                 floe_tensor **tensor) {
  const floe_record *record = floe_map_find(&checkpoint->by_name, key);
  if (!record) {
    return report_missing(checkpoint, key);
  }
  pthread_mutex_lock(&checkpoint->lock);
  floe_status status = read_slice(checkpoint, record, slice, tensor);
  pthread_mutex_unlock(&checkpoint->lock);
  return blame(checkpoint, record, status);
}
