// Convolutions of 1 to 3 spatial axes, which the kind's variant counts. They run with their
// channels last, and only in forms that TensorFlow has on a CPU.

#include "convert/keras/layer.h"

static int spatial_rank(const floe_term *x) {
  return x->shape.rank - 2;
}

static bool are_all_ones(floe_integers sizes) {
  bool are_ones = true;
  for (int i = 0; i < sizes.count; i++) {
    are_ones &= sizes.items[i] == 1;
  }
  return are_ones;
}

keras_window floe_keras_window(keras_layer *self, int rank) {
  return (keras_window){floe_keras_sizes(self, "strides", rank, 1),
                        floe_keras_sizes(self, "dilation_rate", rank, 1),
                        floe_keras_choice(self, "padding", "valid|same|causal")};
}

floe_term *floe_keras_kernel(keras_layer *self, const char *name) {
  floe_term *kernel = floe_keras_weight(self, name);
  floe_keras_expect_rank(kernel, self->kind->variant + 2);
  // Theano convolves where the other back ends correlate.
  return self->importer->is_theano
             ? floe_term_reverse(kernel, floe_integers_range(0, self->kind->variant))
             : kernel;
}

// How far apart the first and the last tap of the kernel lie along an axis.
static int64_t reach(floe_term *kernel, const keras_window *window, int axis) {
  return (floe_term_known_dim(kernel, axis) - 1) * window->dilations.items[axis];
}

// The value of "strides" or "dilations". One axis is treated as the second of two.
static floe_attr_value window_attr(floe_builder *builder, floe_integers sizes, int64_t first) {
  floe_integers all = INTEGERS(1);
  if (sizes.count == 1) {
    all.items[all.count++] = first;
  }
  for (int i = 0; i < sizes.count; i++) {
    all.items[all.count++] = sizes.items[i];
  }
  all.items[all.count++] = 1;
  return floe_builder_ints(builder, all);
}

static floe_attr_value padding_attr(const keras_window *window) {
  return floe_attr_string(window->padding == KERAS_SAME ? "SAME" : "VALID");
}

// `op` takes 2 or 3 axes.
static floe_term *slide(const char *op, floe_term *x, floe_term *kernel, keras_window window) {
  bool is_line = window.strides.count == 1;
  // A depthwise convolution must have equal strides.
  int64_t first_stride = floe_text_equal(op, "Conv2D") ? 1 : window.strides.items[0];
  floe_attrs attrs = ATTRS({"strides", window_attr(x->builder, window.strides, first_stride)},
                           {"dilations", window_attr(x->builder, window.dilations, 1)},
                           {"padding", padding_attr(&window)});
  if (!is_line) {
    return OP_WITH(op, attrs, x, kernel);
  }
  return floe_term_squeeze(OP_WITH(op, attrs, floe_term_expand(x, 1), floe_term_expand(kernel, 0)),
                           1);
}

// A dilated convolution as a plain one over the interleaved parts of the input.
static floe_term *slide_in_parts(const char *op, floe_term *x, floe_term *kernel,
                                 keras_window window) {
  floe_builder *builder = x->builder;
  floe_term *block = floe_term_ints(x, window.dilations);
  floe_term *zero = floe_term_int(x, 0);
  floe_terms paddings = {0};
  floe_terms crops = {0};
  for (int axis = 0; axis < window.strides.count; axis++) {
    int64_t total = window.padding == KERAS_SAME ? reach(kernel, &window, axis) : 0;
    floe_term *padded = OP("AddV2", floe_term_dim(x, axis + 1), floe_term_int(x, total));
    floe_term *extra =
        OP("FloorMod", OP("Neg", padded), floe_term_int(x, window.dilations.items[axis]));
    floe_term *before = floe_term_int(x, total / 2);
    floe_term *after = OP("AddV2", extra, floe_term_int(x, total - total / 2));
    FLOE_BUILDER_PUSH(builder, &paddings, before);
    FLOE_BUILDER_PUSH(builder, &paddings, after);
    FLOE_BUILDER_PUSH(builder, &crops, zero);
    FLOE_BUILDER_PUSH(builder, &crops, extra);
    window.dilations.items[axis] = 1;
  }
  window.padding = KERAS_VALID;
  floe_integers pairs = INTEGERS(window.strides.count, 2);
  floe_term *parts =
      OP("SpaceToBatchND", x, block, floe_term_reshape(floe_term_pack(builder, paddings), pairs));
  return OP("BatchToSpaceND", slide(op, parts, kernel, window), block,
            floe_term_reshape(floe_term_pack(builder, crops), pairs));
}

