// A TFRecord file as a table.

#include "formats/tfrecord.h"
#include "score/examples.h"
#include "score/read/tables.h"

typedef struct {
  floe_row_table table;
  floe_stream *records;
  int64_t count; // That were cut.
} record_table;

static floe_status cut(floe_row_table *table, floe_record *record) {
  record_table *self = (record_table *)table;
  *record = (floe_record){table, .position = ++self->count};
  FLOE_TRY_IN(floe_tfrecord_next(self->records, &record->bytes), "record %" PRId64, self->count);
  return FLOE_OK;
}

static floe_status split(const floe_row_table *table, floe_arena *arena, floe_row *row) {
  static const floe_shape scalar = {0};
  (void)table;
  row->unnamed = floe_cell_of_elements(FLOE_STRING, &scalar, &row->record->bytes);
  return floe_example_split(row->record->bytes, arena, row);
}

floe_status floe_open_records(const floe_open_request *request, floe_stream *file,
                              floe_row_table **table) {
  record_table *self;
  FLOE_TRY(FLOE_NEW(request->arena, self, 1));
  self->table = (floe_row_table){cut, split, "record"};
  *table = &self->table;
  return floe_tfrecord_open(request->opened, file, &self->records);
}
