// Scored rows as one array for each column.
//
// An array's header comes first and tells its length, so its elements wait in a spool until the
// last row. A string is spooled as its size and then its text. Each buffer starts with the shape of
// its rows.

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/npy.h"
#include "score/write/writers.h"
#include "session/specs.h"

typedef struct {
  const char *key;
  floe_dtype dtype;
  floe_shape shape; // Of one row.
  int64_t rows;
  size_t longest_string;
  FILE *spool;
  char *memory; // Where a spool in memory has its bytes.
  size_t memory_size;
} array;

typedef struct {
  floe_row_writer writer;
  array *arrays;
} array_writer;

static floe_status fail_uneven(const char *key, const floe_shape *a, const floe_shape *b) {
  return floe_advise(floe_fail(FLOE_INVALID,
                               "'%s' has the shapes %s and %s, which one array cannot hold; JSON "
                               "Lines can",
                               key, floe_shape_show(a).text, floe_shape_show(b).text),
                     "or leave it out with {keep} or {outputs}");
}

static void append_strings(const floe_bytes *strings, int64_t count, floe_buffer *buffer) {
  for (int64_t i = 0; i < count; i++) {
    floe_buffer_append(buffer, &strings[i].size, sizeof strings[i].size);
    floe_buffer_append(buffer, strings[i].data, strings[i].size);
  }
}

// What is missing becomes an empty string or a NaN, and JSON that feeds nothing stays text.
static floe_cell fill_in(floe_cell cell, floe_dtype dtype) {
  if (floe_cell_is_blank(&cell) && floe_dtype_is(dtype, FLOE_KIND_FLOAT | FLOE_KIND_STRING)) {
    return (floe_cell){FLOE_CELL_TEXT, .bytes = floe_bytes_of(dtype == FLOE_STRING ? "" : "nan")};
  }
  if (cell.kind == FLOE_CELL_JSON && dtype == FLOE_STRING) {
    cell.kind = FLOE_CELL_TEXT;
  }
  return cell;
}

static floe_status append_cell(const array *target, const floe_cell *cell, floe_decimal_mark mark,
                               floe_buffer *buffer) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(converted);
  floe_cell ready = fill_in(*cell, target->dtype);
  floe_shape shape;
  if (ready.kind != FLOE_CELL_ELEMENTS || ready.dtype != target->dtype) {
    floe_cell_request request = {target->dtype, .mark = mark, .arena = &arena};
    FLOE_TRY_IN(floe_cell_read(&ready, &request, &converted, &shape), "writing column '%s'",
                target->key);
    ready = floe_cell_of_elements(target->dtype, &shape, converted.data);
  }
  if (!buffer->size) {
    floe_buffer_append(buffer, ready.shape, sizeof *ready.shape);
    FLOE_TRY(floe_buffer_status(buffer));
  }
  const floe_shape *first = (const floe_shape *)buffer->data;
  if (!floe_shape_equal(first, ready.shape)) {
    return fail_uneven(target->key, first, ready.shape);
  }
  if (target->dtype == FLOE_STRING) {
    append_strings((const floe_bytes *)ready.bytes.data, floe_shape_count(ready.shape), buffer);
  } else {
    floe_buffer_append(buffer, ready.bytes.data, ready.bytes.size);
  }
  return floe_buffer_status(buffer);
}

// The last buffer gets a byte for each row.
static floe_status format(const floe_row_writer *writer, const floe_scored_row *scored,
                          floe_buffer *buffers) {
  const array *arrays = ((const array_writer *)writer)->arrays;
  size_t own_count = writer->layout->own.count;
  size_t count = writer->buffer_count - 1;
  if (scored->placement->extras.count) {
    return floe_fail_extra_column(scored, scored->placement->extras.items[0]);
  }
  for (size_t i = 0; i < count; i++) {
    const floe_cell *cell = &(floe_cell){FLOE_CELL_EMPTY};
    if (i >= own_count) {
      cell = &scored->outputs[i - own_count];
    } else if (scored->placement->sources[i] != FLOE_NO_PLACE) {
      cell = &scored->row->cells[scored->placement->sources[i]];
    }
    FLOE_TRY(append_cell(&arrays[i], cell, scored->row->record->table->mark, &buffers[i]));
  }
  floe_buffer_append_char(&buffers[count], 0);
  return floe_buffer_status(&buffers[count]);
}

