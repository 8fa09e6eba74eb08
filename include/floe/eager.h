// Running ops and functions one at a time, as TensorFlow's eager mode does.
//
// Unlike floe/op.h, this keeps variables and tables from op to op, uses threads, and prepares each
// kind of call only once. Ops on files may use the paths that are their operands, as with
// `allows_file_ops`. Any number of threads may use one context at once.

#ifndef FLOE_EAGER_H
#define FLOE_EAGER_H

#include "floe/draft.h"
#include "floe/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_eager floe_eager;

// Retains the runtime.
FLOE_API FLOE_MUST_USE floe_status floe_eager_create(floe_runtime *runtime, floe_eager **context);

// Accepts NULL. The tensors that it gave out stay valid.
FLOE_API void floe_eager_destroy(floe_eager *context);

// Forgets the calls that were prepared.
FLOE_API void floe_eager_clear(floe_eager *context);

// Adds a serialized FunctionDef, which drafts may then name as their op.
FLOE_API FLOE_MUST_USE floe_status floe_eager_add_function(floe_eager *context,
                                                           floe_bytes function);
FLOE_API FLOE_MUST_USE floe_status floe_eager_remove_function(floe_eager *context,
                                                              const char *name);
FLOE_API bool floe_eager_has_function(floe_eager *context, const char *name);

// Fails unless `op` is an op of TensorFlow's or a function of the context.
FLOE_API FLOE_MUST_USE floe_status floe_eager_check_op(floe_eager *context, const char *op);

// The kind of value, or of each item of a list, that the signature of `op` gives an attribute.
FLOE_API FLOE_MUST_USE floe_status floe_eager_attr_kind(floe_eager *context, const char *op,
                                                        const char *name, floe_attr_kind *kind,
                                                        bool *is_list);

typedef struct floe_eager_call {
  const floe_draft *draft; // Attributes that the operands settle may be left out.
  floe_tensor *const *operands;
  size_t operand_count;
  // How many operands were given for each of the op's arguments. Where there are not as many of
  // these as of arguments, attributes must say how long the lists are.
  const size_t *lengths;
  size_t length_count;
} floe_eager_call;

// How many operands, or results, of a call belong to the argument of this name.
FLOE_API FLOE_MUST_USE floe_status floe_eager_argument_length(floe_eager *context,
                                                              const floe_eager_call *call,
                                                              bool is_output, const char *name,
                                                              int *length);

// Borrows the operands, and gives the caller the results, which may be resources or variants.
// `*count` says how many there is room for, and then how many there are.
FLOE_API FLOE_MUST_USE floe_status floe_eager_run(floe_eager *context, const floe_eager_call *call,
                                                  floe_tensor **results, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
