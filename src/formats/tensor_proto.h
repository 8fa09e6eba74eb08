// Shapes and tensors as TensorShapeProto and TensorProto.

#pragma once

#include "platform/mapping.h"
#include "proto/wire.h"
#include "tensor/deferred.h"

// Tensors of up to this many bytes are copied, since keeping track of them would cost more.
#define FLOE_SMALL_TENSOR 1024

FLOE_MUST_USE floe_status floe_shape_proto_read(floe_bytes message, floe_shape *shape);

// Appends the shape as the field `tag`.
void floe_shape_proto_write(floe_rope *rope, uint32_t tag, const floe_shape *shape);

// Reads what TensorFlow's Tensor::FromProto does. `message` lies in `mapping`, which a large tensor
// retains, to be loaded from it when needed; with NULL, the elements are always copied. Variants,
// resources and types newer than floe give an opaque tensor.
FLOE_MUST_USE floe_status floe_tensor_proto_read(floe_mapping *mapping, floe_bytes message,
                                                 floe_tensor **tensor);

// As floe_tensor_proto_read, for a message that has all its values but neither type nor shape.
FLOE_MUST_USE floe_status floe_tensor_proto_read_values(floe_mapping *mapping, floe_bytes message,
                                                        floe_dtype dtype, const floe_shape *shape,
                                                        floe_tensor **tensor);

// Whether the tensor is opaque: a handle that stands for a TensorProto, which lives as long as it.
bool floe_tensor_proto_opaque(const floe_tensor *tensor, floe_bytes *message);

// Appends the tensor as the field `tag`. Large contents are spliced in, not loaded. Fails on a
// handle that is not opaque, and where a small tensor cannot be loaded.
FLOE_MUST_USE floe_status floe_tensor_proto_write(floe_rope *rope, uint32_t tag,
                                                  floe_tensor *tensor);

// The same for a loaded tensor, with no element left out and nothing spliced in. The elements go
// into the field of their type, or with `as_content` into `tensor_content`.
void floe_tensor_proto_write_in_full(floe_rope *rope, uint32_t tag, const floe_tensor *tensor,
                                     bool as_content);

// A tensor of plain numbers over `bytes`, which lie in `mapping`: deferred if it is large, and a
// copy if it is small or `mapping` is NULL. Fails unless the size is right.
FLOE_MUST_USE floe_status floe_tensor_over(floe_mapping *mapping, floe_bytes bytes,
                                           floe_dtype dtype, const floe_shape *shape,
                                           floe_tensor **tensor);

// Points the elements of a fresh string tensor into `text`, which must be as long as all of them.
// Their sizes are set already. Seals the tensor.
FLOE_MUST_USE floe_status floe_tensor_split_text(floe_tensor *strings, floe_bytes text);

// A fresh string tensor whose elements have only their sizes, taken as varints off `rest`.
FLOE_MUST_USE floe_status floe_tensor_take_sizes(floe_bytes *rest, const floe_shape *shape,
                                                 floe_tensor **strings);
