#include "convert/keras/array.h"

int floe_term_axis(floe_term *x, int64_t axis) {
  int normalized = 0;
  floe_status status = floe_normalize_axis(axis, FLOE_MAX(x->shape.rank, 0), &normalized);
  return floe_builder_check(x->builder, status) ? normalized : 0;
}

floe_term *floe_term_dim(floe_term *x, int64_t axis) {
  int index = floe_term_axis(x, axis);
  if (x->shape.dims[index] >= 0) {
    return floe_term_int(x, x->shape.dims[index]);
  }
  return OP_WITH("StridedSlice", ATTRS({"shrink_axis_mask", floe_attr_int(1)}), OP("Shape", x),
                 floe_term_ints(x, INTEGERS(index)), floe_term_ints(x, INTEGERS(index + 1)),
                 floe_term_ints(x, INTEGERS(1)));
}

int64_t floe_term_known_dim(floe_term *x, int64_t axis) {
  int64_t dim = x->shape.dims[floe_term_axis(x, axis)];
  if (dim <= 0) {
    floe_builder_fail(x->builder, FLOE_INVALID, "axis %" PRId64 " of %s must have a fixed size",
                      axis, floe_shape_show(&x->shape).text);
  }
  return FLOE_MAX(dim, 1);
}

void floe_term_append_dims(floe_terms *dims, floe_term *x, int begin, int end) {
  for (int axis = begin; axis < end; axis++) {
    floe_term *dim = floe_term_dim(x, axis);
    FLOE_BUILDER_PUSH(x->builder, dims, dim);
  }
}

floe_term *floe_term_pack(floe_builder *builder, floe_terms scalars) {
  if (!scalars.count) {
    return floe_term_ints(&builder->failed, (floe_integers){0});
  }
  return floe_term_apply("Pack", (floe_attrs){0}, scalars.items, scalars.count);
}

floe_term *floe_term_cast(floe_term *x, floe_dtype dtype) {
  if (x->dtype == dtype) {
    return x;
  }
  return floe_term_masked(OP_WITH("Cast", ATTRS({"DstT", floe_attr_type(dtype)}), x), x->mask);
}

floe_term *floe_term_widen(floe_term *x) {
  bool is_narrow = x->dtype == FLOE_FLOAT16 || x->dtype == FLOE_BFLOAT16;
  return is_narrow ? floe_term_cast(x, FLOE_FLOAT32) : x;
}

floe_term *floe_term_reshape(floe_term *x, floe_integers dims) {
  return OP("Reshape", x, floe_term_ints(x, dims));
}

floe_term *floe_term_expand(floe_term *x, int64_t axis) {
  return OP("ExpandDims", x, floe_term_int(x, axis));
}

floe_term *floe_term_squeeze(floe_term *x, int64_t axis) {
  floe_attr_value axes = floe_builder_ints(x->builder, INTEGERS(floe_term_axis(x, axis)));
  return OP_WITH("Squeeze", ATTRS({"squeeze_dims", axes}), x);
}

floe_term *floe_term_move_axis(floe_term *x, int64_t from, int64_t to) {
  int source = floe_term_axis(x, from);
  int target = floe_term_axis(x, to);
  if (source == target) {
    return x;
  }
  floe_integers order = floe_integers_range(0, x->shape.rank);
  int step = source < target ? 1 : -1;
  for (int axis = source; axis != target; axis += step) {
    order.items[axis] = axis + step;
  }
  order.items[target] = source;
  return OP("Transpose", x, floe_term_ints(x, order));
}

floe_term *floe_term_reverse(floe_term *x, floe_integers axes) {
  return OP("ReverseV2", x, floe_term_ints(x, axes));
}

floe_term *floe_term_concat(int64_t axis, floe_term *const *parts, size_t count) {
  if (count == 1) {
    return floe_term_masked(parts[0], NULL);
  }
  floe_builder *builder = parts[0]->builder;
  floe_terms operands = {0};
  for (size_t i = 0; i < count; i++) {
    FLOE_BUILDER_PUSH(builder, &operands, parts[i]);
  }
  floe_term *along = floe_term_int(parts[0], axis);
  FLOE_BUILDER_PUSH(builder, &operands, along);
  return floe_builder_node(builder, NULL, "ConcatV2", (floe_attrs){0}, operands.items,
                           operands.count);
}

floe_term *floe_term_split(floe_term *x, int64_t axis, int64_t count) {
  if (count < 1) {
    return floe_builder_fail(x->builder, FLOE_INVALID, "it splits a tensor into no parts");
  }
  return OP_WITH("Split", ATTRS({"num_split", floe_attr_int(count)}),
                 floe_term_int(x, floe_term_axis(x, axis)), x);
}

floe_term *floe_term_slice(floe_term *x, int64_t axis, floe_term *begin, floe_term *end) {
  int index = floe_term_axis(x, axis);
  floe_terms begins = {0};
  floe_terms ends = {0};
  floe_integers strides = {index + 1};
  floe_term *zero = floe_term_int(x, 0);
  for (int i = 0; i <= index; i++) {
    FLOE_BUILDER_PUSH(x->builder, &begins, i == index ? begin : zero);
    FLOE_BUILDER_PUSH(x->builder, &ends, i == index && end ? end : zero);
    strides.items[i] = 1;
  }
  int64_t earlier_axes = (1 << index) - 1;
  floe_attrs masks = ATTRS({"begin_mask", floe_attr_int(earlier_axes)},
                           {"end_mask", floe_attr_int(earlier_axes | (end ? 0 : 1 << index))});
  return OP_WITH("StridedSlice", masks, x, floe_term_pack(x->builder, begins),
                 floe_term_pack(x->builder, ends), floe_term_ints(x, strides));
}

