// What the ops on strings share.

#pragma once

#include "ops/call.h"

typedef FLOE_VECTOR(floe_bytes) floe_pieces;

static inline const floe_bytes *floe_call_strings(const floe_call *call, int operand) {
  return call->in[operand]->data;
}

// Reads a number as TensorFlow does, with spaces around it allowed, into element `index` of
// `numbers`. Takes the floats and integers of 32 and 64 bits.
FLOE_MUST_USE floe_status floe_parse_number(floe_bytes text, floe_dtype dtype, void *numbers,
                                            int64_t index);

static inline bool floe_is_space(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

// An operand that cuts `count` values into rows: it rises from 0 to `count`.
FLOE_MUST_USE floe_status floe_call_row_splits(const floe_call *call, int operand, int64_t count,
                                               floe_ints *splits);

// Without ASCII white space at either end.
floe_bytes floe_text_strip(floe_bytes text);

// The pieces with `separator` between them, in the call's scratch memory.
FLOE_MUST_USE floe_status floe_text_join(floe_call *call, const floe_bytes *pieces, int64_t count,
                                         floe_bytes separator, floe_bytes *joined);

// Appends to `text` what element `index` of result 0 is to be.
typedef floe_status floe_text_maker(floe_call *call, int64_t index, void *state, floe_buffer *text);

// Fills result 0, which is allocated already, an element at a time.
FLOE_MUST_USE floe_status floe_text_fill(floe_call *call, floe_text_maker *make, void *state);

// Sets a result to a vector that is a copy of `items`.
FLOE_MUST_USE floe_status floe_text_give(floe_call *call, int result, const void *items,
                                         size_t count);

// Result 0 is a matrix of indices, 1 the values and 2 the shape of a sparse matrix.
void floe_sparse_matrix_shapes(floe_call *call);