static floe_term *convolve_with(const char *op, floe_term *x, floe_term *kernel,
                                keras_window window) {
  if (!floe_keras_expect_rank(x, window.strides.count + 2)) {
    return x;
  }
  if (window.padding == KERAS_CAUSAL) {
    x = floe_term_pad(x, 1, INTEGERS(reach(kernel, &window, 0), 0));
  }
  if (are_all_ones(window.dilations) || floe_text_equal(op, "Conv2D")) {
    return slide(op, x, kernel, window);
  }
  if (!are_all_ones(window.strides)) {
    return floe_builder_fail(x->builder, FLOE_INVALID, "it has both strides and dilations");
  }
  return slide_in_parts(op, x, kernel, window);
}

floe_term *floe_keras_convolve(floe_term *x, floe_term *kernel, keras_window window) {
  return convolve_with(window.strides.count == 3 ? "Conv3D" : "Conv2D", x, kernel, window);
}

static void declare_bias(keras_layer *self) {
  if (floe_keras_flag(self, "use_bias", true)) {
    floe_keras_add_weight(self, "bias", KERAS_TRAINED);
  }
  floe_keras_setting(self, "rank|groups"); // As the class and the kernel's shape say.
}

static void declare_convolution(keras_layer *self) {
  floe_keras_add_weight(self, "kernel", KERAS_TRAINED);
  declare_bias(self);
}

// Conv2D takes groups, and Conv3D does not.
static floe_term *convolve_groups(floe_term *x, floe_term *kernel, keras_window window,
                                  int64_t groups) {
  floe_term *inputs = floe_term_split(x, -1, groups);
  floe_term *kernels = floe_term_split(kernel, -1, groups);
  floe_terms parts = {0};
  for (int i = 0; i < groups && !x->builder->status; i++) {
    floe_term *part =
        floe_keras_convolve(floe_term_result(inputs, i), floe_term_result(kernels, i), window);
    FLOE_BUILDER_PUSH(x->builder, &parts, part);
  }
  return parts.count ? floe_term_concat(-1, parts.items, parts.count) : x;
}

static floe_term *lower_convolution(keras_layer *self, floe_term *x) {
  keras_window window = floe_keras_window(self, self->kind->variant);
  floe_term *kernel = floe_keras_kernel(self, "kernel");
  int64_t groups = floe_keras_int(self, "groups", 1);
  x = floe_keras_channels_to_last(self, x);
  floe_term *y = groups > 1 && self->kind->variant == 3 ? convolve_groups(x, kernel, window, groups)
                                                        : floe_keras_convolve(x, kernel, window);
  return floe_keras_bias_and_activation(self, y);
}

static floe_term *convolve_depthwise(keras_layer *self, floe_term *x, const char *kernel) {
  return convolve_with("DepthwiseConv2dNative", floe_keras_channels_to_last(self, x),
                       floe_keras_weight(self, kernel),
                       floe_keras_window(self, self->kind->variant));
}

static floe_term *lower_depthwise(keras_layer *self, floe_term *x) {
  return floe_keras_bias_and_activation(self, convolve_depthwise(self, x, "kernel"));
}

static void declare_separable(keras_layer *self) {
  floe_keras_add_weight(self, "depthwise_kernel", KERAS_TRAINED);
  floe_keras_add_weight(self, "pointwise_kernel", KERAS_TRAINED);
  declare_bias(self);
}

