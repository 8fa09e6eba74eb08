// A graph of TensorFlow's ops that a program builds, imports and looks into, op by op.
//
// Ops are only ever added, and last as long as their graph. Any number of threads may use a graph
// at once, and floe/dataflow_session.h runs it while it grows.

#ifndef FLOE_DATAFLOW_H
#define FLOE_DATAFLOW_H

#include "floe/draft.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_dataflow floe_dataflow;
typedef struct floe_dataflow_op floe_dataflow_op;

// Result `index` of an op, or its input `index`.
typedef struct floe_dataflow_port {
  floe_dataflow_op *op;
  int index;
} floe_dataflow_port;

// The index that stands for a control edge.
#define FLOE_CONTROL_PORT (-1)

typedef struct floe_dataflow_ports {
  const floe_dataflow_port *items;
  size_t count;
} floe_dataflow_ports;

typedef struct floe_dataflow_ops {
  floe_dataflow_op *const *items;
  size_t count;
} floe_dataflow_ops;

FLOE_API FLOE_MUST_USE floe_status floe_dataflow_create(floe_dataflow **graph);

// The graph lasts until its last session is gone too. Accepts NULL.
FLOE_API void floe_dataflow_release(floe_dataflow *graph);

// NULL where there is none.
FLOE_API floe_dataflow_op *floe_dataflow_find(floe_dataflow *graph, const char *name);

// The first op from `*position` on, which starts as 0 and is moved past it. NULL after the last.
FLOE_API floe_dataflow_op *floe_dataflow_next(floe_dataflow *graph, size_t *position);

// Building

// Gives a draft the results for the next argument of its op. Failures are kept, as by
// floe_draft_set.
FLOE_API void floe_draft_add_argument(floe_draft *draft, floe_dataflow_ports ports, bool is_list);
FLOE_API void floe_draft_add_control(floe_draft *draft, floe_dataflow_op *op);

// Checks the draft against its op's signature and its operands' shapes, and adds it. Attributes
// that the operands settle, and those with a default, may be left out. `device` is only recorded,
// and may be NULL.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_add(floe_dataflow *graph, const floe_draft *draft,
                                                     const char *name, const char *device,
                                                     floe_dataflow_op **op);

// A result of an op of a GraphDef that is being imported, or with FLOE_CONTROL_PORT the op.
typedef struct floe_named_port {
  const char *name;
  int index;
} floe_named_port;

// What imported ops read or wait for in place of `from`.
typedef struct floe_port_mapping {
  floe_named_port from;
  floe_dataflow_port to;
  bool is_missing; // Set by the import if the GraphDef neither has `from` nor reads it.
} floe_port_mapping;

// All zeros means the defaults.
typedef struct floe_dataflow_import_options {
  const char *prefix;          // Goes before each name, with a '/'.
  const char *default_device;  // For the ops that name none.
  bool renames_ops;            // Without a prefix, a name that is taken gets a number after it.
  bool renames_prefix;         // So does a prefix that is taken.
  bool allows_lost_colocation; // An op may be placed with one that is not there.
  bool reads_existing_ops;     // An input that the GraphDef lacks may be an op of the graph.
  floe_port_mapping *mappings;
  size_t mapping_count;
  floe_dataflow_ops controls;    // All imported ops wait for these.
  const floe_named_port *wanted; // What each of these has become is put in `found`.
  floe_dataflow_port *found;
  size_t wanted_count;
} floe_dataflow_import_options;

// Adds the ops and the functions of a serialized GraphDef. After a failure, no op was added.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_import(
    floe_dataflow *graph, floe_bytes graph_def, const floe_dataflow_import_options *options);

// A serialized GraphDef, or the same in protobuf's text form with a NUL after it.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_encode(floe_dataflow *graph, floe_bytes *message);
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_print(floe_dataflow *graph, floe_bytes *text);

// A serialized VersionDef.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_encode_versions(floe_dataflow *graph,
                                                                 floe_bytes *message);

// The serialized OpDef of one of TensorFlow's ops, or of a function of the graph.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_encode_op_def(floe_dataflow *graph, const char *op,
                                                               floe_bytes *message);

// Functions

// Adds a serialized FunctionDef, unless the graph has the same already. `gradient` is empty, or
// another that is added as its gradient.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_add_function(floe_dataflow *graph,
                                                              floe_bytes function,
                                                              floe_bytes gradient);

FLOE_API size_t floe_dataflow_function_count(floe_dataflow *graph);

// A serialized FunctionDef.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_encode_function(floe_dataflow *graph, size_t index,
                                                                 floe_bytes *message);

