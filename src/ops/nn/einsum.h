// The equation of an Einsum, such as "abc,cde->abde". The op and the passes read it here.

#pragma once

#include "ir/node.h"

#define FLOE_NO_ELLIPSIS (-1)

// The labels of one tensor's axes. An ellipsis stands for all the axes that have none.
typedef struct floe_subscript {
  char labels[FLOE_MAX_RANK];
  int count;
  int ellipsis; // The number of labels before it, or FLOE_NO_ELLIPSIS.
} floe_subscript;

typedef struct floe_equation {
  floe_subscript inputs[2];
  floe_subscript result;
} floe_equation;

FLOE_MUST_USE floe_status floe_equation_parse(floe_bytes text, int input_count,
                                              floe_equation *equation);

// False unless the node is an Einsum of two inputs, in which no subscript has a label twice, and an
// ellipsis comes before all labels. Such an Einsum is a product of matrices.
bool floe_node_product_equation(const floe_node *node, floe_equation *equation);

// The position of a label among those of the subscript, or -1.
static inline int floe_subscript_find(const floe_subscript *subscript, char label) {
  const char *found = memchr(subscript->labels, label, (size_t)subscript->count);
  return found ? (int)(found - subscript->labels) : -1;
}

static inline bool floe_equation_has_ellipsis(const floe_equation *equation) {
  return equation->inputs[0].ellipsis != FLOE_NO_ELLIPSIS ||
         equation->inputs[1].ellipsis != FLOE_NO_ELLIPSIS ||
         equation->result.ellipsis != FLOE_NO_ELLIPSIS;
}
