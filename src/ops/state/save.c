// The ops that write files, each only to a path that the caller fed: see fed_path.h.

#include <unistd.h>

#include "formats/checkpoint.h"
#include "ops/state/fed_path.h"
#include "ops/text/text.h"

typedef struct {
  bool delete_old_dirs;
  bool allow_missing_files;
} merge_attrs;

static const floe_attr_field merge_fields[] = {
    FLOE_FIELD(merge_attrs, delete_old_dirs), FLOE_FIELD(merge_attrs, allow_missing_files), {0}};

typedef FLOE_VECTOR(floe_checkpoint_item) item_list;

static floe_output_options output_options(const floe_call *call) {
  return (floe_output_options){.force = true,
                               .threads = floe_call_machine(call)->threads,
                               .cancel = call->context->environment->cancel};
}

// As TensorFlow does, makes the folders on the way to the path.
static floe_status find_target(const floe_call *call, int operand, bool is_checkpoint,
                               const char **path) {
  const char *folder;
  FLOE_TRY(floe_call_require_rank(call, operand, 0));
  FLOE_TRY(floe_require_fed_path(call, *floe_call_strings(call, operand), is_checkpoint, path));
  FLOE_TRY(floe_path_folder(floe_call_scratch(call), *path, &folder));
  return floe_path_make_folders(floe_call_scratch(call), folder);
}

static floe_status write_checkpoint(const floe_call *call, int operand, item_list items) {
  floe_output_options options = output_options(call);
  const char *prefix;
  FLOE_TRY(find_target(call, operand, true, &prefix));
  return floe_checkpoint_write_files(prefix, &options, items.items, items.count);
}

enum {
  PREFIX,
  KEYS,
  SLICES,
  FIRST_TENSOR
};

static floe_status save(floe_call *call) {
  floe_arena *scratch = floe_call_scratch(call);
  int64_t count = call->in_count - FIRST_TENSOR;
  FLOE_REQUIRE(call->in[KEYS]->count == count && call->in[SLICES]->count == count,
               "it needs a key and a slice for each of its %" PRId64 " tensors", count);
  item_list items = {0};
  for (int64_t i = 0; i < count; i++) {
    floe_bytes key = floe_call_strings(call, KEYS)[i];
    floe_checkpoint_item item = {.tensor = call->in[FIRST_TENSOR + i]};
    if (floe_call_strings(call, SLICES)[i].size) {
      return floe_fail(FLOE_UNSUPPORTED, "floe cannot save '%.*s', which is partitioned",
                       FLOE_SHOW(key));
    }
    FLOE_TRY(floe_arena_text(scratch, key, &item.name));
    FLOE_REQUIRE(key.size && strlen(item.name) == key.size,
                 "key %" PRId64 " is empty or holds a NUL", i);
    FLOE_TRY(FLOE_PUSH(scratch, &items, item));
  }
  return write_checkpoint(call, PREFIX, items);
}

// Adds the tensors of a checkpoint to `items`, and its files to `files`.
static floe_status collect_part(floe_call *call, const char *prefix, item_list *items,
                                floe_names *files) {
  floe_arena *scratch = floe_call_scratch(call);
  floe_checkpoint *part;
  FLOE_TRY(floe_checkpoint_open(prefix, &part));
  FLOE_TRY(floe_arena_own(scratch, part, floe_object_release));
  for (size_t i = 0; i < floe_checkpoint_count(part); i++) {
    floe_checkpoint_entry entry;
    floe_tensor *tensor;
    FLOE_TRY(floe_checkpoint_describe(part, i, &entry));
    FLOE_TRY(floe_checkpoint_read(part, floe_bytes_of(entry.name), (floe_bytes){0}, &tensor));
    FLOE_TRY(floe_arena_own(scratch, tensor, floe_tensor_disown));
    FLOE_TRY(FLOE_PUSH(scratch, items, (floe_checkpoint_item){entry.name, tensor}));
  }
  const floe_names *own = floe_checkpoint_files(part);
  for (size_t i = 0; i < own->count; i++) {
    FLOE_TRY(FLOE_PUSH(scratch, files, own->items[i]));
  }
  return FLOE_OK;
}

