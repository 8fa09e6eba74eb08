#include "score/write/destination.h"

#include "floe/json.h"
#include "score/text.h"

typedef enum {
  CSV,
  TSV,
  JSON_LINES,
  ARRAYS
} result_format;

struct floe_destination {
  floe_sink stream_sink;
  FILE *stream;
  floe_arena *arena;
  result_format format;
  const char *path;
  floe_output *output;
  floe_row_writer *writer;
};

static floe_status fail_stream(void) {
  return floe_fail_errno("cannot write the rows");
}

static floe_status write_stream(floe_sink *sink, const void *data, size_t size) {
  FILE *stream = ((floe_destination *)sink)->stream;
  return fwrite(data, 1, size, stream) == size ? FLOE_OK : fail_stream();
}

static floe_status choose_format(const char *path, result_format *format) {
  static const char *const endings[] = {
      [CSV] = ".csv", [TSV] = ".tsv", [JSON_LINES] = ".jsonl", [ARRAYS] = ".npz"};
  const char *dot = strrchr(path, '.');
  for (*format = CSV; dot && *format <= ARRAYS; ++*format) {
    if (floe_text_is_word(floe_bytes_of(dot), endings[*format])) {
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_INVALID,
                   "the output's name must end in .csv, .tsv, .jsonl or .npz, unlike '%s'", path);
}

floe_status floe_destination_open(floe_arena *arena, const char *path,
                                  const floe_score_options *options,
                                  floe_destination **destination) {
  floe_destination *self;
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  *self = (floe_destination){
      {write_stream}, options->stream, arena, options->stream ? JSON_LINES : ARRAYS, path};
  *destination = self;
  if (!path) {
    return FLOE_OK;
  }
  FLOE_TRY(choose_format(path, &self->format));
  return floe_output_open(arena, path, &(floe_output_options){.force = options->force},
                          &self->output);
}

static floe_csv_dialect choose_dialect(const floe_row_table *first, bool is_tsv) {
  floe_csv_dialect dialect = {is_tsv ? '\t' : ',', .line_end = "\n"};
  if (!first->dialect) {
    return dialect;
  }
  if (first->is_tsv == is_tsv) {
    return *first->dialect;
  }
  dialect.has_byte_order_mark = first->dialect->has_byte_order_mark;
  dialect.line_end = first->dialect->line_end;
  return dialect;
}

static floe_status begin_text(floe_destination *self, const floe_layout *layout,
                              const floe_row_table *first) {
  floe_sink *sink = &self->stream_sink;
  if (self->output) {
    floe_writer *file;
    FLOE_TRY(floe_output_stream(self->output, NULL, &file));
    sink = &file->sink;
  }
  if (self->format == JSON_LINES) {
    return floe_json_lines_writer_open(self->arena, layout, sink, &self->writer);
  }
  return floe_csv_writer_open(self->arena, layout, choose_dialect(first, self->format == TSV), sink,
                              &self->writer);
}

floe_status floe_destination_begin(floe_destination *destination, const floe_layout *layout,
                                   const floe_row_table *first, floe_row_writer **writer) {
  for (size_t i = 0; i < layout->output_count; i++) {
    const floe_tensor_spec *spec = layout->outputs[i].spec;
    FLOE_REQUIRE(floe_json_can_write(spec->dtype), "output '%s' is a %s, which cannot be written",
                 spec->key, floe_dtype_name(spec->dtype));
  }
  if (destination->format == ARRAYS) {
    const char *folder = NULL;
    if (destination->path) {
      FLOE_TRY(floe_path_folder(destination->arena, destination->path, &folder));
    }
    FLOE_TRY(floe_array_writer_open(destination->arena, layout, folder, &destination->writer));
  } else {
    FLOE_TRY(begin_text(destination, layout, first));
  }
  *writer = destination->writer;
  return FLOE_OK;
}

floe_status floe_destination_commit(floe_destination *destination, floe_arena *arena,
                                    floe_columns *columns) {
  if (destination->output) {
    if (destination->format == ARRAYS) {
      FLOE_TRY(floe_array_writer_save(destination->writer, destination->output));
    }
    return floe_output_commit(destination->output);
  }
  if (destination->stream) {
    return fflush(destination->stream) == 0 ? FLOE_OK : fail_stream();
  }
  return floe_array_writer_take(destination->writer, arena, columns);
}
