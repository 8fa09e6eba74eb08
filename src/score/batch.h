// Rows on their way into a model's inputs.

#pragma once

#include "score/binding.h"

// What one row, or each row of a batch, has for one input.
typedef struct floe_input_values {
  bool is_given;
  floe_shape shape; // Of one row.
  floe_buffer elements;
} floe_input_values;

// Rows that have the same shape for each input, and leave out the same ones. No row is ever padded,
// since that could change its result.
typedef struct floe_batch {
  const floe_row_inputs *inputs;
  floe_input_values *values; // One for each input.
  size_t row_count;
} floe_batch;

// An empty batch, which belongs to `arena`.
FLOE_MUST_USE floe_status floe_batch_create(floe_arena *arena, const floe_row_inputs *inputs,
                                            floe_batch **batch);

void floe_batch_clear(floe_batch *batch);

// Makes `batch` hold this row alone. Its strings live as long as the row and `arena`.
FLOE_MUST_USE floe_status floe_batch_read_row(floe_batch *batch, const floe_row *row,
                                              const floe_binding *binding, floe_pixel_range pixels,
                                              floe_arena *arena);

// Whether the rows of `more` can run together with those of `batch`.
bool floe_batch_accepts(const floe_batch *batch, const floe_batch *more);

FLOE_MUST_USE floe_status floe_batch_append(floe_batch *batch, const floe_batch *more);

// The bytes of all elements, without the text of strings.
size_t floe_batch_size(const floe_batch *batch);

// Puts `count` rows from `first` on into `tensors`, which has NULL for each input of the model. A
// fixed batch is filled up with copies of the last row.
FLOE_MUST_USE floe_status floe_batch_make_tensors(const floe_batch *batch, size_t first,
                                                  size_t count, floe_tensor **tensors);
