// What inference knows about one value, in the form that shape rules take: a tensor whose shape may
// be partly unknown and whose `data` may be NULL. Facts never change.

#pragma once

#include "base/map.h"
#include "ops/context.h"

// Elements are followed only in tensors of at most so many.
#define FLOE_FACT_ELEMENTS 64

// Where facts live. Those without elements are stored once each.
typedef struct floe_facts {
  floe_arena *arena;
  floe_map by_shape;
} floe_facts;

FLOE_MUST_USE floe_status floe_fact_of_shape(floe_facts *facts, floe_dtype dtype,
                                             const floe_shape *shape, floe_tensor **fact);

// What is worth keeping of a tensor, which may be a fact itself.
FLOE_MUST_USE floe_status floe_fact_of_tensor(floe_facts *facts, floe_tensor *tensor,
                                              floe_tensor **fact);

// Keeps in `*fact` only what also holds for `other`. It stays the same pointer if that is all.
FLOE_MUST_USE floe_status floe_fact_relax(floe_facts *facts, floe_tensor **fact,
                                          const floe_tensor *other);

// Whether it is small, and has elements of which some may be unknown; and whether none is.
bool floe_fact_has_elements(const floe_tensor *fact);
bool floe_fact_is_whole(const floe_tensor *fact);

// What follows for the results of `node` from facts about its operands, by its shape rule and,
// where they are small, by evaluating it. An op that fails or is unknown gives unknown shapes.
FLOE_MUST_USE floe_status floe_facts_derive(floe_facts *facts, floe_context *context,
                                            const floe_node *node, floe_tensor **operands,
                                            floe_tensor **results);