floe_term *floe_term_part(floe_term *x, int64_t axis, int64_t begin, int64_t end) {
  return floe_term_slice(x, axis, floe_term_int(x, begin), floe_term_int(x, end));
}

floe_term *floe_term_pad(floe_term *x, int first, floe_integers amounts) {
  floe_integers all = {2 * FLOE_MAX(x->shape.rank, 0)};
  for (int i = 0; i < amounts.count && 2 * first + i < all.count; i++) {
    all.items[2 * first + i] = amounts.items[i];
  }
  return OP("Pad", x, floe_term_reshape(floe_term_ints(x, all), INTEGERS(all.count / 2, 2)));
}

floe_term *floe_term_repeat(floe_term *x, int64_t axis, int64_t times) {
  if (times == 1) {
    return x;
  }
  int index = floe_term_axis(x, axis);
  floe_integers multiples = {x->shape.rank + 1};
  for (int i = 0; i < multiples.count; i++) {
    multiples.items[i] = i == index + 1 ? times : 1;
  }
  floe_term *tiled = OP("Tile", floe_term_expand(x, index + 1), floe_term_ints(x, multiples));
  floe_terms dims = {0};
  floe_term *repeated = OP("Mul", floe_term_dim(x, index), floe_term_int(x, times));
  floe_term_append_dims(&dims, x, 0, index);
  FLOE_BUILDER_PUSH(x->builder, &dims, repeated);
  floe_term_append_dims(&dims, x, index + 1, x->shape.rank);
  return OP("Reshape", tiled, floe_term_pack(x->builder, dims));
}

floe_term *floe_term_reduce(const char *op, floe_term *x, floe_integers axes, bool keeps_dims) {
  for (int i = 0; i < axes.count; i++) {
    axes.items[i] = floe_term_axis(x, axes.items[i]);
  }
  return OP_WITH(op, ATTRS({"keep_dims", floe_attr_bool(keeps_dims)}), x, floe_term_ints(x, axes));
}

floe_term *floe_term_align(floe_term *x, floe_term *like) {
  for (int rank = x->shape.rank; rank < like->shape.rank; rank++) {
    x = floe_term_expand(x, -1);
  }
  return x;
}

floe_term *floe_term_spread(floe_term *weights, floe_term *x, floe_integers axes) {
  floe_integers dims = {FLOE_MAX(x->shape.rank, 0)};
  for (int axis = 0; axis < dims.count; axis++) {
    dims.items[axis] = 1;
  }
  if (axes.count == 1) {
    int axis = floe_term_axis(x, axes.items[0]);
    dims.items[axis] = -1;
    bool fits_already = axis == x->shape.rank - 1 && weights->shape.rank == 1;
    return fits_already ? weights : floe_term_reshape(weights, dims);
  }
  for (int i = 0; i < axes.count; i++) {
    dims.items[floe_term_axis(x, axes.items[i])] = floe_term_known_dim(x, axes.items[i]);
  }
  return floe_term_reshape(weights, dims);
}

floe_term *floe_term_keep(floe_term *keep, floe_term *x, double otherwise) {
  return OP("SelectV2", floe_term_cast(keep, FLOE_BOOL), x, floe_term_number(x, otherwise));
}

floe_term *floe_term_clip(floe_term *x, double low, double high) {
  return WITH_NUMBER("Maximum", WITH_NUMBER("Minimum", x, high), low);
}

floe_term *floe_term_product(floe_term *x, floe_term *matrix) {
  return OP(x->shape.rank == 2 ? "MatMul" : "BatchMatMulV2", x, matrix);
}

floe_term *floe_term_einsum(const char *equation, floe_term *a, floe_term *b) {
  const char *kept = floe_builder_printf(a->builder, "%s", equation);
  return OP_WITH("Einsum", ATTRS({"equation", floe_attr_string(kept)}), a, b);
}

floe_term *floe_term_softmax(const char *op, floe_term *x, floe_integers axes) {
  if (axes.count == 1) {
    floe_term *result = OP(op, floe_term_move_axis(x, axes.items[0], -1));
    return floe_term_move_axis(result, -1, axes.items[0]);
  }
  floe_term *shifted = OP("Sub", x, floe_term_reduce("Max", x, axes, true));
  floe_term *total = floe_term_reduce("Sum", OP("Exp", shifted), axes, true);
  floe_term *logarithm = OP("Sub", shifted, OP("Log", total));
  return floe_text_equal(op, "Softmax") ? OP("Exp", logarithm) : logarithm;
}

floe_term *floe_term_normalize(floe_term *x, floe_integers axes, double least) {
  floe_term *square = floe_term_reduce("Sum", OP("Square", x), axes, true);
  return OP("Mul", x, OP("Rsqrt", WITH_NUMBER("Maximum", square, least)));
}
