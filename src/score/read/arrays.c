// NumPy's files as tables. A record is one slice of each array, side by side.

#include "formats/npy.h"
#include "score/read/tables.h"

// NumPy refuses a longer header.
#define LONGEST_HEADER (1 << 16)

typedef struct {
  floe_npy_layout layout; // Of one slice.
  size_t size;            // Likewise.
  floe_stream *stream;
  const char *rearranged; // All slices of an array in Fortran's order, else NULL.
} array;

typedef struct {
  floe_row_table table;
  FLOE_VECTOR(array) arrays;
  int64_t rows;
  int64_t next;
  floe_buffer *record;
} array_table;

static floe_status take(floe_stream *stream, size_t size, floe_bytes *bytes) {
  FLOE_TRY(floe_stream_peek(stream, size, bytes));
  FLOE_REQUIRE(bytes->size >= size, "the file is truncated");
  floe_stream_skip(stream, size);
  bytes->size = size;
  return FLOE_OK;
}

// Checksums are checked at the end of a stream.
static floe_status read_to_end(const array_table *self) {
  for (size_t i = 0; i < self->arrays.count; i++) {
    floe_bytes rest;
    FLOE_TRY(floe_stream_peek(self->arrays.items[i].stream, 1, &rest));
    FLOE_REQUIRE(!rest.size, "more follows the array");
  }
  return FLOE_OK;
}

static floe_status cut(floe_row_table *table, floe_record *record) {
  array_table *self = (array_table *)table;
  *record = (floe_record){0};
  if (self->next == self->rows) {
    return read_to_end(self);
  }
  self->record->size = 0;
  for (size_t i = 0; i < self->arrays.count; i++) {
    const array *source = &self->arrays.items[i];
    floe_bytes slice = {.size = source->size};
    if (source->rearranged) {
      slice.data = source->rearranged + (size_t)self->next * source->size;
    } else {
      FLOE_TRY(take(source->stream, source->size, &slice));
    }
    floe_buffer_append(self->record, slice.data, slice.size);
  }
  *record = (floe_record){table, floe_buffer_bytes(self->record), self->next++};
  return floe_buffer_status(self->record);
}

static floe_status split(const floe_row_table *table, floe_arena *arena, floe_row *row) {
  const array_table *self = (const array_table *)table;
  const char *next = row->record->bytes.data;
  FLOE_TRY(FLOE_NEW(arena, row->cells, self->arrays.count));
  for (size_t i = 0; i < self->arrays.count; i++) {
    const array *source = &self->arrays.items[i];
    const void *elements;
    FLOE_TRY(floe_npy_decode(&source->layout, (floe_bytes){next, source->size}, arena, &elements));
    row->cells[i] = floe_cell_of_elements(source->layout.dtype, &source->layout.shape, elements);
    next += source->size;
  }
  row->names = table->names;
  if (!table->names.count) {
    row->unnamed = row->cells[0];
  }
  return FLOE_OK;
}

// In Fortran's order, each slice is spread over the whole file.
static floe_status rearrange(floe_arena *arena, size_t size, array *source) {
  floe_bytes stored;
  char *rearranged;
  FLOE_TRY(take(source->stream, size, &stored));
  FLOE_TRY(FLOE_RESERVE(arena, rearranged, size));
  floe_npy_rearrange(&source->layout, stored.data, rearranged);
  source->rearranged = rearranged;
  source->layout.is_fortran = false;
  source->layout.is_big_endian = false;
  return FLOE_OK;
}

static floe_status add_array(const floe_open_request *request, floe_stream *stream,
                             array_table *self) {
  array source = {.stream = stream};
  floe_shape *shape = &source.layout.shape;
  floe_bytes start;
  FLOE_TRY(floe_stream_peek(stream, LONGEST_HEADER, &start));
  floe_bytes rest = start;
  FLOE_TRY(floe_npy_take_header(&rest, &source.layout));
  floe_stream_skip(stream, start.size - rest.size);
  FLOE_REQUIRE(shape->rank > 0, "it is a scalar, which has no rows");
  FLOE_REQUIRE(!self->arrays.count || shape->dims[0] == self->rows,
               "it has %" PRId64 " rows, and the array before it has %" PRId64, shape->dims[0],
               self->rows);
  int64_t size = floe_dim_multiply(floe_shape_span(shape, 1, shape->rank), source.layout.width);
  FLOE_REQUIRE(size > 0, "its rows hold nothing");
  if (size > FLOE_MAX_DECOMPRESSED_BYTES) {
    return floe_fail(FLOE_LIMIT, "a row has more than %" PRId64 " bytes",
                     FLOE_MAX_DECOMPRESSED_BYTES);
  }
  self->rows = shape->dims[0];
  source.size = (size_t)size;
  if (source.layout.is_fortran) {
    FLOE_TRY(rearrange(request->opened, (size_t)floe_dim_multiply(size, self->rows), &source));
  }
  floe_shape_remove(shape, 0);
  return FLOE_PUSH(request->arena, &self->arrays, source);
}

static void free_record(void *record) {
  floe_buffer_free(record);
}

static floe_status create(const floe_open_request *request, array_table **self) {
  FLOE_TRY(FLOE_NEW(request->arena, *self, 1));
  (*self)->table = (floe_row_table){cut, split, "row"};
  FLOE_TRY(FLOE_NEW(request->opened, (*self)->record, 1));
  return floe_arena_own(request->opened, (*self)->record, free_record);
}

floe_status floe_open_npy(const floe_open_request *request, floe_stream *file,
                          floe_row_table **table) {
  array_table *self;
  FLOE_TRY(create(request, &self));
  *table = &self->table;
  return add_array(request, file, self);
}

floe_status floe_open_npz(const floe_open_request *request, const char *path,
                          floe_row_table **table) {
  array_table *self;
  floe_names names;
  FLOE_TRY(create(request, &self));
  FLOE_TRY(floe_npz_list(path, request->arena, &names));
  FLOE_REQUIRE(names.count, "'%s' holds no array", path);
  // As a .npy does, a lone array feeds a model's only input.
  bool is_unnamed = names.count == 1 && request->inputs->count == 1;
  for (size_t i = 0; i < names.count; i++) {
    floe_stream *stream;
    FLOE_TRY(floe_npz_open(request->opened, path, names.items[i], &stream));
    FLOE_TRY_IN(add_array(request, stream, self), "'%s': array '%s'", path, names.items[i]);
    if (!is_unnamed) {
      FLOE_TRY(FLOE_PUSH(request->arena, &self->table.names, floe_bytes_of(names.items[i])));
    }
  }
  *table = &self->table;
  return FLOE_OK;
}
