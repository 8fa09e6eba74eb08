// What one row has in one column, whatever the kind of its file.

#pragma once

#include "api/image.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "score/number.h"

// What a cell's bytes are.
typedef enum floe_cell_kind {
  FLOE_CELL_EMPTY,
  FLOE_CELL_TEXT,     // A CSV's cell, or a JSON string, without its quotes.
  FLOE_CELL_JSON,     // Any other JSON value.
  FLOE_CELL_ELEMENTS, // Those of a tensor, aligned.
  FLOE_CELL_IMAGE,    // The path of an image file.
} floe_cell_kind;

typedef struct floe_cell {
  floe_cell_kind kind;
  floe_dtype dtype; // Of elements, as `shape` is.
  floe_bytes bytes;
  const floe_shape *shape;
} floe_cell;

floe_cell floe_cell_of_elements(floe_dtype dtype, const floe_shape *shape, const void *elements);

static inline bool floe_cell_is_blank(const floe_cell *cell) {
  return cell->kind == FLOE_CELL_EMPTY || (cell->kind == FLOE_CELL_TEXT && !cell->bytes.size);
}

typedef struct floe_cell_request {
  floe_dtype dtype;
  const floe_shape *image_shape; // What an image is resized to.
  floe_pixel_range pixels;
  floe_decimal_mark mark;
  floe_arena *arena; // For the text of strings that is not the cell's own.
} floe_cell_request;

// Appends the cell's values as elements of the wanted type, and gives their shape.
FLOE_MUST_USE floe_status floe_cell_read(const floe_cell *cell, const floe_cell_request *request,
                                         floe_buffer *elements, floe_shape *shape);
