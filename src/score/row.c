#include "score/row.h"

floe_status floe_record_annotate(floe_status status, const floe_record *record) {
  const floe_row_table *table = record->table;
  if (!table->unit) {
    return floe_annotate(status, "'%.*s'", FLOE_SHOW(record->bytes));
  }
  status = floe_annotate(status, "%s %" PRId64, table->unit, record->position);
  return table->name ? floe_annotate(status, "'%s'", table->name) : status;
}

floe_status floe_record_split(const floe_record *record, floe_arena *arena, floe_row *row) {
  *row = (floe_row){record};
  FLOE_REQUIRE(!record->flaw, "%s", record->flaw);
  return record->table->split(record->table, arena, row);
}
