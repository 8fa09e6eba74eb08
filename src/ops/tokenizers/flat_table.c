#include "ops/tokenizers/flat_table.h"

// Returns whether the buffer has these bytes.
static bool check_range(floe_flat_table *table, size_t start, size_t size) {
  bool is_inside = start <= table->buffer.size && size <= table->buffer.size - start;
  table->is_damaged |= !is_inside;
  return is_inside;
}

static uint32_t read_number(floe_flat_table *table, size_t start, size_t size) {
  uint32_t number = 0;
  if (check_range(table, start, size)) {
    memcpy(&number, table->buffer.data + start, size);
  }
  return number;
}

floe_flat_table floe_flat_table_open(floe_bytes buffer) {
  floe_flat_table table = {buffer};
  table.start = read_number(&table, 0, 4);
  table.directory = table.start - (size_t)(int32_t)read_number(&table, table.start, 4);
  return table;
}

// Where the field is in the buffer, or 0. The directory starts with its own size and the table's.
static size_t find_field(floe_flat_table *table, int field) {
  size_t entry = 2 * (2 + (size_t)field);
  if (entry >= read_number(table, table->directory, 2)) {
    return 0;
  }
  size_t offset = read_number(table, table->directory + entry, 2);
  return offset ? table->start + offset : 0;
}

uint32_t floe_flat_scalar(floe_flat_table *table, int field, size_t size) {
  size_t place = find_field(table, field);
  return place ? read_number(table, place, size) : 0;
}

// At `place` is the distance from there to a count, which the items follow.
static floe_bytes follow_to_vector(floe_flat_table *table, size_t place, size_t item_size) {
  size_t start = place + read_number(table, place, 4);
  size_t size = read_number(table, start, 4) * item_size;
  if (!check_range(table, start + 4, size)) {
    return (floe_bytes){0};
  }
  return (floe_bytes){table->buffer.data + start + 4, size};
}

floe_bytes floe_flat_vector(floe_flat_table *table, int field, size_t item_size) {
  size_t place = find_field(table, field);
  return place ? follow_to_vector(table, place, item_size) : (floe_bytes){0};
}

floe_bytes floe_flat_string_at(floe_flat_table *table, floe_bytes strings, size_t index) {
  return follow_to_vector(table, (size_t)(strings.data - table->buffer.data) + 4 * index, 1);
}

floe_status floe_flat_table_status(const floe_flat_table *table) {
  if (table->is_damaged) {
    return floe_fail(FLOE_DAMAGED, "the tokenizer's model is truncated or malformed");
  }
  return FLOE_OK;
}
