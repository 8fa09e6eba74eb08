#include "formats/checkpoint/table.h"

#include <fcntl.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "formats/checkpoint/crc.h"
#include "proto/wire.h"

#define MAGIC_SIZE 8
#define FOOTER_SIZE 48
// A byte that names the compression, and a CRC.
#define TRAILER_SIZE 5
// More than Snappy, or the sharing of keys' prefixes, ever makes of a byte in a real file.
#define MOST_GROWTH 64
#define WRITTEN_BLOCK_SIZE (64 << 10)

enum {
  UNCOMPRESSED,
  SNAPPY
};

bool floe_table_recognize(const char *path) {
  char ending[MAGIC_SIZE];
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return false;
  }
  bool is_table = lseek(descriptor, -MAGIC_SIZE, SEEK_END) >= 0 &&
                  read(descriptor, ending, MAGIC_SIZE) == MAGIC_SIZE &&
                  memcmp(ending, FLOE_TABLE_MAGIC, MAGIC_SIZE) == 0;
  close(descriptor);
  return is_table;
}

static floe_status damaged(const char *how) {
  return floe_fail(FLOE_DAMAGED, "the file is damaged: %s", how);
}

// Takes an offset and a size off `rest`, and finds that block in `room`, a part of the file.
static floe_status take_handle(const floe_table *table, floe_bytes *rest, floe_bytes room,
                               floe_bytes *stored) {
  uint64_t offset;
  uint64_t size;
  size_t first = (size_t)(room.data - table->file->bytes.data);
  if (!floe_wire_take_varint(rest, &offset) || !floe_wire_take_varint(rest, &size) ||
      offset < first || offset - first > room.size || size > room.size ||
      size + TRAILER_SIZE > room.size - (offset - first)) {
    return damaged("a block is out of place");
  }
  *stored = (floe_bytes){room.data + (offset - first), size + TRAILER_SIZE};
  return FLOE_OK;
}

static floe_status decompress(floe_arena *arena, floe_bytes packed, floe_mapping **holder) {
  size_t size;
  if (snappy_uncompressed_length(packed.data, packed.size, &size) != SNAPPY_OK ||
      size / MOST_GROWTH > packed.size) {
    return damaged("a block cannot be decompressed");
  }
  if (size > FLOE_MAX_DECOMPRESSED_BYTES) {
    return floe_fail(FLOE_LIMIT, "a block decompresses past the limit of %" PRId64 " bytes",
                     FLOE_MAX_DECOMPRESSED_BYTES);
  }
  char *data = malloc(size + 1);
  if (!data) {
    return floe_no_memory();
  }
  FLOE_TRY(floe_mapping_adopt(data, size, holder));
  FLOE_TRY(floe_arena_own(arena, *holder, floe_object_release));
  return snappy_uncompress(packed.data, packed.size, data, &size) == SNAPPY_OK
             ? FLOE_OK
             : damaged("a block cannot be decompressed");
}

// Each row is three sizes, the part of its key that it does not share with the last, and its value.
// A list of places to restart from, which only a search in place needs, ends the block.
static floe_status split_rows(floe_arena *arena, floe_bytes rest, floe_table_block *block) {
  uint32_t restarts = UINT32_MAX;
  if (rest.size >= 4) {
    memcpy(&restarts, rest.data + rest.size - 4, 4);
  }
  if (restarts >= rest.size / 4) {
    return damaged("a block is malformed");
  }
  rest.size -= 4 * ((size_t)restarts + 1);
  size_t allowance = MOST_GROWTH * rest.size;
  floe_table_row row = {0};
  block->rows.count = 0;
  while (rest.size) {
    uint64_t shared;
    uint64_t own_size;
    uint64_t value_size;
    floe_bytes own;
    if (!floe_wire_take_varint(&rest, &shared) || !floe_wire_take_varint(&rest, &own_size) ||
        !floe_wire_take_varint(&rest, &value_size) || shared > FLOE_MIN(row.key.size, allowance) ||
        !floe_wire_take_bytes(&rest, own_size, &own) ||
        !floe_wire_take_bytes(&rest, value_size, &row.value)) {
      return damaged("a block is malformed");
    }
    allowance -= shared;
    char *key;
    FLOE_TRY(FLOE_NEW(arena, key, shared + own.size + 1));
    floe_copy(key, row.key.data, shared);
    floe_copy(key + shared, own.data, own.size);
    row.key = (floe_bytes){key, shared + own.size};
    FLOE_TRY(FLOE_PUSH(arena, &block->rows, row));
  }
  return FLOE_OK;
}

floe_status floe_table_load(floe_table *table, floe_table_block *block) {
  if (block->holder) {
    return FLOE_OK;
  }
  floe_bytes contents = {block->stored.data, block->stored.size - TRAILER_SIZE};
  const char *trailer = contents.data + contents.size;
  floe_crc_sink sum = floe_crc_sink_to(NULL);
  FLOE_TRY(
      floe_mapping_stream(table->file, (floe_bytes){contents.data, contents.size + 1}, &sum.sink));
  uint32_t stored;
  memcpy(&stored, trailer + 1, sizeof stored);
  if (!floe_crc_matches(sum.crc, stored)) {
    return damaged("a block fails its checksum");
  }
  floe_mapping *holder = table->file;
  if (*trailer == SNAPPY) {
    FLOE_TRY(decompress(table->arena, contents, &holder));
    contents = holder->bytes;
  } else if (*trailer != UNCOMPRESSED) {
    return floe_fail(FLOE_UNSUPPORTED, "a block has the unknown compression %d", *trailer & 0xff);
  }
  FLOE_TRY(split_rows(table->arena, contents, block));
  block->holder = holder;
  return FLOE_OK;
}

