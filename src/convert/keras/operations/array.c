// Operations that move elements, named as in math.c.

#include "convert/keras/config.h"
#include "convert/keras/layer.h"

// An argument that is a size or a list of them, as int32. It may be made of tensors.
static floe_term *sizes_of(keras_layer *self, size_t position, const char *keys) {
  floe_term *sizes = floe_keras_operand(self, position, keys, FLOE_INT32);
  return sizes ? floe_term_cast(sizes, FLOE_INT32)
               : KERAS_INVALID(self, "it lacks its argument %s", keys);
}

static floe_term *vector_of(keras_layer *self, size_t position, const char *keys) {
  floe_term *sizes = sizes_of(self, position, keys);
  return sizes->shape.rank == 0 ? floe_term_expand(sizes, 0) : sizes;
}

static floe_term *lower_with_sizes(keras_layer *self, floe_term *x) {
  (void)x;
  floe_term *input = floe_keras_value(self, self->call->first, FLOE_NO_TYPE);
  return OP(self->kind->op, input, vector_of(self, 1, "shape|newshape|multiples|repeats"));
}

static floe_term *lower_shape(keras_layer *self, floe_term *x) {
  floe_attr_value dtype = floe_attr_type(floe_keras_type(self, "out_type", FLOE_INT32));
  floe_keras_setting(self, "optimize");
  return OP_WITH("Shape", ATTRS({"out_type", dtype}), x);
}

static floe_term *lower_expand_dims(keras_layer *self, floe_term *x) {
  floe_integers axes = floe_keras_integers(self, "axis", INTEGERS(0));
  if (axes.count != 1) {
    return KERAS_UNSUPPORTED(self, "it adds several axes at once");
  }
  return floe_term_expand(x, axes.items[0]);
}

static floe_term *lower_squeeze(keras_layer *self, floe_term *x) {
  floe_integers axes = floe_keras_integers(self, "axis", (floe_integers){0});
  return OP_WITH("Squeeze", ATTRS({"squeeze_dims", floe_builder_ints(self->builder, axes)}), x);
}

static floe_term *lower_transpose(keras_layer *self, floe_term *x) {
  floe_integers reversed = {x->shape.rank};
  for (int axis = 0; axis < reversed.count; axis++) {
    reversed.items[axis] = reversed.count - 1 - axis;
  }
  floe_integers order = floe_keras_integers(self, "axes|perm", reversed);
  for (int i = 0; i < order.count; i++) {
    order.items[i] = floe_term_axis(x, order.items[i]);
  }
  return OP("Transpose", x, floe_term_ints(x, order));
}

static floe_term *lower_swap_axes(keras_layer *self, floe_term *x) {
  int a = floe_term_axis(x, floe_keras_int(self, "axis1", 0));
  int b = floe_term_axis(x, floe_keras_int(self, "axis2", 0));
  floe_integers order = floe_integers_range(0, x->shape.rank);
  order.items[a] = b;
  order.items[b] = a;
  return OP("Transpose", x, floe_term_ints(x, order));
}

static floe_term *lower_move_axis(keras_layer *self, floe_term *x) {
  return floe_term_move_axis(x, floe_keras_int(self, "source", 0),
                             floe_keras_int(self, "destination", 0));
}

static floe_term *lower_flip(keras_layer *self, floe_term *x) {
  return floe_term_reverse(
      x, floe_keras_integers(self, "axis", floe_integers_range(0, x->shape.rank)));
}

static floe_term *lower_repeat(keras_layer *self, floe_term *x) {
  if (!floe_keras_setting(self, "axis")) {
    x = floe_term_reshape(x, INTEGERS(-1));
  }
  return floe_term_repeat(x, floe_keras_int(self, "axis", 0), floe_keras_int(self, "repeats", 1));
}

// The items of the first argument, which may be constants too, in one type.
static floe_terms parts_of(keras_layer *self, floe_term *x) {
  const json_t *items = self->call->first;
  floe_terms parts = {0};
  floe_dtype dtype = x->dtype;
  for (size_t i = 0; i < json_array_size(items); i++) {
    floe_term *part = floe_keras_value(self, json_array_get(items, i), x->dtype);
    dtype = floe_keras_promote(dtype, part->dtype);
    FLOE_BUILDER_PUSH(self->builder, &parts, part);
  }
  for (size_t i = 0; i < parts.count; i++) {
    parts.items[i] = floe_term_cast(parts.items[i], dtype);
  }
  if (!parts.count) {
    KERAS_INVALID(self, "it is given no list");
  }
  return parts;
}

static floe_term *lower_concatenate(keras_layer *self, floe_term *x) {
  floe_terms parts = parts_of(self, x);
  return parts.count ? floe_term_concat(floe_keras_int(self, "axis", 0), parts.items, parts.count)
                     : x;
}

static floe_term *lower_stack(keras_layer *self, floe_term *x) {
  floe_terms parts = parts_of(self, x);
  floe_attrs attrs = ATTRS({"axis", floe_attr_int(floe_keras_int(self, "axis", 0))});
  return parts.count ? floe_term_apply("Pack", attrs, parts.items, parts.count) : x;
}

