// Columns in memory as a table. A record has no bytes, since its position says all.

#include "score/read/tables.h"
#include "tensor/deferred.h"

typedef struct {
  floe_row_table table;
  floe_columns columns;
  floe_shape *shapes; // Of one row of each.
  int64_t next;
} column_table;

static floe_status cut(floe_row_table *table, floe_record *record) {
  column_table *self = (column_table *)table;
  *record = (floe_record){0};
  if (self->next < self->columns.items[0].values->shape.dims[0]) {
    *record = (floe_record){table, floe_bytes_of(""), self->next++};
  }
  return FLOE_OK;
}

static floe_status split(const floe_row_table *table, floe_arena *arena, floe_row *row) {
  const column_table *self = (const column_table *)table;
  int64_t position = row->record->position;
  FLOE_TRY(FLOE_NEW(arena, row->cells, self->columns.count));
  for (size_t i = 0; i < self->columns.count; i++) {
    const floe_column *column = &self->columns.items[i];
    if (!column->is_empty || !column->is_empty[position]) {
      floe_cell *cell = &row->cells[i];
      *cell = floe_cell_of_elements(column->values->dtype, &self->shapes[i], column->values->data);
      cell->bytes.data += (size_t)position * cell->bytes.size;
      // As text, a string may also spell a number or a list.
      if (cell->dtype == FLOE_STRING && cell->shape->rank == 0) {
        *cell = (floe_cell){FLOE_CELL_TEXT, .bytes = *(const floe_bytes *)cell->bytes.data};
      }
    }
  }
  row->names = table->names;
  return FLOE_OK;
}

floe_status floe_open_columns(floe_columns columns, floe_arena *arena, floe_row_table **table) {
  column_table *self;
  FLOE_REQUIRE(columns.count, "there are no columns");
  FLOE_TRY(FLOE_NEW(arena, self, 1));
  *self = (column_table){{cut, split, "row"}, columns};
  FLOE_TRY(FLOE_NEW(arena, self->shapes, columns.count));
  for (size_t i = 0; i < columns.count; i++) {
    const floe_column *column = &columns.items[i];
    const floe_shape *shape = &column->values->shape;
    FLOE_REQUIRE(shape->rank > 0, "column '%s' is a scalar, which has no rows", column->name);
    int64_t rows = columns.items[0].values->shape.dims[0];
    FLOE_REQUIRE(shape->dims[0] == rows, "column '%s' has %" PRId64 " rows, and '%s' has %" PRId64,
                 column->name, shape->dims[0], columns.items[0].name, rows);
    FLOE_TRY(floe_tensor_load(column->values));
    self->shapes[i] = *shape;
    floe_shape_remove(&self->shapes[i], 0);
    FLOE_TRY(FLOE_PUSH(arena, &self->table.names, floe_bytes_of(column->name)));
  }
  *table = &self->table;
  return FLOE_OK;
}