static floe_bytes take_string(floe_bytes *spooled) {
  floe_bytes string = {spooled->data + sizeof string.size};
  memcpy(&string.size, spooled->data, sizeof string.size);
  *spooled = floe_bytes_skip(*spooled, sizeof string.size + string.size);
  return string;
}

static floe_status fail_spool(void) {
  return floe_fail_errno("cannot keep the results until the last row");
}

static floe_status deliver(floe_row_writer *writer, const floe_buffer *buffers) {
  size_t count = writer->buffer_count - 1;
  size_t rows = buffers[count].size;
  for (size_t i = 0; rows && i < count; i++) {
    array *target = &((array_writer *)writer)->arrays[i];
    const floe_shape *shape = (const floe_shape *)buffers[i].data;
    if (target->rows && !floe_shape_equal(&target->shape, shape)) {
      return fail_uneven(target->key, &target->shape, shape);
    }
    target->shape = *shape;
    target->rows += (int64_t)rows;
    floe_bytes elements = floe_bytes_skip(floe_buffer_bytes(&buffers[i]), sizeof *shape);
    if (fwrite(elements.data, 1, elements.size, target->spool) != elements.size) {
      return fail_spool();
    }
    while (target->dtype == FLOE_STRING && elements.size) {
      size_t size = take_string(&elements).size;
      target->longest_string = FLOE_MAX(target->longest_string, size);
    }
  }
  return FLOE_OK;
}

static void close_spool(void *resource) {
  array *target = resource;
  fclose(target->spool);
  free(target->memory);
}

static floe_status open_spool(floe_arena *arena, const char *folder, array *target) {
  if (folder) {
    const char *path;
    FLOE_TRY(floe_path_join(arena, folder, ".floe-XXXXXX", &path));
    int descriptor = mkostemp((char *)path, O_CLOEXEC);
    if (descriptor < 0) {
      return fail_spool();
    }
    unlink(path);
    target->spool = fdopen(descriptor, "w+");
    if (!target->spool) {
      close(descriptor);
    }
  } else {
    target->spool = open_memstream(&target->memory, &target->memory_size);
  }
  return target->spool ? floe_arena_own(arena, target, close_spool) : floe_no_memory();
}

// Of one row. It counts only where there is no row to tell.
static floe_shape declared_shape(const floe_output_column *output) {
  if (output->width < 0) {
    return *FLOE_SCALAR;
  }
  floe_shape shape = floe_spec_shape(output->spec);
  if (output->is_by_row) {
    floe_shape_remove(&shape, 0);
  }
  return floe_shape_is_known(&shape) ? shape : *FLOE_SCALAR;
}

floe_status floe_array_writer_open(floe_arena *arena, const floe_layout *layout, const char *folder,
                                   floe_row_writer **writer) {
  array_writer *self;
  size_t count = layout->own.count + layout->output_count;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  self->writer = (floe_row_writer){format, deliver, count + 1, layout};
  *writer = &self->writer;
  FLOE_TRY(FLOE_NEW(arena, self->arrays, count));
  for (size_t i = 0; i < count; i++) {
    array *target = &self->arrays[i];
    if (i < layout->own.count) {
      *target = (array){layout->own.items[i].key, layout->own.items[i].dtype};
    } else {
      const floe_output_column *output = &layout->outputs[i - layout->own.count];
      *target = (array){output->key, output->spec->dtype, declared_shape(output)};
    }
    // NumPy lacks this type.
    target->dtype = target->dtype == FLOE_BFLOAT16 ? FLOE_FLOAT32 : target->dtype;
    FLOE_TRY(open_spool(arena, folder, target));
  }
  return FLOE_OK;
}