static floe_term *return_results(keras_layer *self, floe_term *first, int64_t count) {
  for (int i = 1; i < count && !self->builder->status; i++) {
    floe_keras_add_result(self, floe_term_result(first, i));
  }
  return first;
}

// A list gives the places of the cuts in Keras 3, and the sizes of the parts in TensorFlow.
static floe_term *lower_split(keras_layer *self, floe_term *x) {
  const char *keys = "indices_or_sections|num_or_size_splits";
  int64_t axis = floe_keras_int(self, "axis", 0);
  floe_integers given = floe_keras_integers(self, keys, INTEGERS(1));
  floe_keras_setting(self, "num");
  if (json_is_integer(floe_keras_setting(self, keys))) {
    return return_results(self, floe_term_split(x, axis, given.items[0]), given.items[0]);
  }
  if (!floe_keras_is_3(self)) {
    floe_term *first = OP_WITH("SplitV", ATTRS({"num_split", floe_attr_int(given.count)}), x,
                               floe_term_ints(x, given), floe_term_int(x, axis));
    return return_results(self, first, given.count);
  }
  for (int i = 0; i < given.count; i++) {
    floe_term *end = i + 1 < given.count ? floe_term_int(x, given.items[i + 1]) : NULL;
    floe_keras_add_result(self, floe_term_slice(x, axis, floe_term_int(x, given.items[i]), end));
  }
  return floe_term_part(x, axis, 0, given.items[0]);
}

static floe_term *lower_unstack(keras_layer *self, floe_term *x) {
  int64_t axis = floe_keras_int(self, "axis", 0);
  int64_t count = floe_keras_setting(self, "num") ? floe_keras_int(self, "num", 0)
                                                  : floe_term_known_dim(x, axis);
  floe_attrs attrs = ATTRS({"num", floe_attr_int(count)}, {"axis", floe_attr_int(axis)});
  return return_results(self, OP_WITH("Unpack", attrs, x), count);
}

static floe_term *lower_top_k(keras_layer *self, floe_term *x) {
  floe_keras_setting(self, "sorted");
  floe_attrs attrs =
      ATTRS({"index_type", floe_attr_type(floe_keras_type(self, "index_type", FLOE_INT32))});
  return return_results(
      self, OP_WITH("TopKV2", attrs, x, floe_term_int(x, floe_keras_int(self, "k", 1))), 2);
}

static floe_term *lower_pad(keras_layer *self, floe_term *x) {
  static const char *const modes[] = {NULL, "REFLECT", "SYMMETRIC"};
  const char *mode =
      modes[floe_keras_choice(self, "mode",
                              "constant|reflect|symmetric|CONSTANT|REFLECT|SYMMETRIC") %
            3];
  floe_term *widths =
      floe_keras_value(self, floe_keras_setting(self, "pad_width|paddings"), FLOE_INT32);
  floe_term *pairs = OP("BroadcastTo", widths, floe_term_ints(x, INTEGERS(x->shape.rank, 2)));
  floe_term *filler = floe_keras_operand(self, 1, "constant_values", x->dtype);
  if (mode) {
    return OP_WITH("MirrorPad", ATTRS({"mode", floe_attr_string(mode)}), x, pairs);
  }
  return filler ? OP("PadV2", x, pairs, filler) : OP("Pad", x, pairs);
}

static floe_term *lower_gather(keras_layer *self, floe_term *x) {
  x = floe_keras_value(self, self->call->first, FLOE_NO_TYPE);
  floe_term *indices = sizes_of(self, 1, "indices");
  int64_t batch_dims = floe_keras_int(self, "batch_dims", 0);
  int64_t axis = floe_keras_int(self, "axis", batch_dims);
  if (floe_keras_is_3(self)) {
    x = floe_keras_setting(self, "axis") ? x : floe_term_reshape(x, INTEGERS(-1));
    floe_term *wrapped = OP("AddV2", indices, floe_term_dim(x, axis));
    indices = OP("SelectV2", WITH_NUMBER("Less", indices, 0), wrapped, indices);
  }
  return OP_WITH("GatherV2", ATTRS({"batch_dims", floe_attr_int(batch_dims)}), x, indices,
                 floe_term_int(x, axis));
}

static floe_term *lower_one_hot(keras_layer *self, floe_term *x) {
  floe_term *like =
      floe_term_cast(floe_term_int(x, 0), floe_keras_type(self, "dtype", FLOE_FLOAT32));
  return OP_WITH("OneHot", ATTRS({"axis", floe_attr_int(floe_keras_int(self, "axis", -1))}),
                 floe_term_cast(x, FLOE_INT64), sizes_of(self, 1, "num_classes|depth"),
                 floe_term_number(like, floe_keras_number(self, "on_value", 1)),
                 floe_term_number(like, floe_keras_number(self, "off_value", 0)));
}

static floe_term *lower_resize(keras_layer *self, floe_term *x) {
  floe_keras_choice(self, "fill_mode", "constant");
  floe_keras_setting(self, "fill_value");
  floe_term *y = floe_keras_resize(self, floe_keras_channels_to_last(self, x),
                                   sizes_of(self, 1, "size"), "bilinear");
  return floe_keras_channels_from_last(self, y);
}

