// Chunked datasets: the indexes of their chunks, and the filters that compress them.

#include <isa-l/igzip_lib.h>

#include "formats/hdf5/file.h"

#define INDEX "the index of a dataset's chunks"
#define CHUNK "a chunk"

#define MAX_FILTERS 32
// Deflate shrinks no data by more than this.
#define MAX_COMPRESSION 1032

enum filter {
  DEFLATE = 1,
  SHUFFLE = 2,
  FLETCHER32 = 3,
  FIRST_NAMED_FILTER = 256
};
enum index_type {
  SINGLE_CHUNK = 1,
  IMPLICIT = 2,
  FIXED_ARRAY = 3
};
enum {
  EDGES_ARE_UNFILTERED = 1 << 0,
  SINGLE_CHUNK_IS_FILTERED = 1 << 1
};

typedef struct {
  uint64_t address;
  uint64_t size;    // In the file. 0 for a chunk that the index lacks.
  uint64_t skipped; // Bit i: filter i was not applied.
} chunk;

typedef struct {
  floe_hdf5_file *file;
  floe_arena *scratch;
  const floe_shape *shape;
  size_t element_size;
  floe_shape chunk_shape;
  size_t chunk_size;
  floe_shape grid; // How many chunks there are along each axis.
  chunk *chunks;   // In row-major order.
  size_t chunk_count;
  int filters[MAX_FILTERS];
  size_t filter_count;
  char *buffers[2]; // Filters write to each in turn.
  struct inflate_state *inflater;
} dataset;

static floe_status read_filters(dataset *self, floe_hdf5_cursor message) {
  bool is_old = floe_hdf5_number(&message, 1) == 1;
  self->filter_count = floe_hdf5_number(&message, 1);
  floe_hdf5_take(&message, is_old ? 6 : 0);
  if (self->filter_count > MAX_FILTERS) {
    return floe_hdf5_damaged("a list of filters");
  }
  for (size_t i = 0; i < self->filter_count; i++) {
    int id = self->filters[i] = (int)floe_hdf5_number(&message, 2);
    uint64_t name_size = floe_hdf5_number(&message, is_old || id >= FIRST_NAMED_FILTER ? 2 : 0);
    floe_hdf5_take(&message, 2); // Flags.
    uint64_t parameters = floe_hdf5_number(&message, 2);
    floe_bytes name = floe_hdf5_take(&message, name_size);
    floe_hdf5_take(&message, 4 * (parameters + (is_old ? parameters % 2 : 0)));
    if (id != DEFLATE && id != SHUFFLE && id != FLETCHER32) {
      return floe_fail(FLOE_UNSUPPORTED, "it is compressed with filter %d ('%.*s'), not with gzip",
                       id, FLOE_SHOW(name));
    }
  }
  return floe_hdf5_finish(&message, "a list of filters");
}

// The layout has one more dimension than the dataset: the size of an element.
static floe_status read_chunk_shape(dataset *self, floe_hdf5_cursor *layout, uint64_t rank,
                                    size_t width) {
  self->chunk_shape = self->grid = *self->shape;
  bool is_sound = rank == (uint64_t)self->shape->rank + 1 && self->shape->rank > 0;
  for (int axis = 0; is_sound && axis < self->shape->rank; axis++) {
    int64_t dim = self->chunk_shape.dims[axis] = (int64_t)floe_hdf5_number(layout, width);
    is_sound = dim > 0;
    self->grid.dims[axis] = is_sound ? floe_divide_up(self->shape->dims[axis], dim) : 0;
  }
  if (!is_sound || floe_hdf5_number(layout, width) != self->element_size) {
    return floe_hdf5_damaged("the shape of a chunk");
  }
  int64_t size =
      floe_dim_multiply(floe_shape_count(&self->chunk_shape), (int64_t)self->element_size);
  int64_t total = floe_dim_multiply(size, floe_shape_count(&self->grid));
  floe_hdf5_file *file = self->file;
  if (total > FLOE_MAX_DECOMPRESSED_BYTES) {
    return floe_fail(FLOE_LIMIT, "its chunks hold more than %" PRId64 " bytes",
                     FLOE_MAX_DECOMPRESSED_BYTES);
  }
  self->chunk_size = (size_t)size;
  self->chunk_count = (size_t)floe_shape_count(&self->grid);
  file->decompressed += (uint64_t)total;
  if (file->decompressed / MAX_COMPRESSION > file->contents.size) {
    return floe_hdf5_damaged("a dataset, which is larger than the file could hold");
  }
  FLOE_TRY(floe_hdf5_spend(file, self->chunk_count));
  return FLOE_NEW(self->scratch, self->chunks, self->chunk_count);
}