// A part of a graph, as a function.
typedef struct floe_function_outline {
  const char *name;
  bool appends_hash;       // To the name, so that different functions get different names.
  const char *description; // May be NULL.
  bool takes_all_ops;      // But those of the inputs. Otherwise the body is `ops`.
  floe_dataflow_ops ops;
  floe_dataflow_ports inputs;
  floe_dataflow_ports outputs;
  const char *const *output_names; // May be NULL.
  floe_dataflow_ops control_outputs;
  const char *const *control_output_names; // May be NULL.
} floe_function_outline;

// A serialized FunctionDef. The graph does not change.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_outline(floe_dataflow *graph,
                                                         const floe_function_outline *outline,
                                                         floe_bytes *message);

// Looking at an op. Text and values last as long as the graph.

FLOE_API const char *floe_dataflow_op_name(const floe_dataflow_op *op);
FLOE_API const char *floe_dataflow_op_type(const floe_dataflow_op *op);
FLOE_API const char *floe_dataflow_op_device(const floe_dataflow_op *op);
FLOE_API int floe_dataflow_op_input_count(const floe_dataflow_op *op);
FLOE_API int floe_dataflow_op_output_count(const floe_dataflow_op *op);

// With those that have their defaults.
FLOE_API floe_attrs floe_dataflow_op_attrs(const floe_dataflow_op *op);

// Finds an attribute, and loads its tensors.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_op_attr(const floe_dataflow_op *op,
                                                         const char *name,
                                                         const floe_attr_value **value);

// The kind of value, or of each item of a list, that the op's signature gives an attribute.
FLOE_API floe_attr_kind floe_dataflow_op_attr_kind(const floe_dataflow_op *op, const char *name);

// How many inputs, or results, belong to the argument of this name.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_op_argument_length(const floe_dataflow_op *op,
                                                                    bool is_output,
                                                                    const char *name, int *length);

// A serialized NodeDef.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_op_encode(const floe_dataflow_op *op,
                                                           floe_bytes *message);

// FLOE_NO_TYPE for a port that does not exist.
FLOE_API floe_dtype floe_dataflow_input_type(floe_dataflow_port input);
FLOE_API floe_dtype floe_dataflow_output_type(floe_dataflow_port output);

// The result that an input reads. Its op is NULL if there is no such input.
FLOE_API floe_dataflow_port floe_dataflow_source(floe_dataflow_port input);

// These fill in up to `capacity` items, and return how many there are. Users come in the order in
// which they were added.
FLOE_API size_t floe_dataflow_users(floe_dataflow_port output, floe_dataflow_port *inputs,
                                    size_t capacity);
FLOE_API size_t floe_dataflow_op_controls(const floe_dataflow_op *op, floe_dataflow_op **ops,
                                          size_t capacity);
FLOE_API size_t floe_dataflow_op_waiters(const floe_dataflow_op *op, floe_dataflow_op **ops,
                                         size_t capacity);

// Shapes

// What is known of a result's shape. Its dimensions last as long as the graph.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_shape(floe_dataflow_port output,
                                                       struct floe_attr_dims *shape);

// Adds to that, for the ops that are added afterwards. Fails if the two contradict each other.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_narrow_shape(floe_dataflow_port output,
                                                              struct floe_attr_dims shape);

// The type and the shape behind a resource, as a serialized HandleData; empty if they are not
// known.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_handle_data(floe_dataflow_port output,
                                                             floe_bytes *message);
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_set_handle_data(floe_dataflow_port output,
                                                                 floe_bytes message);

// Gives the caller the value of a result that depends on no input and no state, or else NULL.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_constant(floe_dataflow_port output,
                                                          floe_tensor **value);

// Changing an op. No other thread may be looking at it, and what a session has run stays as it was.

// `source` must have the type, and fit the shape, of the result that it replaces.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_set_source(floe_dataflow_port input,
                                                            floe_dataflow_port source);
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_op_add_control(floe_dataflow_op *op,
                                                                floe_dataflow_op *awaited);
FLOE_API void floe_dataflow_op_clear_controls(floe_dataflow_op *op);
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_op_set_device(floe_dataflow_op *op,
                                                               const char *device);

// From a serialized FullTypeDef.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_op_set_full_type(floe_dataflow_op *op,
                                                                  floe_bytes message);

// From a serialized AttrValue, or with NULL to remove it. The op's inputs and results must stay as
// they are.
FLOE_API FLOE_MUST_USE floe_status floe_dataflow_op_set_attr(floe_dataflow_op *op, const char *name,
                                                             const floe_bytes *message);

#ifdef __cplusplus
}
#endif

#endif
