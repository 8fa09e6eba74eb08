// What the parts of the HDF5 reader share. Names follow the "HDF5 File Format Specification",
// version 3.

#pragma once

#include "base/map.h"
#include "formats/hdf5.h"

// The address of something that was never written.
#define FLOE_HDF5_NOWHERE UINT64_MAX

typedef struct floe_hdf5_file {
  floe_arena *arena;
  floe_mapping *mapping;
  floe_bytes contents;
  size_t offset_size; // Bytes of an address.
  size_t length_size;
  // A damaged file's structures may overlap or form cycles, so all reading is paid for from this.
  uint64_t budget;
  uint64_t decompressed; // Bytes of all chunked datasets so far.
  floe_map objects;      // By address.
  floe_map collections;  // Of the global heap, by address.
} floe_hdf5_file;

// Reads little-endian fields. Past its end it gives zeros, and remembers that.
typedef struct floe_hdf5_cursor {
  floe_hdf5_file *file;
  floe_bytes rest;
  bool is_overrun;
} floe_hdf5_cursor;

// From `address` to the end of the file.
floe_hdf5_cursor floe_hdf5_at(floe_hdf5_file *file, uint64_t address);

floe_bytes floe_hdf5_take(floe_hdf5_cursor *cursor, uint64_t size);
uint64_t floe_hdf5_number(floe_hdf5_cursor *cursor, size_t size);
uint64_t floe_hdf5_address(floe_hdf5_cursor *cursor);
uint64_t floe_hdf5_length(floe_hdf5_cursor *cursor);

// Takes four bytes, and tells whether they are these.
bool floe_hdf5_signature(floe_hdf5_cursor *cursor, const char *signature);

FLOE_FAILURE floe_status floe_hdf5_damaged(const char *structure);

// Fails if the cursor ran past the end of its structure.
FLOE_MUST_USE floe_status floe_hdf5_finish(const floe_hdf5_cursor *cursor, const char *structure);

// Pays for reading `size` bytes.
FLOE_MUST_USE floe_status floe_hdf5_spend(floe_hdf5_file *file, uint64_t size);

// The place of the address's value in one of the file's maps, as floe_map_slot gives it.
FLOE_MUST_USE floe_status floe_hdf5_slot(floe_hdf5_file *file, floe_map *map, uint64_t address,
                                         void ***slot);

// The bytes that a field needs to hold numbers up to `limit`.
static inline size_t floe_hdf5_width(uint64_t limit) {
  return limit ? (size_t)(63 - __builtin_clzll(limit)) / 8 + 1 : 1;
}

typedef FLOE_VECTOR(floe_bytes) floe_hdf5_records;

// btree.c. These append to `records`.

// For each child of the leaves of a version 1 B-tree: its key, and then its address.
FLOE_MUST_USE floe_status floe_hdf5_btree_v1(floe_hdf5_file *file, uint64_t address,
                                             size_t key_size, floe_hdf5_records *records);
FLOE_MUST_USE floe_status floe_hdf5_btree_v2(floe_hdf5_file *file, uint64_t address,
                                             floe_hdf5_records *records);

// heap.c

// Appends the messages that an object keeps in "dense storage": a fractal heap, and a B-tree whose
// records have a heap ID at `id_offset`.
FLOE_MUST_USE floe_status floe_hdf5_dense_messages(floe_hdf5_file *file, uint64_t heap,
                                                   uint64_t tree, size_t id_offset,
                                                   floe_hdf5_records *messages);

// The string in the global heap that the cursor's next element refers to.
FLOE_MUST_USE floe_status floe_hdf5_heap_string(floe_hdf5_cursor *element, floe_bytes *text);

// dataset.c

// The messages that describe a tensor. Those that are absent have no data.
typedef struct floe_hdf5_storage {
  floe_bytes datatype;
  floe_bytes dataspace;
  floe_bytes layout;
  floe_bytes filters;
} floe_hdf5_storage;

FLOE_MUST_USE floe_status floe_hdf5_decode_dataset(floe_hdf5_file *file,
                                                   const floe_hdf5_storage *storage,
                                                   floe_tensor **tensor);

// An attribute has no layout: its elements are at the start of `data`.
FLOE_MUST_USE floe_status floe_hdf5_decode_attribute(floe_hdf5_file *file,
                                                     const floe_hdf5_storage *storage,
                                                     floe_bytes data, floe_tensor **tensor);

// chunks.c

// Puts together the elements of a chunked dataset that is not empty, in `scratch`. `layout` stands
// after the layout message's version and class.
FLOE_MUST_USE floe_status floe_hdf5_read_chunks(floe_hdf5_cursor layout, int version,
                                                floe_bytes filters, const floe_shape *shape,
                                                size_t element_size, floe_arena *scratch,
                                                floe_bytes *data);