static floe_status index_by_btree(dataset *self, uint64_t address) {
  floe_hdf5_records records = {0};
  size_t key_size = 8 + 8 * ((size_t)self->shape->rank + 1);
  FLOE_TRY(floe_hdf5_btree_v1(self->file, address, key_size, &records));
  for (size_t i = 0; i < records.count; i++) {
    floe_hdf5_cursor record = {self->file, records.items[i]};
    chunk found = {.size = floe_hdf5_number(&record, 4)};
    found.skipped = floe_hdf5_number(&record, 4);
    uint64_t index = 0;
    for (int axis = 0; axis < self->shape->rank; axis++) {
      uint64_t place = floe_hdf5_number(&record, 8) / (uint64_t)self->chunk_shape.dims[axis];
      if (place >= (uint64_t)self->grid.dims[axis]) {
        return floe_hdf5_damaged(INDEX);
      }
      index = index * (uint64_t)self->grid.dims[axis] + place;
    }
    floe_hdf5_take(&record, 8); // The offset within an element.
    found.address = floe_hdf5_address(&record);
    self->chunks[index] = found;
  }
  return FLOE_OK;
}

static floe_status index_by_fixed_array(dataset *self, uint64_t address) {
  floe_hdf5_file *file = self->file;
  floe_hdf5_cursor header = floe_hdf5_at(file, address);
  bool is_array = floe_hdf5_signature(&header, "FAHD");
  floe_hdf5_take(&header, 1); // The version.
  bool is_filtered = floe_hdf5_number(&header, 1) != 0;
  size_t entry_size = floe_hdf5_number(&header, 1);
  size_t page_size = (size_t)1 << (floe_hdf5_number(&header, 1) & 31);
  uint64_t count = floe_hdf5_length(&header);
  floe_hdf5_cursor block = floe_hdf5_at(file, floe_hdf5_address(&header));
  if (!is_array || count != self->chunk_count || !floe_hdf5_signature(&block, "FADB")) {
    return floe_hdf5_damaged(INDEX);
  }
  floe_hdf5_take(&block, 2 + file->offset_size); // The rest of its header.
  bool is_paged = count > page_size;
  if (is_paged) {
    floe_hdf5_take(&block, ((count + page_size - 1) / page_size + 7) / 8); // A bit for each page.
  }
  for (size_t i = 0; i < count; i++) {
    if (is_paged && i % page_size == 0) {
      floe_hdf5_take(&block, 4); // The checksum of what came before.
    }
    chunk *found = &self->chunks[i];
    *found = (chunk){floe_hdf5_address(&block), self->chunk_size};
    if (is_filtered) {
      found->size = floe_hdf5_number(&block, entry_size - file->offset_size - 4);
      found->skipped = floe_hdf5_number(&block, 4);
    }
  }
  return floe_hdf5_finish(&block, INDEX);
}

static floe_status read_index_v3(dataset *self, floe_hdf5_cursor layout) {
  uint64_t rank = floe_hdf5_number(&layout, 1);
  uint64_t address = floe_hdf5_address(&layout);
  FLOE_TRY(read_chunk_shape(self, &layout, rank, 4));
  return index_by_btree(self, address);
}

static floe_status read_index_v4(dataset *self, floe_hdf5_cursor layout) {
  uint64_t flags = floe_hdf5_number(&layout, 1);
  uint64_t rank = floe_hdf5_number(&layout, 1);
  size_t width = floe_hdf5_number(&layout, 1);
  FLOE_TRY(read_chunk_shape(self, &layout, rank, width));
  uint64_t type = floe_hdf5_number(&layout, 1);
  if ((flags & EDGES_ARE_UNFILTERED) || type < SINGLE_CHUNK || type > FIXED_ARRAY) {
    return floe_fail(FLOE_UNSUPPORTED, "it can grow, or indexes its chunks in an unknown way");
  }
  if (type == FIXED_ARRAY) {
    floe_hdf5_take(&layout, 1); // The size of a page, which the array repeats.
    return index_by_fixed_array(self, floe_hdf5_address(&layout));
  }
  chunk first = {.size = self->chunk_size};
  if (flags & SINGLE_CHUNK_IS_FILTERED) {
    first.size = floe_hdf5_length(&layout);
    first.skipped = floe_hdf5_number(&layout, 4);
  }
  first.address = floe_hdf5_address(&layout);
  for (size_t i = 0; i < self->chunk_count; i++) {
    self->chunks[i] = first;
    self->chunks[i].address += i * first.size;
  }
  return floe_hdf5_finish(&layout, INDEX);
}

// A checksum may have been added before the chunk was compressed.
static size_t buffer_size(const dataset *self) {
  return self->chunk_size + 4 * self->filter_count;
}

static bool inflate_chunk(dataset *self, floe_bytes *data, char *target) {
  struct inflate_state *state = self->inflater;
  isal_inflate_init(state);
  state->crc_flag = ISAL_ZLIB;
  state->next_in = (uint8_t *)data->data;
  state->avail_in = (uint32_t)data->size;
  state->next_out = (uint8_t *)target;
  state->avail_out = (uint32_t)buffer_size(self);
  bool is_whole = isal_inflate(state) == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH;
  *data = (floe_bytes){target, state->total_out};
  return is_whole;
}