static floe_term *lower_block_move(keras_layer *self, floe_term *x) {
  floe_keras_choice(self, "data_format", "NHWC");
  return OP_WITH(self->kind->op,
                 ATTRS({"block_size", floe_attr_int(floe_keras_int(self, "block_size", 0))}), x);
}

// x[...], as the operands and masks of a StridedSlice.
enum {
  BEGIN,
  END,
  STRIDE,
  ELLIPSIS,
  NEW_AXIS,
  SHRINK
};

typedef struct {
  floe_terms bounds[STRIDE + 1];
  int64_t masks[SHRINK + 1]; // That of the stride is unused.
} subscript;

static void add_index(keras_layer *self, floe_term *x, const json_t *index, subscript *all) {
  static const char *const keys[] = {[BEGIN] = "start", [END] = "stop", [STRIDE] = "step"};
  int64_t bit = INT64_C(1) << all->bounds[BEGIN].count;
  const json_t *slice =
      floe_keras_has_class(index, "__slice__") ? json_object_get(index, "config") : index;
  floe_term *bounds[] = {floe_term_int(x, 0), floe_term_int(x, 0), floe_term_int(x, 1)};
  if (json_is_null(index)) {
    all->masks[NEW_AXIS] |= bit;
  } else if (floe_keras_has_class(index, "__ellipsis__")) {
    all->masks[ELLIPSIS] |= bit;
  } else if (json_object_get(slice, "start")) {
    for (int i = BEGIN; i <= STRIDE; i++) {
      const json_t *bound = json_object_get(slice, keys[i]);
      if (bound && !json_is_null(bound)) {
        bounds[i] = floe_term_cast(floe_keras_value(self, bound, FLOE_INT32), FLOE_INT32);
      } else {
        all->masks[i] |= bit;
      }
    }
  } else {
    bounds[BEGIN] = floe_term_cast(floe_keras_value(self, index, FLOE_INT32), FLOE_INT32);
    bounds[END] = WITH_NUMBER("AddV2", bounds[BEGIN], 1);
    all->masks[SHRINK] |= bit;
    floe_keras_expect_rank(bounds[BEGIN], 0);
  }
  for (int i = BEGIN; i <= STRIDE; i++) {
    FLOE_BUILDER_PUSH(self->builder, &all->bounds[i], bounds[i]);
  }
}

static floe_term *lower_get_item(keras_layer *self, floe_term *x) {
  const json_t *key = floe_keras_argument(self, 1, "key|slice_spec");
  keras_reference reference;
  subscript all = {0};
  if (!json_is_array(key) || floe_keras_read_reference(key, &reference)) {
    add_index(self, x, key ? key : json_null(), &all);
  } else if (json_array_size(key) > 2 * FLOE_MAX_RANK) {
    return KERAS_INVALID(self, "it has too many indices");
  } else {
    for (size_t i = 0; i < json_array_size(key); i++) {
      add_index(self, x, json_array_get(key, i), &all);
    }
  }
  floe_attrs masks = ATTRS({"begin_mask", floe_attr_int(all.masks[BEGIN])},
                           {"end_mask", floe_attr_int(all.masks[END])},
                           {"ellipsis_mask", floe_attr_int(all.masks[ELLIPSIS])},
                           {"new_axis_mask", floe_attr_int(all.masks[NEW_AXIS])},
                           {"shrink_axis_mask", floe_attr_int(all.masks[SHRINK])});
  floe_builder *builder = self->builder;
  return OP_WITH("StridedSlice", masks, x, floe_term_pack(builder, all.bounds[BEGIN]),
                 floe_term_pack(builder, all.bounds[END]),
                 floe_term_pack(builder, all.bounds[STRIDE]));
}

const keras_kind floe_keras_array_operation_kinds[] = {
    {"Reshape|reshape", lower_with_sizes, .op = "Reshape"},
    {"Tile|tile", lower_with_sizes, .op = "Tile"},
    {"BroadcastTo|broadcast_to", lower_with_sizes, .op = "BroadcastTo"},
    {"shape", lower_shape},
    {"ExpandDims|expand_dims", lower_expand_dims},
    {"Squeeze|squeeze", lower_squeeze},
    {"Transpose|transpose", lower_transpose},
    {"Swapaxes", lower_swap_axes},
    {"Moveaxis", lower_move_axis},
    {"Flip|reverse", lower_flip},
    {"Repeat|repeat", lower_repeat},
    {"Concatenate|concat", lower_concatenate},
    {"Stack|stack", lower_stack},
    {"Split|split", lower_split},
    {"Unstack|unstack", lower_unstack},
    {"TopK|top_k", lower_top_k},
    {"Pad|pad", lower_pad},
    {"Take|gather", lower_gather},
    {"OneHot|one_hot", lower_one_hot},
    {"Resize|image.resize", lower_resize},
    {"depth_to_space", lower_block_move, .op = "DepthToSpace"},
    {"space_to_depth", lower_block_move, .op = "SpaceToDepth"},
    {"GetItem|__operators__.getitem", lower_get_item},
    {0},
};
