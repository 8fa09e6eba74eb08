#include "formats/hdf5/file.h"

floe_hdf5_cursor floe_hdf5_at(floe_hdf5_file *file, uint64_t address) {
  floe_hdf5_cursor cursor = {file, file->contents};
  floe_hdf5_take(&cursor, address);
  return cursor;
}

floe_bytes floe_hdf5_take(floe_hdf5_cursor *cursor, uint64_t size) {
  if (size > cursor->rest.size) {
    cursor->is_overrun = true;
    cursor->rest = (floe_bytes){"", 0};
    return cursor->rest;
  }
  floe_bytes taken = {cursor->rest.data, size};
  cursor->rest = floe_bytes_skip(cursor->rest, size);
  return taken;
}

uint64_t floe_hdf5_number(floe_hdf5_cursor *cursor, size_t size) {
  floe_bytes field = floe_hdf5_take(cursor, size);
  uint64_t number = 0;
  for (size_t i = field.size; i > 0; i--) {
    number = number << 8 | (uint8_t)field.data[i - 1];
  }
  return number;
}

uint64_t floe_hdf5_address(floe_hdf5_cursor *cursor) {
  size_t size = cursor->file->offset_size;
  uint64_t all_ones = UINT64_MAX >> (64 - 8 * size);
  uint64_t address = floe_hdf5_number(cursor, size);
  return address == all_ones ? FLOE_HDF5_NOWHERE : address;
}

uint64_t floe_hdf5_length(floe_hdf5_cursor *cursor) {
  return floe_hdf5_number(cursor, cursor->file->length_size);
}

bool floe_hdf5_signature(floe_hdf5_cursor *cursor, const char *signature) {
  return floe_bytes_is(floe_hdf5_take(cursor, 4), signature);
}

floe_status floe_hdf5_damaged(const char *structure) {
  return floe_fail(FLOE_DAMAGED, "the HDF5 file is damaged in %s", structure);
}

floe_status floe_hdf5_finish(const floe_hdf5_cursor *cursor, const char *structure) {
  return cursor->is_overrun ? floe_hdf5_damaged(structure) : FLOE_OK;
}

floe_status floe_hdf5_spend(floe_hdf5_file *file, uint64_t size) {
  if (size >= file->budget) {
    return floe_hdf5_damaged("its structure, whose parts overlap or form a cycle");
  }
  file->budget -= size + 1;
  return FLOE_OK;
}

floe_status floe_hdf5_slot(floe_hdf5_file *file, floe_map *map, uint64_t address, void ***slot) {
  uint64_t *key;
  FLOE_TRY(FLOE_NEW(file->arena, key, 1));
  *key = address;
  return floe_map_slot(file->arena, map, (floe_bytes){(const char *)key, sizeof *key}, slot);
}
