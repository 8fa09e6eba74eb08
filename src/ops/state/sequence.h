// A row of tensors, some of them unset: what tensor lists, tensor arrays, stacks and optionals are
// made of.

#pragma once

#include "ops/call.h"

typedef struct floe_sequence_slot {
  floe_tensor *tensor; // NULL where unset.
  bool was_read;       // Only tensor arrays keep track.
} floe_sequence_slot;

// The first member of an object whose class has the two functions below.
typedef struct floe_sequence {
  floe_object object;
  floe_dtype dtype;
  floe_shape element_shape;
  int64_t max_count; // For pushing. Negative where there is no bound.
  int depth;         // Of the sequences within it.
  int64_t count;
  int64_t capacity;
  floe_sequence_slot *slots;
} floe_sequence;

void floe_sequence_destroy(floe_object *object);
void floe_sequence_empty(floe_object *object, floe_pool *pool);

// Sets result 0 to a handle of an empty sequence of `size` bytes, and lends it.
FLOE_MUST_USE floe_status floe_sequence_create(floe_call *call, const floe_class *class,
                                               size_t size, floe_sequence **sequence);

// New slots are unset.
FLOE_MUST_USE floe_status floe_sequence_resize(floe_sequence *sequence, int64_t count);

FLOE_MUST_USE floe_status floe_sequence_check_index(const floe_sequence *sequence, int64_t index);
FLOE_MUST_USE floe_status floe_sequence_check_type(const floe_sequence *sequence, floe_dtype dtype);

// Sets a slot to `tensor`, which is retained.
typedef floe_status floe_sequence_writer(floe_sequence *sequence, int64_t index,
                                         floe_tensor *tensor);

// Checks the tensor's type and shape, and grows the sequence up to `index`.
floe_sequence_writer floe_sequence_put;

FLOE_MUST_USE floe_status floe_sequence_push(floe_sequence *sequence, floe_tensor *tensor);

// The caller releases `tensor`, which is NULL if the last slot was unset.
FLOE_MUST_USE floe_status floe_sequence_pop(floe_sequence *sequence, floe_tensor **tensor);

// Writes views of the rows of operand `value` at the places that operand `indices` names, or in
// order if that is FLOE_UNKNOWN.
FLOE_MUST_USE floe_status floe_sequence_scatter(floe_call *call, floe_sequence *sequence, int value,
                                                int indices, floe_sequence_writer *write);

// Writes, in order, views of as many rows of operand `value` as each of operand `lengths` says.
FLOE_MUST_USE floe_status floe_sequence_split(floe_call *call, floe_sequence *sequence, int value,
                                              int lengths, floe_sequence_writer *write);

// The slots that operand `indices` names, in scratch memory. Their tensors are borrowed.
FLOE_MUST_USE floe_status floe_sequence_select(floe_call *call, const floe_sequence *sequence,
                                               floe_ints indices, floe_sequence_slot **slots);

// Adds the shapes of the slots that are set to `shape`, and fails unless it is known then.
FLOE_MUST_USE floe_status floe_slots_settle_shape(const floe_sequence_slot *slots, int64_t count,
                                                  floe_shape *shape);

// Sets a result to what an unset slot reads as.
FLOE_MUST_USE floe_status floe_slots_zeros(floe_call *call, int result, const floe_shape *shape);

// Sets result 0 to the slots along a new first axis. Each must fit `element_shape`.
FLOE_MUST_USE floe_status floe_slots_stack(floe_call *call, const floe_sequence_slot *slots,
                                           int64_t count, floe_shape element_shape);

// Sets result 0 to the slots joined along their first axis, and result 1 to their lengths. Their
// rows must fit `row_shape`. Unset slot i has `unset_lengths[i]` rows.
FLOE_MUST_USE floe_status floe_slots_concat(floe_call *call, const floe_sequence_slot *slots,
                                            int64_t count, floe_shape row_shape,
                                            const int64_t *unset_lengths);

// The shape of one row of a tensor of `shape`. Fails for a scalar.
FLOE_MUST_USE floe_status floe_shape_of_row(const floe_shape *shape, floe_shape *row);

// The shape of `count` rows of `row`, whose rank may be unknown.
FLOE_MUST_USE floe_status floe_shape_of_rows(int64_t count, const floe_shape *row,
                                             floe_shape *shape);
