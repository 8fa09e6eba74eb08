// Finds an op's entry among the families.

#include "ops/op.h"

#define FLOE_FAMILY(name) extern const floe_op floe_##name##_ops[];
#include "ops/families.def"
#undef FLOE_FAMILY

static const floe_op *const families[] = {
#define FLOE_FAMILY(name) floe_##name##_ops,
#include "ops/families.def" // NOLINT(readability-duplicate-include)
#undef FLOE_FAMILY
};

// With a NULL name, finds by index.
static const floe_op *search(const char *name, size_t index) {
  for (size_t i = 0; i < FLOE_COUNT(families); i++) {
    for (const floe_op *op = families[i]; op->name; op++) {
      if (name ? floe_text_equal(op->name, name) : index-- == 0) {
        return op;
      }
    }
  }
  return NULL;
}

const floe_op *floe_op_at(size_t index) {
  return search(NULL, index);
}

const floe_op *floe_op_find(const char *name) {
  return search(name, 0);
}

const floe_op *floe_op_of(const floe_node *node) {
  floe_opcode *opcode = node->opcode;
  if (!opcode->op_is_cached) {
    opcode->op = floe_op_find(opcode->function ? FLOE_DIRECT_CALL : opcode->name);
    opcode->op_is_cached = true;
  }
  return opcode->op;
}
