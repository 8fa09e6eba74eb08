// The tools of an op's two functions, its shape rule and its evaluation.
//
// Both get a floe_call: one node, with the tensors that go into it (its operands) and room for
// those that come out (its results). A shape rule also runs during inference, when no model is
// running yet. An operand may then be known only in part, and the functions here say what they give
// in that case.

#pragma once

#include "ops/op.h"
#include "tensor/deferred.h"

// Sets of axes, and masks such as StridedSlice's, have one bit for each member.
static inline bool floe_has_bit(uint64_t bits, int index) {
  return bits >> index & 1;
}

// Reading operands. These work in inference too, and load what is deferred.

static inline const floe_shape *floe_call_shape(const floe_call *call, int operand) {
  return &call->in[operand]->shape;
}

// Fails unless the operand's rank is `rank` or unknown.
FLOE_MUST_USE floe_status floe_call_require_rank(const floe_call *call, int operand, int rank);

// The operand with all its elements at hand, or NULL where inference does not know them all.
FLOE_MUST_USE floe_status floe_call_value(const floe_call *call, int operand,
                                          const floe_tensor **value);

// The elements of an operand of any integer type, valid during the call. Where inference does not
// know them all, `items` is NULL, and `count` may be FLOE_UNKNOWN.
FLOE_MUST_USE floe_status floe_call_ints(const floe_call *call, int operand, floe_ints *ints);

// As floe_call_ints, but in inference some items may be FLOE_UNKNOWN_VALUE.
FLOE_MUST_USE floe_status floe_call_partial_ints(const floe_call *call, int operand,
                                                 floe_ints *ints);

// An integer operand of one element. `known` may be NULL outside shape rules.
FLOE_MUST_USE floe_status floe_call_int(const floe_call *call, int operand, int64_t *value,
                                        bool *known);

// The shape that an operand spells, such as Fill's first, as far as it is known. Refuses negative
// dimensions, and a rank above 1.
FLOE_MUST_USE floe_status floe_call_dims(const floe_call *call, int operand, floe_shape *shape);

// The object of class `class` that a resource or variant operand stands for, into a pointer to its
// struct. Borrowed.
FLOE_MUST_USE floe_status floe_call_object(const floe_call *call, int operand,
                                           const floe_class *class, void *object);

// Whether the op may change or take over the operand, since nothing else will see it again. For a
// handle, the object must have one reference as well.
static inline bool floe_call_owns(const floe_call *call, int operand) {
  return operand < 64 && floe_has_bit(call->dying, operand) &&
         floe_tensor_is_unique(call->in[operand]);
}

// Making results.

// Whether anything uses the result. An op may leave out those that nothing does.
static inline bool floe_call_wants(const floe_call *call, int result) {
  const floe_node *node = call->kernel->node;
  return node->is_pinned || node->outputs[result].uses;
}

// Sets call->out[result] to an uninitialized tensor of the result's type.
FLOE_MUST_USE floe_status floe_call_allocate(floe_call *call, int result, const floe_shape *shape);

// Sets it to the elements of `base` from `offset` on, without a copy.
FLOE_MUST_USE floe_status floe_call_view(floe_call *call, int result, floe_tensor *base,
                                         int64_t offset, const floe_shape *shape);

// Sets it to a handle, and takes over the caller's reference to `object` even on failure.
FLOE_MUST_USE floe_status floe_call_handle(floe_call *call, int result, void *object);

// Sets it to `tensor`, which is retained.
static inline void floe_call_forward(floe_call *call, int result, floe_tensor *tensor) {
  call->out[result] = floe_tensor_retain(tensor);
}

// For a FLOE_OP_NAMES_RESOURCE op: sets result 0 to the handle of its resource. `cache`, a member
// of the op's attrs that floe_prepare_handle_cache was given, spares later calls the search.
typedef _Atomic(floe_tensor *) floe_handle_cache;
FLOE_MUST_USE floe_status floe_prepare_handle_cache(floe_kernel *kernel, floe_handle_cache *cache);
FLOE_MUST_USE floe_status floe_call_named_resource(floe_call *call, floe_handle_cache *cache,
                                                   floe_resource_maker *make);

// Other means.

// Memory that lasts until the call ends: FLOE_RESERVE(floe_call_scratch(call), rows, count).
static inline floe_arena *floe_call_scratch(const floe_call *call) {
  return &call->context->scratch;
}

static inline const floe_machine *floe_call_machine(const floe_call *call) {
  return &call->context->machine;
}

// The error for a type that TensorFlow's signature allows and the op does not take.
FLOE_FAILURE floe_status floe_fail_type(floe_dtype dtype);

struct floe_callee {
  const floe_function *function;
  // Takes over `arguments`, so that a loop's values can be changed in place, and leaves NULL there.
  // On success the caller owns `results`.
  floe_status (*call)(const floe_callee *callee, floe_context *context, floe_tensor **arguments,
                      floe_tensor **results);
  // Replaces `values` by what this function makes of them for as long as `condition` holds. They
  // stay the caller's, though on failure some may be NULL.
  floe_status (*repeat)(const floe_callee *callee, const floe_callee *condition,
                        floe_context *context, floe_tensor **values);
};

// The operations of a product or a convolution whose weights are operand `weights`, and whose
// result has its channels last.
double floe_weighted_flops(const floe_call *call, int weights);

// Shape rules that many ops share.

// Result 0 has the shape of operand 0.
floe_status floe_shape_of_first(floe_call *call);

// Every result is a scalar.
floe_status floe_shape_scalars(floe_call *call);

// Result 0 has the shape to which all operands broadcast.
floe_status floe_shape_broadcasts(floe_call *call);
