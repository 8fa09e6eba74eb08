// What an op is to floe: its traits, its shape rule and its evaluation. This one entry serves shape
// inference, the constant folder, the loader and the runtime.
//
// A family of ops is a file that ends with its table, and a line in families.def:
//
//   typedef struct { bool exclusive; } scan_attrs;
//   static const floe_attr_field scan_fields[] = {FLOE_FIELD(scan_attrs, exclusive), {0}};
//
//   const floe_op floe_scan_ops[] = {
//       {"Cumsum", scan_shape, scan, FLOE_OP_WIDENS, scan_fields},
//       {0},
//   };
//
// Before an op's functions run, its node was checked against TensorFlow's signature: the number and
// the types of its operands, and each attribute's kind, minimum and allowed values. Errors get the
// node's name put in front of them.

#pragma once

#include "ops/context.h"

typedef struct floe_call floe_call;
typedef struct floe_kernel floe_kernel;

enum floe_op_trait {
  // How the op is evaluated.

  // `evaluate` makes all results itself, as views, say, even where the rule knows their shapes.
  FLOE_OP_OWN_RESULTS = 1 << 0,
  // Operands may still be deferred: the op loads those whose elements it reads.
  FLOE_OP_LAZY = 1 << 1,
  // 16-bit floats arrive as float32, and such results are made as float32 and narrowed afterwards.
  FLOE_OP_WIDENS = 1 << 2,
  // Result 0 may be given the memory of an operand of its type and shape that nothing else needs.
  FLOE_OP_IN_PLACE = 1 << 3,
  // Resources and variants may be operands and results where the signature has a type attribute.
  FLOE_OP_ANY_TYPE = 1 << 4,

  // What inference may do with it.

  // The rule copes with operands of unknown rank. Otherwise it is not asked about them.
  FLOE_OP_ANY_RANK = 1 << 5,
  // Results follow from the operands' shapes alone. `evaluate` also takes operands that inference
  // knows in part, and gives FLOE_UNKNOWN_VALUE for what is not known.
  FLOE_OP_READS_SHAPES = 1 << 6,
  // Each element of a result is a copy of an element of an operand, so unknown ones pass through.
  FLOE_OP_MOVES = 1 << 7,
  // Result i is operand i.
  FLOE_OP_FORWARDS = 1 << 8,

  // Its effects. An op with a resource or reference operand and none of these only passes it on.

  // Reads, or changes, the resources that its operands stand for, and has no other effect.
  FLOE_OP_READS = 1 << 9,
  FLOE_OP_WRITES = 1 << 10,
  // Result 0 is the resource that its container and name stand for, the same in every run.
  FLOE_OP_NAMES_RESOURCE = 1 << 11,
  // Result 0 is a new resource each time, which lasts as long as its handle.
  FLOE_OP_MAKES_RESOURCE = 1 << 12,
  // Results differ from call to call, and nothing is lost if it does not run.
  FLOE_OP_RANDOM = 1 << 13,
  // Does nothing but fail if its operands are wrong, so it may go once it is seen to pass.
  FLOE_OP_CHECKS = 1 << 14,
  // Its results share the memory of operand 0. TensorFlow changes a reference variable in place, so
  // they show writes that come after the op: the variable is read only by what uses them.
  FLOE_OP_ALIASES = 1 << 15,
  // Writes files, and so fails in all but a run that allows it: see state/fed_path.h.
  FLOE_OP_WRITES_FILES = 1 << 20,
};

// Attributes reach an op in a struct of its own, read once and with defaults filled in. A member
// has its attribute's name, and one of the types that FLOE_FIELD lists. A member that is no
// attribute of the op stays zero, so related ops can share a struct; `prepare` may fill others.

typedef struct floe_ints {
  const int64_t *items;
  int64_t count;
} floe_ints;

typedef struct floe_floats {
  const float *items;
  int64_t count;
} floe_floats;

// A function that is ready to be called with floe_call_function.
typedef struct floe_callee floe_callee;

typedef struct floe_callees {
  const floe_callee *const *items;
  int64_t count;
} floe_callees;

typedef enum floe_field_kind {
  FLOE_FIELD_BOOL,
  FLOE_FIELD_INT,
  FLOE_FIELD_FLOAT,
  FLOE_FIELD_TYPE,
  FLOE_FIELD_TEXT,
  FLOE_FIELD_BYTES,
  FLOE_FIELD_SHAPE,
  FLOE_FIELD_TENSOR,
  FLOE_FIELD_INTS,
  FLOE_FIELD_FLOATS,
  FLOE_FIELD_CALLEES, // A function, or a list of them.
  FLOE_FIELD_VALUE,   // Anything else, such as a list of strings or shapes, as it is.
} floe_field_kind;