static floe_term *lower_separable(keras_layer *self, floe_term *x) {
  floe_integers ones = {self->kind->variant, {1, 1}};
  floe_term *y =
      floe_keras_convolve(convolve_depthwise(self, x, "depthwise_kernel"),
                          floe_keras_weight(self, "pointwise_kernel"), (keras_window){ones, ones});
  return floe_keras_bias_and_activation(self, y);
}

// Without strides, a transposed convolution is a plain one with the kernel turned round.
static floe_term *transpose_dilated(floe_term *x, floe_term *kernel, keras_window window) {
  floe_integers padding = {0};
  if (!are_all_ones(window.strides)) {
    return floe_builder_fail(x->builder, FLOE_INVALID, "it has both strides and dilations");
  }
  for (int axis = 0; axis < window.strides.count; axis++) {
    int64_t total = reach(kernel, &window, axis);
    padding.items[padding.count++] = window.padding == KERAS_SAME ? total - total / 2 : total;
    padding.items[padding.count++] = window.padding == KERAS_SAME ? total / 2 : total;
  }
  window.padding = KERAS_VALID;
  kernel = floe_term_reverse(kernel, floe_integers_range(0, window.strides.count));
  return floe_keras_convolve(floe_term_pad(x, 1, padding), floe_term_move_axis(kernel, -1, -2),
                             window);
}

// What the result has along an axis beyond (size - 1) * stride. `extra` is -1 if it is not given.
static int64_t overhang(int64_t taps, int64_t stride, bool is_same, int64_t extra) {
  if (extra < 0) {
    return is_same ? stride : FLOE_MAX(taps, stride);
  }
  return (is_same ? taps % 2 : taps) + extra;
}

static floe_term *transpose_strided(floe_term *x, floe_term *kernel, keras_window window,
                                    floe_integers extra) {
  floe_builder *builder = x->builder;
  int rank = spatial_rank(x);
  floe_terms dims = {0};
  floe_term_append_dims(&dims, x, 0, 1);
  if (rank == 1) {
    floe_term *one = floe_term_int(x, 1);
    FLOE_BUILDER_PUSH(builder, &dims, one);
  }
  for (int axis = 0; axis < rank; axis++) {
    int64_t stride = window.strides.items[axis];
    int64_t beyond =
        overhang(floe_term_known_dim(kernel, axis), stride, window.padding == KERAS_SAME,
                 extra.items[extra.count > 1 ? axis : 0]);
    floe_term *scaled = OP("Mul", floe_term_dim(x, axis + 1), floe_term_int(x, stride));
    floe_term *size = OP("AddV2", scaled, floe_term_int(x, beyond - stride));
    FLOE_BUILDER_PUSH(builder, &dims, size);
  }
  floe_term_append_dims(&dims, kernel, rank, rank + 1);
  floe_attrs attrs = ATTRS({"strides", window_attr(builder, window.strides, 1)},
                           {"padding", padding_attr(&window)});
  const char *op = rank == 3 ? "Conv3DBackpropInputV2" : "Conv2DBackpropInput";
  if (rank > 1) {
    return OP_WITH(op, attrs, floe_term_pack(builder, dims), kernel, x);
  }
  floe_term *y = OP_WITH(op, attrs, floe_term_pack(builder, dims), floe_term_expand(kernel, 0),
                         floe_term_expand(x, 1));
  return floe_term_squeeze(y, 1);
}

static floe_term *lower_transposed(keras_layer *self, floe_term *x) {
  keras_window window = floe_keras_window(self, self->kind->variant);
  floe_integers extra = floe_keras_integers(self, "output_padding", INTEGERS(-1));
  floe_term *kernel = floe_keras_kernel(self, "kernel");
  x = floe_keras_channels_to_last(self, x);
  if (!floe_keras_expect_rank(x, self->kind->variant + 2)) {
    return x;
  }
  floe_term *y = are_all_ones(window.dilations) ? transpose_strided(x, kernel, window, extra)
                                                : transpose_dilated(x, kernel, window);
  return floe_keras_bias_and_activation(self, y);
}

