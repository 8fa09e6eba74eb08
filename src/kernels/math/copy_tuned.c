// The inner loops of strided copies and gathers, specialized for the common sizes of an item.

#include "kernels/math/copy.h"

#include "kernels/simd.h"

// Items along each side of a block that is transposed while it is in the cache.
#define BLOCK 64
// How many items ahead a gather asks for memory.
#define LOOKAHEAD 8
#define VECTOR_BYTES (4 * FLOE_LANES)

// Two moves of `part` bytes that may overlap, for a size in [part, 2 * part].
FLOE_INLINE void move_ends(char *target, const char *source, int64_t size, size_t part) {
  memcpy(target, source, part);
  memcpy(target + size - part, source + size - part, part);
}

// A call to memcpy costs more than a short copy does.
FLOE_INLINE void move(char *target, const char *source, int64_t size) {
  if (__builtin_constant_p(size) || size > 1024 || size < 2) {
    memcpy(target, source, (size_t)size);
  } else if (size >= VECTOR_BYTES) {
    int64_t last = size - VECTOR_BYTES;
    for (int64_t done = 0; done < last; done += VECTOR_BYTES) {
      floe_store(target + done, floe_load(source + done));
    }
    floe_store(target + last, floe_load(source + last));
  } else if (size >= 32) {
    move_ends(target, source, size, 32);
  } else if (size >= 16) {
    move_ends(target, source, size, 16);
  } else if (size >= 8) {
    move_ends(target, source, size, 8);
  } else if (size >= 4) {
    move_ends(target, source, size, 4);
  } else {
    move_ends(target, source, size, 2);
  }
}

FLOE_INLINE void move_line(char *restrict target, int64_t target_step, const char *restrict source,
                           int64_t source_step, int64_t count, int64_t size) {
  for (int64_t i = 0; i < count; i++) {
    move(target + i * target_step, source + i * source_step, size);
  }
}

// With constant steps, the compiler turns a line into vector code.
FLOE_INLINE void move_lines(int64_t size, floe_walk_axis rows, floe_walk_axis columns, char *target,
                            const char *source) {
  bool is_dense = __builtin_constant_p(size) && columns.target_step == size && columns.count >= 8;
  for (int64_t row = 0; row < rows.count; row++) {
    char *to = target + row * rows.target_step;
    const char *from = source + row * rows.source_step;
    if (is_dense && columns.source_step == 0) {
      move_line(to, size, from, 0, columns.count, size);
    } else if (is_dense && columns.source_step == -size) {
      move_line(to, size, from, -size, columns.count, size);
    } else if (is_dense && columns.source_step == 2 * size) {
      move_line(to, size, from, 2 * size, columns.count, size);
    } else if (is_dense && columns.source_step == 3 * size) {
      move_line(to, size, from, 3 * size, columns.count, size);
    } else {
      move_line(to, columns.target_step, from, columns.source_step, columns.count, size);
    }
  }
}

// At most FLOE_LANES rows and columns of 4-byte items.
FLOE_INLINE void transpose_tile(char *target, int64_t target_step, const char *source,
                                int64_t source_step, int64_t rows, int64_t columns) {
  __typeof__(floe_splat(0)) lines[FLOE_LANES];
  FLOE_UNROLL
  for (int i = 0; i < FLOE_LANES; i++) {
    const char *line = source + FLOE_MIN(i, columns - 1) * source_step;
    lines[i] = rows == FLOE_LANES ? floe_load(line) : floe_load_part(line, rows);
  }
  floe_transpose_lanes(lines);
  FLOE_UNROLL
  for (int i = 0; i < FLOE_LANES; i++) {
    if (i < rows && columns == FLOE_LANES) {
      floe_store(target + i * target_step, lines[i]);
    } else if (i < rows) {
      floe_store_part(target + i * target_step, lines[i], columns);
    }
  }
}

static void transpose_words(floe_walk_axis rows, floe_walk_axis columns, char *target,
                            const char *source) {
  for (int64_t row = 0; row < rows.count; row += FLOE_LANES) {
    for (int64_t column = 0; column < columns.count; column += FLOE_LANES) {
      char *to = target + row * rows.target_step + column * 4;
      const char *from = source + column * columns.source_step + row * 4;
      int64_t height = FLOE_MIN(rows.count - row, FLOE_LANES);
      int64_t width = FLOE_MIN(columns.count - column, FLOE_LANES);
      if (height == FLOE_LANES && width == FLOE_LANES) {
        transpose_tile(to, rows.target_step, from, columns.source_step, FLOE_LANES, FLOE_LANES);
      } else {
        transpose_tile(to, rows.target_step, from, columns.source_step, height, width);
      }
    }
  }
}

// Calls a function that takes the size first, with a constant for each size that elements have.
#define BY_SIZE(size, function, ...)                                                               \
  ((size) == 4    ? function(4, __VA_ARGS__)                                                       \
   : (size) == 8  ? function(8, __VA_ARGS__)                                                       \
   : (size) == 1  ? function(1, __VA_ARGS__)                                                       \
   : (size) == 2  ? function(2, __VA_ARGS__)                                                       \
   : (size) == 16 ? function(16, __VA_ARGS__)                                                      \
                  : function(size, __VA_ARGS__))

static void copy_block(floe_walk_axis rows, floe_walk_axis columns, int64_t size, char *target,
                       const char *source) {
  if (size == 4 && rows.source_step == 4 && columns.target_step == 4 &&
      FLOE_MIN(rows.count, columns.count) >= FLOE_MAX(FLOE_LANES / 2, 4)) {
    transpose_words(rows, columns, target, source);
    return;
  }
  bool swaps = size <= 16 && columns.count < 8 && rows.count > columns.count;
  BY_SIZE(size, move_lines, swaps ? columns : rows, swaps ? rows : columns, target, source);
}

void FLOE_TUNED(floe_copy_plane)(const floe_walk_axis plane[2], int64_t size, char *target,
                                 const char *source) {
  floe_walk_axis rows = plane[0];
  floe_walk_axis columns = plane[1];
  bool transposes = rows.source_step == size && columns.source_step > size && size < 256;
  if (!transposes && columns.count >= 8) {
    copy_block(rows, columns, size, target, source);
    return;
  }
  // A thin plane is cut into longer blocks.
  int64_t height = columns.count < 8 ? 8 * BLOCK : BLOCK;
  int64_t width = rows.count < 8 ? 8 * BLOCK : BLOCK;
  for (int64_t row = 0; row < plane[0].count; row += height) {
    rows.count = FLOE_MIN(plane[0].count - row, height);
    for (int64_t column = 0; column < plane[1].count; column += width) {
      columns.count = FLOE_MIN(plane[1].count - column, width);
      copy_block(rows, columns, size,
                 target + row * rows.target_step + column * columns.target_step,
                 source + row * rows.source_step + column * columns.source_step);
    }
  }
}

FLOE_INLINE void gather_sized(int64_t size, char *restrict target, const char *restrict source,
                              const int64_t *indices, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    if (!__builtin_constant_p(size) && i + LOOKAHEAD < count) {
      __builtin_prefetch(source + indices[i + LOOKAHEAD] * size);
    }
    move(target + i * size, source + indices[i] * size, size);
  }
}

void FLOE_TUNED(floe_gather_items)(char *target, const char *source, const int64_t *indices,
                                   int64_t count, int64_t size) {
  BY_SIZE(size, gather_sized, target, source, indices, count);
}
