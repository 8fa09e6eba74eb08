// Tensors of any number of variants, and the arithmetic that gradients do on lists and optionals.
//
// A variant tensor that is no scalar stands for a sequence of scalar ones.

#pragma once

#include "ops/state/sequence.h"

// Makes a variant that stands for an empty sequence, which it lends.
FLOE_MUST_USE floe_status floe_variant_new(const floe_class *class, floe_sequence **sequence,
                                           floe_tensor **handle);

// Appends to a sequence whose tensors may each have their own type.
FLOE_MUST_USE floe_status floe_tuple_add(floe_sequence *tuple, floe_tensor *tensor);

// Makes a variant tensor of the scalar variants `elements`, which are retained.
FLOE_MUST_USE floe_status floe_variants_pack(const floe_sequence_slot *elements,
                                             const floe_shape *shape, floe_tensor **tensor);

// The `count` elements of a variant tensor. Borrowed, as is `single`, which holds a scalar's.
const floe_sequence_slot *floe_variants_of(floe_tensor *tensor, floe_sequence_slot *single);

// ZerosLike and AddN, element by element. A slot that is not set counts as zeros.
FLOE_MUST_USE floe_status floe_variant_zeros(floe_call *call);
FLOE_MUST_USE floe_status floe_variant_sum(floe_call *call);