typedef struct floe_attr_field {
  const char *name;
  floe_field_kind kind;
  size_t offset;
  size_t struct_size;
} floe_attr_field;

// clang-format off
#define FLOE_FIELD(type, member)                                                                   \
  {#member,                                                                                        \
   _Generic(((type *)0)->member,                                                                   \
            bool: FLOE_FIELD_BOOL, int64_t: FLOE_FIELD_INT, float: FLOE_FIELD_FLOAT,               \
            floe_dtype: FLOE_FIELD_TYPE, const char *: FLOE_FIELD_TEXT,                            \
            floe_bytes: FLOE_FIELD_BYTES, floe_shape: FLOE_FIELD_SHAPE,                            \
            floe_tensor *: FLOE_FIELD_TENSOR, floe_ints: FLOE_FIELD_INTS,                          \
            floe_floats: FLOE_FIELD_FLOATS, floe_callees: FLOE_FIELD_CALLEES,                      \
            floe_attr_value: FLOE_FIELD_VALUE),                                                    \
   offsetof(type, member), sizeof(type)}
// clang-format on

typedef struct floe_op {
  const char *name;
  // Checks the operands' shapes, and sets call->shapes, which start with unknown rank, as far as it
  // can tell. It runs before every evaluation, so `evaluate` repeats none of its checks; and in
  // inference, where dimensions may be FLOE_UNKNOWN and elements are to be had only through
  // floe_call_value and its like. May be NULL.
  floe_status (*shape)(floe_call *call);
  // Fills call->out. Results whose shapes the rule gave are allocated already, and if they are all
  // there and all empty, a pure op is not evaluated. It makes the others with floe_call_allocate
  // and its like. Strings may point into operands or scratch memory: they are copied afterwards.
  // NULL for an op that floe only reasons about.
  floe_status (*evaluate)(floe_call *call);
  unsigned traits;
  const floe_attr_field *fields; // Ends with {0}. May be NULL.
  // Runs once per node after the fields are read, to check them and to work out what every call
  // needs. May be NULL.
  floe_status (*prepare)(floe_kernel *kernel);
  const void *variant; // For functions that serve several ops.
  // The floating-point operations of a call whose results are allocated: for profiles, and to bound
  // folding. May be NULL for an op whose work is about linear in its operands and results.
  double (*flops)(const floe_call *call);
} floe_op;

// With this attribute, LookupTableExportV2 gives a dense table's entries rather than its buckets.
#define FLOE_ONLY_ENTRIES "_only_entries"

// A node that is ready to run. Threads share it, so what changes in `attrs` must be atomic or
// locked.
struct floe_kernel {
  const floe_op *op;
  const floe_node *node;
  void *attrs;
  floe_arena *arena; // Lasts as long as the kernel. Only for `prepare`.
  int in_count;
  int out_count;
  const floe_dtype *in_types;
  const floe_dtype *out_types;
  bool widens;
  // `prepare` may set this for an op with one result whose commonest calls cost less than all that
  // surrounds an evaluation. It gets operands that nothing has checked or loaded. If it can, it
  // sets `result` and returns true.
  bool (*shortcut)(const floe_kernel *kernel, floe_context *context, floe_tensor *const *in,
                   floe_tensor **result);
};

// One evaluation of a kernel, or one question to its shape rule.
struct floe_call {
  const floe_kernel *kernel;
  floe_context *context;
  void *attrs;
  // Borrowed. A reference operand is its variable's handle where the signature asks for a
  // reference, and else the variable's value.
  floe_tensor **in;
  int in_count;
  // The call owns what is put here, even if it then fails.
  floe_tensor **out;
  int out_count;
  const floe_dtype *out_types;
  floe_shape *shapes;
  uint64_t dying; // Bit i: the caller drops operand i after this call.
  bool is_inference;
};

// In inference, an element of an int32 or int64 operand that is not known.
#define FLOE_UNKNOWN_VALUE INT32_MIN

// The entry for a node's op, or NULL.
const floe_op *floe_op_of(const floe_node *node);
const floe_op *floe_op_find(const char *name);

// Entry `index` of all there are, or NULL after the last.
const floe_op *floe_op_at(size_t index);

// Whether a node's op has one of the `traits`.
static inline bool floe_node_has_trait(const floe_node *node, unsigned traits) {
  const floe_op *op = floe_op_of(node);
  return op && (op->traits & traits);
}
