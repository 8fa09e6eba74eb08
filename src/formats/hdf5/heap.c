// HDF5's fractal heaps, which hold the links and attributes of objects that have many, and its
// global heap, which holds strings of variable length.

#include "formats/hdf5/file.h"

#define FRACTAL_HEAP "a fractal heap"
#define GLOBAL_HEAP "the heap of strings"

enum {
  MANAGED_OBJECT,
  HUGE_OBJECT
};

// Blocks lie in rows of `width`. Those of the first two rows have the starting size, and each
// further row doubles it. A block that is larger than a direct one may be is such a table itself.
typedef struct {
  floe_hdf5_file *file;
  size_t id_size;
  size_t offset_width; // Of a place in the heap.
  size_t length_width;
  uint64_t width;
  uint64_t starting_size;
  uint64_t max_direct_size;
  uint64_t root;
  bool root_is_direct;
  floe_map huge_objects; // From the bytes of an ID to its record.
} fractal_heap;

// A record is the object's address, its length and its ID.
static floe_status index_huge_objects(fractal_heap *heap, uint64_t tree) {
  floe_hdf5_file *file = heap->file;
  floe_hdf5_records records = {0};
  size_t id_start = file->offset_size + file->length_size;
  size_t id_size = FLOE_MIN(heap->id_size - 1, file->length_size);
  FLOE_TRY(floe_hdf5_btree_v2(file, tree, &records));
  for (size_t i = 0; i < records.count; i++) {
    if (records.items[i].size < id_start + id_size) {
      return floe_hdf5_damaged(FRACTAL_HEAP);
    }
    floe_bytes id = {records.items[i].data + id_start, id_size};
    FLOE_TRY(floe_map_put(file->arena, &heap->huge_objects, id, &records.items[i]));
  }
  return FLOE_OK;
}

static floe_status open_heap(floe_hdf5_file *file, uint64_t address, fractal_heap *heap) {
  floe_hdf5_cursor header = floe_hdf5_at(file, address);
  bool is_heap = floe_hdf5_signature(&header, "FRHP");
  floe_hdf5_take(&header, 1); // The version.
  *heap = (fractal_heap){file, floe_hdf5_number(&header, 2)};
  bool has_filters = floe_hdf5_number(&header, 2) != 0;
  floe_hdf5_take(&header, 1); // Flags.
  uint64_t max_managed_size = floe_hdf5_number(&header, 4);
  floe_hdf5_length(&header); // The next huge object's ID.
  uint64_t huge_tree = floe_hdf5_address(&header);
  floe_hdf5_take(&header, 9 * file->length_size + file->offset_size); // Free space, and statistics.
  heap->width = floe_hdf5_number(&header, 2);
  heap->starting_size = floe_hdf5_length(&header);
  heap->max_direct_size = floe_hdf5_length(&header);
  heap->offset_width = (floe_hdf5_number(&header, 2) + 7) / 8;
  floe_hdf5_take(&header, 2); // The rows that the root started with.
  heap->root = floe_hdf5_address(&header);
  heap->root_is_direct = floe_hdf5_number(&header, 2) == 0;
  if (!is_heap || header.is_overrun || has_filters || !heap->id_size || !heap->width ||
      !heap->starting_size || heap->starting_size > UINT32_MAX || heap->offset_width > 6) {
    return floe_hdf5_damaged(FRACTAL_HEAP);
  }
  heap->length_width = floe_hdf5_width(FLOE_MIN(heap->max_direct_size - 1, max_managed_size));
  return huge_tree == FLOE_HDF5_NOWHERE ? FLOE_OK : index_huge_objects(heap, huge_tree);
}

// Steps from an indirect block to its child that holds `*offset`, and makes that relative to it.
static floe_status descend(const fractal_heap *heap, uint64_t *block, uint64_t *offset,
                           bool *is_direct) {
  floe_hdf5_file *file = heap->file;
  uint64_t row = 0;
  uint64_t size = heap->starting_size;
  while (*offset / size >= heap->width) {
    *offset -= heap->width * size;
    size *= row ? 2 : 1;
    row++;
  }
  floe_hdf5_cursor table = floe_hdf5_at(file, *block);
  if (!floe_hdf5_signature(&table, "FHIB")) {
    return floe_hdf5_damaged(FRACTAL_HEAP);
  }
  floe_hdf5_take(&table, 1 + file->offset_size + heap->offset_width); // The rest of its header.
  floe_hdf5_take(&table, (row * heap->width + *offset / size) * file->offset_size);
  *block = floe_hdf5_address(&table);
  *offset %= size;
  *is_direct = size <= heap->max_direct_size;
  FLOE_TRY(floe_hdf5_spend(file, file->offset_size));
  return floe_hdf5_finish(&table, FRACTAL_HEAP);
}

static floe_status find_managed(const fractal_heap *heap, floe_hdf5_cursor *id,
                                floe_bytes *object) {
  uint64_t offset = floe_hdf5_number(id, heap->offset_width);
  uint64_t length = floe_hdf5_number(id, heap->length_width);
  uint64_t block = heap->root;
  bool is_direct = heap->root_is_direct;
  while (!is_direct) {
    FLOE_TRY(descend(heap, &block, &offset, &is_direct));
  }
  floe_hdf5_cursor contents = floe_hdf5_at(heap->file, block);
  floe_hdf5_take(&contents, offset);
  *object = floe_hdf5_take(&contents, length);
  return floe_hdf5_finish(&contents, FRACTAL_HEAP);
}