// The merged checkpoint is whole by now, so what cannot be removed is only left over.
static floe_status remove_parts(floe_call *call, floe_names files, floe_bytes destination) {
  for (size_t i = 0; i < files.count; i++) {
    const char *folder;
    unlink(files.items[i]);
    FLOE_TRY(floe_path_folder(floe_call_scratch(call), files.items[i], &folder));
    bool is_temporary = strlen(folder) > destination.size;
    if (((const merge_attrs *)call->attrs)->delete_old_dirs && is_temporary) {
      rmdir(folder);
    }
  }
  return FLOE_OK;
}

// Writes the parts again as one shard, and removes them.
static floe_status merge(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  floe_bytes destination = *floe_call_strings(call, 1);
  item_list items = {0};
  floe_names files = {0};
  for (int64_t i = 0; i < call->in[0]->count; i++) {
    floe_bytes named = floe_call_strings(call, 0)[i];
    const char *prefix;
    bool exists;
    FLOE_TRY(floe_require_fed_path(call, named, true, &prefix));
    FLOE_TRY(floe_checkpoint_exists(prefix, &exists));
    if (exists || !((const merge_attrs *)call->attrs)->allow_missing_files) {
      FLOE_TRY(collect_part(call, prefix, &items, &files));
    }
  }
  FLOE_REQUIRE(files.count, "there is no checkpoint to merge");
  const char *index;
  FLOE_TRY(floe_arena_printf(floe_call_scratch(call), &index, "%.*s.index", (int)destination.size,
                             destination.data));
  for (size_t i = 0; i < files.count; i++) {
    FLOE_REQUIRE(!floe_path_same(index, files.items[i]), "it would merge a checkpoint into itself");
  }
  FLOE_TRY(write_checkpoint(call, 1, items));
  return remove_parts(call, files, destination);
}

static floe_status write_file(floe_call *call) {
  FLOE_SCOPED_ROPE(contents);
  floe_output_options options = output_options(call);
  const char *path;
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_TRY(find_target(call, 0, false, &path));
  floe_buffer_append(&contents.buffer, floe_call_strings(call, 1)->data,
                     floe_call_strings(call, 1)->size);
  return floe_output_write_file(path, &options, &contents);
}

static floe_status name_shape(floe_call *call) {
  for (int i = 0; i < call->in_count; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 0));
  }
  return floe_shape_scalars(call);
}

// With a shard's number, its name. Without, the pattern that matches all shards.
static floe_status name_shard(floe_call *call) {
  FLOE_SCOPED_BUFFER(name);
  floe_bytes base = *floe_call_strings(call, 0);
  floe_buffer_append(&name, base.data, base.size);
  if (call->in_count == 3) {
    floe_buffer_printf(&name, "-%05" PRId64, floe_tensor_integer(call->in[1], 0));
  } else {
    floe_buffer_append_text(&name, "-\?\?\?\?\?");
  }
  floe_buffer_printf(&name, "-of-%05" PRId64, floe_tensor_integer(call->in[call->in_count - 1], 0));
  FLOE_TRY(floe_buffer_status(&name));
  floe_bytes *result = call->out[0]->data;
  result->size = name.size;
  return floe_arena_text(floe_call_scratch(call), floe_buffer_bytes(&name), &result->data);
}

const floe_op floe_save_ops[] = {
    {"SaveV2", NULL, save, FLOE_OP_WRITES_FILES},
    {"MergeV2Checkpoints", NULL, merge, FLOE_OP_WRITES_FILES, merge_fields},
    {"WriteFile", NULL, write_file, FLOE_OP_WRITES_FILES},
    {"ShardedFilename", name_shape, name_shard, FLOE_OP_ANY_RANK},
    {"ShardedFilespec", name_shape, name_shard, FLOE_OP_ANY_RANK},
    {0},
};