floe_status floe_table_open(floe_arena *arena, const char *path, floe_file_options options,
                            floe_table *table) {
  *table = (floe_table){arena};
  options = floe_file_options_in_place(options);
  FLOE_TRY(floe_mapping_open_as(path, &options, &table->file));
  FLOE_TRY(floe_arena_own(arena, table->file, floe_object_release));
  floe_bytes room = table->file->bytes;
  if (floe_bytes_starts_with(room, "version https://git-lfs")) {
    return floe_fail(FLOE_DAMAGED, "the file is a Git LFS pointer; fetch it with 'git lfs pull'");
  }
  if (room.size < FOOTER_SIZE || !floe_bytes_ends_with(room, FLOE_TABLE_MAGIC)) {
    return floe_fail(FLOE_DAMAGED, "the file is truncated, or belongs to no checkpoint");
  }
  floe_bytes footer = floe_bytes_skip(room, room.size - FOOTER_SIZE);
  floe_bytes metadata;
  floe_table_block index = {0};
  FLOE_TRY(take_handle(table, &footer, room, &metadata));
  FLOE_TRY(take_handle(table, &footer, room, &index.stored));
  FLOE_TRY(floe_table_load(table, &index));
  FLOE_TRY(FLOE_NEW(arena, table->blocks, index.rows.count));
  for (; table->block_count < index.rows.count; table->block_count++) {
    floe_table_row row = index.rows.items[table->block_count];
    floe_table_block *block = &table->blocks[table->block_count];
    block->bound = row.key;
    FLOE_TRY(take_handle(table, &row.value, room, &block->stored));
    room = floe_bytes_skip(room, (size_t)(block->stored.data - room.data) + block->stored.size);
  }
  return FLOE_OK;
}

// The first of `count` items whose key, the first member of each, is not less than `key`.
static size_t lower_bound(const void *items, size_t count, size_t item_size, floe_bytes key) {
  size_t low = 0;
  while (low < count) {
    size_t middle = low + (count - low) / 2;
    const floe_bytes *candidate = (const void *)((const char *)items + middle * item_size);
    if (floe_bytes_compare(*candidate, key) < 0) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

floe_status floe_table_find(floe_table *table, floe_bytes key, floe_bytes *value,
                            floe_mapping **holder) {
  *holder = NULL;
  size_t index = lower_bound(table->blocks, table->block_count, sizeof *table->blocks, key);
  if (index == table->block_count) {
    return FLOE_OK;
  }
  floe_table_block *block = &table->blocks[index];
  FLOE_TRY(floe_table_load(table, block));
  const floe_table_row *rows = block->rows.items;
  index = lower_bound(rows, block->rows.count, sizeof *rows, key);
  if (index < block->rows.count && floe_bytes_equal(rows[index].key, key)) {
    *value = rows[index].value;
    *holder = block->holder;
  }
  return FLOE_OK;
}

// No key shares anything, so every row is a place to restart from.
typedef struct {
  floe_rope rows;
  floe_rope restarts;
} block_builder;

static void add_row(block_builder *block, floe_table_row row) {
  floe_wire_put_element(&block->restarts, FLOE_WIRE_FIXED32, block->rows.buffer.size);
  floe_wire_put_element(&block->rows, FLOE_WIRE_VARINT, 0);
  floe_wire_put_element(&block->rows, FLOE_WIRE_VARINT, row.key.size);
  floe_wire_put_element(&block->rows, FLOE_WIRE_VARINT, row.value.size);
  floe_wire_put_raw(&block->rows, row.key);
  floe_wire_put_raw(&block->rows, row.value);
}

// Appends the block to the file and empties it. Spells its place at `handle`, and returns the size
// of that.
static size_t finish_block(block_builder *block, floe_rope *file, char *handle) {
  size_t start = file->buffer.size;
  if (block->restarts.buffer.size == 0) {
    floe_wire_put_element(&block->restarts, FLOE_WIRE_FIXED32, 0);
  }
  floe_wire_put_raw(file, floe_buffer_bytes(&block->rows.buffer));
  floe_wire_put_raw(file, floe_buffer_bytes(&block->restarts.buffer));
  floe_wire_put_element(file, FLOE_WIRE_FIXED32, block->restarts.buffer.size / 4);
  size_t size = floe_wire_encode_varint(handle, start);
  size += floe_wire_encode_varint(handle + size, file->buffer.size - start);
  floe_buffer_append_char(&file->buffer, UNCOMPRESSED);
  floe_bytes summed = floe_bytes_skip(floe_buffer_bytes(&file->buffer), start);
  floe_wire_put_element(file, FLOE_WIRE_FIXED32,
                        floe_crc_mask(floe_crc_extend(0, summed.data, summed.size)));
  file->buffer.failed |= block->rows.buffer.failed || block->restarts.buffer.failed;
  floe_rope_free(&block->rows);
  floe_rope_free(&block->restarts);
  return size;
}

void floe_table_write(floe_rope *rope, const floe_table_row *rows, size_t count) {
  block_builder block = {0};
  block_builder index = {0};
  for (size_t i = 0; i < count; i++) {
    add_row(&block, rows[i]);
    if (i + 1 == count || block.rows.buffer.size >= WRITTEN_BLOCK_SIZE) {
      char handle[2 * FLOE_MAX_VARINT_SIZE];
      size_t size = finish_block(&block, rope, handle);
      add_row(&index, (floe_table_row){rows[i].key, {handle, size}});
    }
  }
  char footer[FOOTER_SIZE - MAGIC_SIZE] = {0};
  size_t size = finish_block(&block, rope, footer);
  finish_block(&index, rope, footer + size);
  floe_buffer_append(&rope->buffer, footer, sizeof footer);
  floe_buffer_append(&rope->buffer, FLOE_TABLE_MAGIC, MAGIC_SIZE);
}