// The first bytes of all elements come first, then the second ones, and so on.
static bool unshuffle(const dataset *self, floe_bytes *data, char *target) {
  size_t count = data->size / self->element_size;
  if (data->size > buffer_size(self)) {
    return false;
  }
  floe_copy(target, data->data, data->size);
  for (size_t byte = 0; byte < self->element_size; byte++) {
    for (size_t i = 0; i < count; i++) {
      target[i * self->element_size + byte] = data->data[byte * count + i];
    }
  }
  data->data = target;
  return true;
}

// Fletcher's two sums of big-endian 16-bit words, modulo 65535, follow the data.
static bool strip_checksum(floe_bytes *data) {
  if (data->size < 4) {
    return false;
  }
  data->size -= 4;
  const uint8_t *bytes = (const uint8_t *)data->data;
  uint32_t sums[2] = {0};
  for (size_t i = 0; i < data->size; i += 2) {
    uint32_t word = (uint32_t)bytes[i] << 8 | (i + 1 < data->size ? bytes[i + 1] : 0);
    sums[0] = (sums[0] + word) % UINT16_MAX;
    sums[1] = (sums[1] + sums[0]) % UINT16_MAX;
  }
  uint16_t stored[2];
  memcpy(stored, bytes + data->size, sizeof stored);
  return stored[0] % UINT16_MAX == sums[0] && stored[1] % UINT16_MAX == sums[1];
}

static floe_status decode_chunk(dataset *self, const chunk *stored, floe_bytes *data) {
  floe_hdf5_cursor place = floe_hdf5_at(self->file, stored->address);
  *data = floe_hdf5_take(&place, stored->size);
  FLOE_TRY(floe_hdf5_spend(self->file, data->size));
  bool is_sound = true;
  for (size_t i = self->filter_count; is_sound && i-- > 0;) {
    char *target = self->buffers[data->data == self->buffers[0]];
    if (stored->skipped >> i & 1) {
      continue;
    }
    if (self->filters[i] == DEFLATE) {
      is_sound = inflate_chunk(self, data, target);
    } else if (self->filters[i] == SHUFFLE) {
      is_sound = unshuffle(self, data, target);
    } else {
      is_sound = strip_checksum(data);
    }
  }
  return is_sound && data->size == self->chunk_size ? FLOE_OK : floe_hdf5_damaged(CHUNK);
}

// Copies each row of the chunk, as far as it lies inside the dataset.
static void place_chunk(const dataset *self, int64_t index, const char *source, char *target) {
  int last = self->shape->rank - 1;
  int64_t corner[FLOE_MAX_RANK];
  int64_t strides[FLOE_MAX_RANK];
  floe_shape_strides(self->shape, strides);
  for (int axis = last; axis >= 0; axis--) {
    corner[axis] = index % self->grid.dims[axis] * self->chunk_shape.dims[axis];
    index /= self->grid.dims[axis];
  }
  int64_t row_length = self->chunk_shape.dims[last];
  int64_t used = FLOE_MIN(row_length, self->shape->dims[last] - corner[last]);
  for (int64_t row = 0; row < floe_shape_span(&self->chunk_shape, 0, last); row++) {
    int64_t offset = corner[last];
    int64_t rest = row;
    bool is_inside = true;
    for (int axis = last - 1; axis >= 0; axis--) {
      int64_t place = corner[axis] + rest % self->chunk_shape.dims[axis];
      rest /= self->chunk_shape.dims[axis];
      is_inside &= place < self->shape->dims[axis];
      offset += place * strides[axis];
    }
    if (is_inside) {
      memcpy(target + (size_t)offset * self->element_size,
             source + (size_t)(row * row_length) * self->element_size,
             (size_t)used * self->element_size);
    }
  }
}

floe_status floe_hdf5_read_chunks(floe_hdf5_cursor layout, int version, floe_bytes filters,
                                  const floe_shape *shape, size_t element_size, floe_arena *scratch,
                                  floe_bytes *data) {
  dataset self = {layout.file, scratch, shape, element_size};
  if (filters.data) {
    FLOE_TRY(read_filters(&self, (floe_hdf5_cursor){layout.file, filters}));
  }
  if (version == 3) {
    FLOE_TRY(read_index_v3(&self, layout));
  } else {
    FLOE_TRY(read_index_v4(&self, layout));
  }
  char *whole;
  size_t size = (size_t)floe_shape_count(shape) * element_size;
  FLOE_TRY(FLOE_RESERVE(scratch, whole, size));
  FLOE_TRY(FLOE_RESERVE(scratch, self.buffers[0], buffer_size(&self)));
  FLOE_TRY(FLOE_RESERVE(scratch, self.buffers[1], buffer_size(&self)));
  FLOE_TRY(FLOE_RESERVE(scratch, self.inflater, 1));
  for (size_t i = 0; i < self.chunk_count; i++) {
    floe_bytes contents;
    FLOE_TRY(decode_chunk(&self, &self.chunks[i], &contents));
    place_chunk(&self, (int64_t)i, contents.data, whole);
  }
  *data = (floe_bytes){whole, size};
  return FLOE_OK;
}