// The patch that each output reads, as [batch, outputs, taps * channels]. Its elements are in the
// order of the layer's input. `shape` gets the spatial sizes of the result.
static floe_term *patches_of(keras_layer *self, floe_term *x, floe_integers *shape) {
  int rank = self->kind->variant;
  keras_window window = floe_keras_window(self, rank);
  floe_integers taps = floe_keras_sizes(self, "kernel_size", rank, 1);
  floe_attrs attrs = ATTRS({"ksizes", window_attr(x->builder, taps, 1)},
                           {"strides", window_attr(x->builder, window.strides, 1)},
                           {"rates", window_attr(x->builder, window.dilations, 1)},
                           {"padding", padding_attr(&window)});
  floe_term *patches =
      OP_WITH("ExtractImagePatches", attrs, rank == 1 ? floe_term_expand(x, 1) : x);
  int64_t height = floe_term_known_dim(patches, 1);
  int64_t width = floe_term_known_dim(patches, 2);
  int64_t length = floe_term_known_dim(patches, 3);
  int64_t channels = floe_term_known_dim(x, -1);
  *shape = rank == 1 ? INTEGERS(-1, width) : INTEGERS(-1, height, width);
  if (floe_keras_is_channels_first(self)) {
    patches = floe_term_reshape(patches, INTEGERS(-1, length / channels, channels));
    patches = floe_term_move_axis(patches, 2, 1);
  }
  return floe_term_reshape(patches, INTEGERS(-1, height * width, length));
}

static floe_term *lower_locally_connected(keras_layer *self, floe_term *x) {
  if (floe_keras_int(self, "implementation", 1) != 1) {
    return KERAS_UNSUPPORTED(self, "floe reads only the weights of its implementation 1");
  }
  floe_integers shape;
  floe_term *patches = patches_of(self, floe_keras_channels_to_last(self, x), &shape);
  floe_term *kernel = floe_keras_weight(self, "kernel");
  shape.items[shape.count++] = floe_term_known_dim(kernel, -1);
  floe_term *y = floe_term_reshape(floe_term_einsum("bpk,pkf->bpf", patches, kernel), shape);
  y = floe_keras_channels_from_last(self, y);
  floe_term *bias = floe_keras_weight(self, "bias");
  if (bias) {
    // Keras reshapes the bias for channels that come first, and does not transpose it.
    floe_terms dims = {0};
    floe_term_append_dims(&dims, y, 1, y->shape.rank);
    y = OP("AddV2", y, OP("Reshape", bias, floe_term_pack(self->builder, dims)));
  }
  return floe_keras_activate(self, "activation", "linear", y);
}

const keras_kind floe_keras_convolution_kinds[] = {
    {"Conv1D", lower_convolution, 0, declare_convolution, .variant = 1},
    {"Conv2D", lower_convolution, 0, declare_convolution, .variant = 2},
    {"Conv3D", lower_convolution, 0, declare_convolution, .variant = 3},
    {"Conv1DTranspose", lower_transposed, 0, declare_convolution, .variant = 1},
    {"Conv2DTranspose", lower_transposed, 0, declare_convolution, .variant = 2},
    {"Conv3DTranspose", lower_transposed, 0, declare_convolution, .variant = 3},
    {"DepthwiseConv1D", lower_depthwise, 0, declare_convolution, .variant = 1},
    {"DepthwiseConv2D", lower_depthwise, 0, declare_convolution, .variant = 2},
    {"SeparableConv1D", lower_separable, 0, declare_separable, .variant = 1},
    {"SeparableConv2D", lower_separable, 0, declare_separable, .variant = 2},
    {"LocallyConnected1D", lower_locally_connected, 0, declare_convolution, .variant = 1},
    {"LocallyConnected2D", lower_locally_connected, 0, declare_convolution, .variant = 2},
    {0},
};
