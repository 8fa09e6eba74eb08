// The public face of checkpoints.

#include "floe/checkpoint.h"

#include <stdlib.h>

#include "formats/checkpoint.h"

struct floe_checkpoint_reader {
  floe_arena arena;
  floe_checkpoint *checkpoint;
  floe_tensor_specs specs;
};

static floe_status open_reader(floe_checkpoint_reader *reader, const char *path) {
  const char *prefix;
  floe_tensor_spec *specs;
  FLOE_TRY(floe_checkpoint_resolve(&reader->arena, path, &prefix));
  FLOE_TRY(floe_checkpoint_open(prefix, &reader->checkpoint));
  size_t count = floe_checkpoint_count(reader->checkpoint);
  FLOE_TRY(FLOE_NEW(&reader->arena, specs, count));
  for (size_t i = 0; i < count; i++) {
    floe_checkpoint_entry entry;
    int64_t *dims;
    FLOE_TRY(floe_checkpoint_describe(reader->checkpoint, i, &entry));
    FLOE_TRY(FLOE_NEW(&reader->arena, dims, (size_t)FLOE_MAX(entry.shape.rank, 0)));
    for (int axis = 0; axis < entry.shape.rank; axis++) {
      dims[axis] = entry.shape.dims[axis];
    }
    specs[i] = (floe_tensor_spec){entry.name, entry.name, entry.dtype, entry.shape.rank, dims};
  }
  reader->specs = (floe_tensor_specs){specs, count};
  return FLOE_OK;
}

floe_status floe_checkpoint_reader_open(const char *path, floe_checkpoint_reader **reader) {
  floe_checkpoint_reader *opened = calloc(1, sizeof *opened);
  floe_status status = opened ? open_reader(opened, path) : floe_no_memory();
  if (status) {
    floe_checkpoint_reader_destroy(opened);
    return status;
  }
  *reader = opened;
  return FLOE_OK;
}

void floe_checkpoint_reader_destroy(floe_checkpoint_reader *reader) {
  if (reader) {
    floe_object_release(reader->checkpoint);
    floe_arena_free(&reader->arena);
    free(reader);
  }
}

floe_tensor_specs floe_checkpoint_reader_list(const floe_checkpoint_reader *reader) {
  return reader->specs;
}

floe_status floe_checkpoint_reader_read(floe_checkpoint_reader *reader, const char *key,
                                        floe_tensor **tensor) {
  FLOE_SCOPED_TENSOR(found);
  FLOE_TRY(floe_checkpoint_read(reader->checkpoint, floe_bytes_of(key), floe_bytes_of(""), &found));
  FLOE_TRY(floe_tensor_load(found));
  *tensor = floe_tensor_retain(found);
  return FLOE_OK;
}