static floe_status find_huge(const fractal_heap *heap, floe_hdf5_cursor *id, floe_bytes *object) {
  floe_bytes key = floe_hdf5_take(id, FLOE_MIN(heap->id_size - 1, heap->file->length_size));
  const floe_bytes *record = floe_map_find(&heap->huge_objects, key);
  if (!record) {
    return floe_hdf5_damaged(FRACTAL_HEAP);
  }
  floe_hdf5_cursor place = {heap->file, *record};
  floe_hdf5_cursor contents = floe_hdf5_at(heap->file, floe_hdf5_address(&place));
  *object = floe_hdf5_take(&contents, floe_hdf5_length(&place));
  return floe_hdf5_finish(&contents, FRACTAL_HEAP);
}

floe_status floe_hdf5_dense_messages(floe_hdf5_file *file, uint64_t address, uint64_t tree,
                                     size_t id_offset, floe_hdf5_records *messages) {
  fractal_heap heap;
  floe_hdf5_records records = {0};
  FLOE_TRY(open_heap(file, address, &heap));
  FLOE_TRY(floe_hdf5_btree_v2(file, tree, &records));
  for (size_t i = 0; i < records.count; i++) {
    floe_hdf5_cursor id = {file, records.items[i]};
    floe_bytes message = {0};
    floe_hdf5_take(&id, id_offset);
    uint64_t kind = floe_hdf5_number(&id, 1) >> 4;
    if (kind == MANAGED_OBJECT) {
      FLOE_TRY(find_managed(&heap, &id, &message));
    } else if (kind == HUGE_OBJECT) {
      FLOE_TRY(find_huge(&heap, &id, &message));
    } else {
      // The third kind lies in the ID itself, where no link or attribute fits.
      return floe_hdf5_damaged(FRACTAL_HEAP);
    }
    FLOE_TRY(floe_hdf5_finish(&id, FRACTAL_HEAP));
    FLOE_TRY(floe_hdf5_spend(file, message.size));
    FLOE_TRY(FLOE_PUSH(file->arena, messages, message));
  }
  return FLOE_OK;
}

// Makes a map from the two bytes of each object's index to its contents.
static floe_status read_collection(floe_hdf5_file *file, uint64_t address, floe_map *objects) {
  floe_hdf5_cursor header = floe_hdf5_at(file, address);
  floe_hdf5_cursor whole = header;
  bool is_collection = floe_hdf5_signature(&header, "GCOL");
  floe_hdf5_take(&header, 4); // The version.
  floe_hdf5_cursor items = {file, floe_hdf5_take(&whole, floe_hdf5_length(&header))};
  if (!is_collection || whole.is_overrun) {
    return floe_hdf5_damaged(GLOBAL_HEAP);
  }
  FLOE_TRY(floe_hdf5_spend(file, items.rest.size));
  // The collection and its objects have headers of one size, which like them is padded to 8 bytes.
  const size_t header_size = 16;
  floe_hdf5_take(&items, header_size);
  while (items.rest.size >= header_size) {
    floe_hdf5_cursor item = {file, floe_hdf5_take(&items, header_size)};
    floe_bytes index = floe_hdf5_take(&item, 2);
    bool is_free_space = !index.data[0] && !index.data[1];
    if (is_free_space) {
      break;
    }
    floe_bytes *contents;
    floe_hdf5_take(&item, 6); // Its reference count.
    FLOE_TRY(FLOE_NEW(file->arena, contents, 1));
    *contents = floe_hdf5_take(&items, floe_hdf5_length(&item));
    floe_hdf5_take(&items, -contents->size % 8);
    FLOE_TRY(floe_map_put(file->arena, objects, index, contents));
  }
  return floe_hdf5_finish(&items, GLOBAL_HEAP);
}

floe_status floe_hdf5_heap_string(floe_hdf5_cursor *element, floe_bytes *text) {
  floe_hdf5_file *file = element->file;
  uint64_t length = floe_hdf5_number(element, 4);
  uint64_t address = floe_hdf5_address(element);
  floe_bytes index = floe_hdf5_take(element, 4);
  FLOE_TRY(floe_hdf5_finish(element, GLOBAL_HEAP));
  if (!length) {
    *text = (floe_bytes){"", 0};
    return FLOE_OK;
  }
  void **slot;
  FLOE_TRY(floe_hdf5_slot(file, &file->collections, address, &slot));
  floe_map *objects = *slot;
  if (!objects) {
    FLOE_TRY(FLOE_NEW(file->arena, objects, 1));
    FLOE_TRY(read_collection(file, address, objects));
    *slot = objects;
  }
  const floe_bytes *found = floe_map_find(objects, (floe_bytes){index.data, 2});
  if (!found || found->size != length) {
    return floe_hdf5_damaged(GLOBAL_HEAP);
  }
  *text = *found;
  return floe_hdf5_spend(file, length);
}
