// A floe_draft from the inside.

#pragma once

#include "floe/dataflow.h"
#include "ir/module.h"

// The results that were given for one argument of the op.
typedef struct floe_draft_argument {
  floe_dataflow_ports ports;
  bool is_list;
} floe_draft_argument;

struct floe_draft {
  floe_arena arena;
  const char *op;
  FLOE_VECTOR(floe_attr) attrs;
  FLOE_VECTOR(floe_draft_argument) arguments;
  FLOE_VECTOR(floe_dataflow_op *) controls;
  floe_status failure;           // The first, which is reported when the draft is used.
  _Alignas(16) char memory[640]; // The arena's first, so that most drafts take one allocation.
};

// Fails if describing the op did. Otherwise gives the node copies of the draft's attributes.
FLOE_MUST_USE floe_status floe_draft_apply(const floe_draft *draft, floe_node *node);