static floe_status whole_shape(const array *source, floe_shape *shape) {
  *shape = source->shape;
  return floe_shape_insert(shape, 0, source->rows);
}

// Saving

static floe_status copy_strings(const array *source, size_t width, char *room, floe_sink *sink) {
  for (size_t size; fread(&size, sizeof size, 1, source->spool) == 1;) {
    if (size > width || fread(room, 1, size, source->spool) != size) {
      return fail_spool();
    }
    if (size && !room[size - 1]) {
      return floe_fail(FLOE_UNSUPPORTED, "a string ends in NUL, which NumPy's strings cannot hold");
    }
    memset(room + size, 0, width - size);
    FLOE_TRY(floe_sink_write_chunks(sink, room, width));
  }
  return FLOE_OK;
}

static floe_status write_array(const void *arrays, size_t index, floe_sink *sink) {
  FLOE_SCOPED_ARENA(scratch);
  const array *source = &((const array *)arrays)[index];
  bool has_strings = source->dtype == FLOE_STRING;
  size_t width = has_strings ? FLOE_MAX(source->longest_string, 1) : floe_dtype_size(source->dtype);
  floe_shape shape;
  char *room;
  FLOE_TRY(whole_shape(source, &shape));
  FLOE_TRY(FLOE_RESERVE(&scratch, room, FLOE_MAX(width, FLOE_CHUNK)));
  FLOE_TRY(floe_npy_write_header(floe_dtype_storage(source->dtype), width, &shape, sink));
  if (fseek(source->spool, 0, SEEK_SET) != 0) {
    return fail_spool();
  }
  if (has_strings) {
    FLOE_TRY(copy_strings(source, width, room, sink));
  }
  for (size_t size; (size = fread(room, 1, FLOE_CHUNK, source->spool));) {
    FLOE_TRY(sink->write(sink, room, size));
  }
  return ferror(source->spool) ? fail_spool() : FLOE_OK;
}

floe_status floe_array_writer_save(floe_row_writer *writer, floe_output *output) {
  FLOE_SCOPED_ARENA(scratch);
  const array *arrays = ((array_writer *)writer)->arrays;
  floe_names keys = {0};
  for (size_t i = 0; i + 1 < writer->buffer_count; i++) {
    FLOE_TRY(FLOE_PUSH(&scratch, &keys, arrays[i].key));
  }
  return floe_npz_write_members(output, keys.items, write_array, arrays, keys.count);
}

// Taking

static floe_status take_array(array *source, floe_arena *arena, floe_column *column) {
  floe_shape shape;
  FLOE_TRY(whole_shape(source, &shape));
  if (fflush(source->spool) != 0) {
    return floe_no_memory();
  }
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(source->key), &column->name));
  FLOE_TRY(floe_tensor_new(source->dtype, &shape, &column->values));
  FLOE_TRY(floe_arena_own(arena, column->values, floe_tensor_disown));
  floe_bytes spooled = {source->memory, source->memory_size};
  if (source->dtype != FLOE_STRING) {
    floe_copy(column->values->data, spooled.data, spooled.size);
    return FLOE_OK;
  }
  for (int64_t i = 0; i < column->values->count; i++) {
    ((floe_bytes *)column->values->data)[i] = take_string(&spooled);
  }
  return floe_tensor_seal(column->values);
}

floe_status floe_array_writer_take(floe_row_writer *writer, floe_arena *arena,
                                   floe_columns *columns) {
  floe_column *items;
  size_t count = writer->buffer_count - 1;
  FLOE_TRY(FLOE_NEW(arena, items, count));
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY(take_array(&((array_writer *)writer)->arrays[i], arena, &items[i]));
  }
  *columns = (floe_columns){items, count};
  return FLOE_OK;
}
