// Reads V1 checkpoints. Each file is a table of SavedTensorSlices: its empty key lists the tensors
// and their parts, and each other key holds the values of one part.

#include "formats/checkpoint/store.h"
#include "formats/tensor_proto.h"

// Narrows `message` to a message inside it.
static floe_status enter(floe_bytes *message, uint32_t tag) {
  floe_field inner;
  FLOE_TRY(floe_wire_find(*message, tag, &inner));
  *message = inner.bytes;
  return FLOE_OK;
}

static floe_status read_stored(floe_checkpoint *checkpoint, const floe_record *record,
                               const floe_checkpoint_entry *entry, const floe_slice *part,
                               floe_tensor **tensor) {
  FLOE_REQUIRE(part, "it has no stored part");
  floe_bytes message;
  floe_mapping *holder;
  FLOE_TRY(floe_checkpoint_find_part(checkpoint, record, part, &message, &holder));
  FLOE_TRY(enter(&message, FLOE_PB_SAVED_TENSOR_SLICES_DATA));
  FLOE_TRY(enter(&message, FLOE_PB_SAVED_SLICE_DATA));
  return floe_tensor_proto_read_values(holder, message, entry->dtype, &part->shape, tensor);
}

static const floe_checkpoint_format v1_format = {FLOE_PB_SAVED_SLICE_META_TYPE,
                                                 FLOE_PB_SAVED_SLICE_META_SHAPE,
                                                 FLOE_PB_SAVED_SLICE_META_SLICE, read_stored};

static floe_status read_list(floe_checkpoint *checkpoint, size_t table) {
  floe_bytes list;
  floe_mapping *holder;
  FLOE_TRY(floe_table_find(&checkpoint->tables[table], floe_bytes_of(""), &list, &holder));
  if (holder) {
    FLOE_TRY(enter(&list, FLOE_PB_SAVED_TENSOR_SLICES_META));
  }
  FLOE_REQUIRE(holder && list.data,
               "the file has no list of tensors; if it is an index, its name must end in '.index'");
  floe_wire_reader reader = floe_wire_read(list);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == FLOE_PB_SAVED_TENSOR_SLICE_META_TENSOR) {
      floe_record record = {field.bytes, field.bytes, table};
      FLOE_TRY(enter(&record.name, FLOE_PB_SAVED_SLICE_META_NAME));
      FLOE_TRY(floe_arena_text(&checkpoint->arena, record.name, &record.name.data));
      FLOE_TRY(floe_checkpoint_add(checkpoint, record));
    }
  }
  return floe_wire_finish(&reader);
}

floe_status floe_v1_open(floe_checkpoint *checkpoint) {
  floe_arena *arena = &checkpoint->arena;
  const char *prefix = checkpoint->prefix;
  floe_bytes stem;
  int count = floe_shard_count(floe_bytes_of(prefix), &stem);
  for (int i = 0; i < count; i++) {
    const char *path;
    FLOE_TRY(
        floe_arena_printf(arena, &path, "%.*s-%05d-of-%05d", (int)stem.size, prefix, i, count));
    FLOE_TRY(FLOE_PUSH(arena, &checkpoint->files, path));
  }
  if (count == 0) {
    if (floe_path_kind_of(prefix) == FLOE_PATH_MISSING) {
      return floe_fail_errno("cannot open the checkpoint '%s.index'", prefix);
    }
    FLOE_TRY(FLOE_PUSH(arena, &checkpoint->files, prefix));
  }
  checkpoint->format = &v1_format;
  FLOE_TRY(floe_checkpoint_open_tables(checkpoint, checkpoint->files.count));
  for (size_t i = 0; i < checkpoint->files.count; i++) {
    FLOE_TRY_IN(read_list(checkpoint, i), "'%s'", checkpoint->files.items[i]);
  }
  return FLOE_OK;
}
