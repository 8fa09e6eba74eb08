// Describing one op, before it is added to a graph or run by itself; and the ops that there are.
//
// Here and in floe/dataflow.h, a function that gives a serialized message in a floe_bytes gives it
// to the caller, who frees its data with free.

#ifndef FLOE_DRAFT_H
#define FLOE_DRAFT_H

#include "floe/attribute.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_draft floe_draft;

// `op` is an op of TensorFlow's or a function. NULL if memory is short.
FLOE_API floe_draft *floe_draft_create(const char *op);

// Accepts NULL.
FLOE_API void floe_draft_destroy(floe_draft *draft);

// Sets an attribute to a copy of `value`. A failure is kept until the draft is used, so that a
// caller need check only once.
FLOE_API void floe_draft_set(floe_draft *draft, const char *name, const floe_attr_value *value);

// The same, from a serialized AttrValue.
FLOE_API FLOE_MUST_USE floe_status floe_draft_decode(floe_draft *draft, const char *name,
                                                     floe_bytes message);

// The same, from a serialized TensorShapeProto for each shape of a list, or for a single shape.
FLOE_API FLOE_MUST_USE floe_status floe_draft_decode_shapes(floe_draft *draft, const char *name,
                                                            const floe_bytes *messages,
                                                            size_t count, bool is_list);

// Its op, with the attributes that were set. They are valid until it is next changed.
FLOE_API floe_function_ref floe_draft_contents(const floe_draft *draft);

// A serialized AttrValue.
FLOE_API FLOE_MUST_USE floe_status floe_attr_encode(const floe_attr_value *value,
                                                    floe_bytes *message);

// A serialized TensorShapeProto, of a value that is a shape.
FLOE_API FLOE_MUST_USE floe_status floe_attr_encode_shape(const floe_attr_value *value,
                                                          floe_bytes *message);

// A serialized OpList of all of TensorFlow's ops, whether or not floe can run them.
FLOE_API FLOE_MUST_USE floe_status floe_ops_encode(floe_bytes *message);

// A serialized KernelList of the ops that floe can run; unless `op` is NULL, only of that one.
FLOE_API FLOE_MUST_USE floe_status floe_kernels_encode(const char *op, floe_bytes *message);

// Checks a serialized FunctionDef, and gives its name, which points into it.
FLOE_API FLOE_MUST_USE floe_status floe_function_def_check(floe_bytes function, floe_bytes *name);

// Finds the serialized AttrValue of an attribute of a FunctionDef. It points into the function.
FLOE_API FLOE_MUST_USE floe_status floe_function_def_attr(floe_bytes function, const char *name,
                                                          floe_bytes *value);

// A copy of a FunctionDef with this attribute set to a serialized AttrValue.
FLOE_API FLOE_MUST_USE floe_status floe_function_def_set_attr(floe_bytes function, const char *name,
                                                              floe_bytes value,
                                                              floe_bytes *changed);

#ifdef __cplusplus
}
#endif

#endif
