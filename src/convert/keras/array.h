// The array operations that layers are made of, on terms. Axes may count from the end.

#pragma once

#include "convert/keras/term.h"

// The axis in [0, rank). Fails, and gives 0, if there is none such.
int floe_term_axis(floe_term *x, int64_t axis);

// A dimension as an int32 scalar, which is a constant if it is known.
floe_term *floe_term_dim(floe_term *x, int64_t axis);

// A dimension that must be known. Fails, and gives 1, if it is not or is 0.
int64_t floe_term_known_dim(floe_term *x, int64_t axis);

// Appends dimensions [begin, end) of `x`, as floe_term_dim gives them.
void floe_term_append_dims(floe_terms *dims, floe_term *x, int begin, int end);

// Makes a vector of scalars, of which there may be none.
floe_term *floe_term_pack(floe_builder *builder, floe_terms scalars);

floe_term *floe_term_cast(floe_term *x, floe_dtype dtype);

// 16-bit floats as float32, and any other type as it is.
floe_term *floe_term_widen(floe_term *x);

floe_term *floe_term_reshape(floe_term *x, floe_integers dims);
floe_term *floe_term_expand(floe_term *x, int64_t axis);
floe_term *floe_term_squeeze(floe_term *x, int64_t axis);
floe_term *floe_term_move_axis(floe_term *x, int64_t from, int64_t to);
floe_term *floe_term_reverse(floe_term *x, floe_integers axes);
floe_term *floe_term_concat(int64_t axis, floe_term *const *parts, size_t count);

// The first of `count` equal parts along an axis; floe_term_result gives the others.
floe_term *floe_term_split(floe_term *x, int64_t axis, int64_t count);

// x[begin:end] along one axis, as Python slices. With NULL for `end`, up to the last.
floe_term *floe_term_slice(floe_term *x, int64_t axis, floe_term *begin, floe_term *end);

// The same, between constants.
floe_term *floe_term_part(floe_term *x, int64_t axis, int64_t begin, int64_t end);

// Pads the axes from `first` on with zeros. `amounts` has a before and an after for each.
floe_term *floe_term_pad(floe_term *x, int first, floe_integers amounts);

// Repeats each element along an axis.
floe_term *floe_term_repeat(floe_term *x, int64_t axis, int64_t times);

floe_term *floe_term_reduce(const char *op, floe_term *x, floe_integers axes, bool keeps_dims);

// Gives `x` the rank of `like`, by axes of size 1 at its end.
floe_term *floe_term_align(floe_term *x, floe_term *like);

// Reshapes weights that span `axes` of `x` so that they broadcast against it.
floe_term *floe_term_spread(floe_term *weights, floe_term *x, floe_integers axes);

// `x` where `keep` holds, and the number elsewhere.
floe_term *floe_term_keep(floe_term *keep, floe_term *x, double otherwise);

floe_term *floe_term_clip(floe_term *x, double low, double high);

// Multiplies the last axis of `x` by a matrix.
floe_term *floe_term_product(floe_term *x, floe_term *matrix);

floe_term *floe_term_einsum(const char *equation, floe_term *a, floe_term *b);

// `op` is Softmax or LogSoftmax.
floe_term *floe_term_softmax(const char *op, floe_term *x, floe_integers axes);

// Divides by the Euclidean norm along the axes, whose square counts as at least `least`.
floe_term *floe_term_normalize(floe_term *x, floe_integers axes, double least);
