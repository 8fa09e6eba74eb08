// Ops of your own, which floe then runs, folds and verifies as it does TensorFlow's.
//
// A program gives a table of them to floe_runtime_create. A shared library gives its table through
// floe_custom_ops_v1, and is loaded only where a user names it. An op reaches floe only through the
// floe_custom_call that it is handed, so such a library links nothing of floe's.

#ifndef FLOE_CUSTOM_OP_H
#define FLOE_CUSTOM_OP_H

#include <stdbool.h>
#include <stdint.h>

#include "floe/dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

// An input or an attribute, to be read only, and only until the op's function returns. Its elements
// are in row-major order; those of FLOE_STRING are floe_bytes.
typedef struct floe_custom_tensor {
  floe_dtype dtype;
  int rank;
  const int64_t *dims; // In a shape rule, -1 stands for a dimension that is not known yet.
  int64_t count;       // Of elements. Likewise -1.
  const void *data;    // In a shape rule, NULL if the elements are not known yet.
} floe_custom_tensor;

// Does the items from `begin` up to `end`.
typedef void floe_custom_task(void *argument, int64_t begin, int64_t end);

// One call of one of an op's functions, for one node.
//
// Where a member function fails, it notes why and returns false or NULL. The op should then return
// false, and its call fails even if it does not. They are for the thread that floe called.
typedef struct floe_custom_call floe_custom_call;
struct floe_custom_call {
  void *op_data;                    // The `data` of the floe_custom_op.
  void *node_data;                  // What `prepare` put here, for this node.
  int input_count;                  // Each tensor of a list counts as one.
  const floe_custom_tensor *inputs; // NULL in `prepare`.
  int output_count;
  const floe_dtype *output_types;

  // The node's attribute, or its default. Fails unless its elements have the type `dtype`:
  //
  //   int: FLOE_INT64     float: FLOE_FLOAT32   bool: FLOE_BOOL   string: FLOE_STRING
  //   type: FLOE_INT32    a list of these: a vector
  //   shape: a vector of FLOE_INT64             tensor: its own type
  const floe_custom_tensor *(*attribute)(floe_custom_call *call, const char *name,
                                         floe_dtype dtype);

  // Says what is known of an output's shape, with -1 for a dimension that is not. Fails if that
  // contradicts what was said before.
  bool (*set_shape)(floe_custom_call *call, int output, int rank, const int64_t *dims);

  // In `evaluate`: the elements of an output whose whole shape is set, to be filled. They start as
  // zeros or empty strings. The text of strings is copied once `evaluate` has returned, so it may
  // lie in an input, in scratch memory or in the node's data.
  void *(*output)(floe_custom_call *call, int output);

  // Zeroed memory, which floe frees once the function has returned.
  void *(*scratch)(floe_custom_call *call, size_t size);

  // Runs `task` over the items from 0 up to `count` on floe's threads, and waits for all. `grain`
  // is the number of items that make it worth waking a thread.
  void (*parallel)(floe_custom_call *call, int64_t count, int64_t grain, floe_custom_task *task,
                   void *argument);

  // Notes an error, formatted as by printf, and returns false. floe adds the node's name.
  bool (*report_error)(floe_custom_call *call, const char *format, ...)
      __attribute__((format(printf, 2, 3)));
};

// Returns whether it succeeded. It must not let a C++ exception out. Several threads may be in it
// at once, even for one node.
typedef bool floe_custom_function(floe_custom_call *call);

// A table of ops ends with an entry whose name is NULL.
typedef struct floe_custom_op {
  const char *name;

  // TensorFlow's OpDef message in protobuf's text form, with no resource, variant or reference
  // among its inputs and outputs. NULL for one of TensorFlow's own ops that floe lacks.
  //
  //   input_arg { name: 'x' type: DT_FLOAT }
  //   output_arg { name: 'y' type: DT_FLOAT }
  //   attr { name: 'gain' type: 'float' default_value { f: 1 } }
  const char *signature;

  // Checks the inputs' shapes, and sets those of the outputs as far as it can tell. floe asks it
  // while compiling, and again before each evaluation. May be NULL.
  floe_custom_function *shape;

  // Makes every output. It sets first what the rule has left open of their shapes.
  floe_custom_function *evaluate;

  // Whether the outputs follow from the inputs and attributes alone, and the op has no other
  // effect. floe may then run it while compiling, once for equal nodes, or not at all.
  bool is_pure;

  // For work that all calls of a node share: `prepare` reads attributes and sets `node_data`, and
  // `release` gets that if it is not NULL. floe may prepare a node several times, and releases each
  // result. Either may be NULL.
  floe_custom_function *prepare;
  void (*release)(void *node_data);

  void *data;
} floe_custom_op;

// A library of ops defines this function, which returns its table.
__attribute__((visibility("default"))) const floe_custom_op *floe_custom_ops_v1(void);

#ifdef __cplusplus
}
#endif

#endif
