// Layers that prepare images.

#include "convert/keras/layer.h"

static floe_term *resize_by(const char *method, floe_term *x, floe_term *size, bool antialiases,
                            bool centers_pixels) {
  floe_attrs centers = ATTRS({"half_pixel_centers", floe_attr_bool(centers_pixels)});
  if (floe_text_equal(method, "nearest")) {
    return OP_WITH("ResizeNearestNeighbor", centers, x, size);
  }
  if (floe_text_equal(method, "area")) {
    return OP("ResizeArea", x, size);
  }
  bool is_bilinear = floe_text_equal(method, "bilinear");
  bool is_bicubic = floe_text_equal(method, "bicubic");
  if ((is_bilinear || is_bicubic) && !antialiases) {
    return OP_WITH(is_bilinear ? "ResizeBilinear" : "ResizeBicubic", centers, x, size);
  }
  if (is_bilinear || is_bicubic) {
    method = is_bilinear ? "triangle" : "keyscubic";
  }
  floe_term *old_size = OP("Pack", floe_term_dim(x, 1), floe_term_dim(x, 2));
  floe_term *scale =
      OP("RealDiv", floe_term_cast(size, FLOE_FLOAT32), floe_term_cast(old_size, FLOE_FLOAT32));
  floe_attrs attrs =
      ATTRS({"kernel_type", floe_attr_string(floe_builder_printf(x->builder, "%s", method))},
            {"antialias", floe_attr_bool(antialiases)});
  return OP_WITH("ScaleAndTranslate", attrs, x, size, scale, OP("ZerosLike", scale));
}

floe_term *floe_keras_resize(keras_layer *self, floe_term *x, floe_term *size,
                             const char *default_method) {
  // Keras on its own resized as TensorFlow 1 did.
  return resize_by(floe_keras_text(self, "interpolation|method", default_method), x, size,
                   floe_keras_flag(self, "antialias", false), self->importer->is_tf_keras);
}

static floe_term *crop_middle(floe_term *x, int axis, floe_term *size) {
  floe_term *start = WITH_NUMBER("FloorDiv", OP("Sub", floe_term_dim(x, axis), size), 2);
  return floe_term_slice(x, axis, start, OP("AddV2", start, size));
}

// The size along `axis` that gives the image the proportions of `target`.
static floe_term *proportional_size(floe_term *x, int axis, floe_integers target) {
  int other = 3 - axis;
  floe_term *scaled = OP("Mul", floe_term_dim(x, other), floe_term_int(x, target.items[axis - 1]));
  return OP("FloorDiv", scaled, floe_term_int(x, target.items[other - 1]));
}

static floe_term *crop_to_proportions(floe_term *x, floe_integers target) {
  floe_term *y = x;
  for (int axis = 1; axis <= 2; axis++) {
    floe_term *size = OP("Minimum", proportional_size(x, axis, target), floe_term_dim(x, axis));
    y = crop_middle(y, axis, WITH_NUMBER("Maximum", size, 1));
  }
  return y;
}

static floe_term *pad_to_proportions(floe_term *x, floe_integers target, double filler) {
  floe_term *margins[2];
  for (int axis = 1; axis <= 2; axis++) {
    floe_term *missing = OP("Sub", proportional_size(x, axis, target), floe_term_dim(x, axis));
    margins[axis - 1] = WITH_NUMBER("FloorDiv", WITH_NUMBER("Maximum", missing, 0), 2);
  }
  floe_term *zero = floe_term_int(x, 0);
  floe_term *pairs =
      OP("Pack", zero, zero, margins[0], margins[0], margins[1], margins[1], zero, zero);
  return OP("PadV2", x, floe_term_reshape(pairs, INTEGERS(4, 2)), floe_term_number(x, filler));
}

static floe_integers target_size(keras_layer *self) {
  return INTEGERS(floe_keras_sizes(self, "height", 1, 1).items[0],
                  floe_keras_sizes(self, "width", 1, 1).items[0]);
}

// These layers take one image, or a batch. The function gets a batch with its channels last.
static floe_term *transform(keras_layer *self, floe_term *x,
                            floe_term *(*function)(keras_layer *self, floe_term *x)) {
  bool is_single = x->shape.rank == 3;
  floe_term *batch = floe_keras_channels_to_last(self, is_single ? floe_term_expand(x, 0) : x);
  floe_keras_expect_rank(batch, 4);
  floe_keras_setting(self, "bounding_box_format");
  floe_term *y =
      floe_keras_channels_from_last(self, floe_term_cast(function(self, batch), self->dtype));
  return is_single ? floe_term_squeeze(y, 0) : y;
}

static floe_term *resize(keras_layer *self, floe_term *x) {
  floe_integers target = target_size(self);
  double filler = floe_keras_number(self, "fill_value", 0);
  floe_keras_choice(self, "fill_mode", "constant");
  if (floe_keras_flag(self, "crop_to_aspect_ratio", false)) {
    x = crop_to_proportions(x, target);
  } else if (floe_keras_flag(self, "pad_to_aspect_ratio", false)) {
    x = pad_to_proportions(x, target, filler);
  }
  return floe_keras_resize(self, x, floe_term_ints(x, target), "bilinear");
}

static floe_term *crop_and_resize(keras_layer *self, floe_term *x) {
  floe_integers target = target_size(self);
  return resize_by("bilinear", crop_to_proportions(x, target), floe_term_ints(x, target), false,
                   true);
}

// An image that is too small is cropped to the right proportions and enlarged. If that is not known
// yet, both cases are resized, which leaves an image of the right size as it is.
static floe_term *crop_center(keras_layer *self, floe_term *x) {
  floe_integers target = target_size(self);
  floe_term *wanted = floe_term_ints(x, target);
  floe_term *has_room =
      OP("GreaterEqual", OP("Pack", floe_term_dim(x, 1), floe_term_dim(x, 2)), wanted);
  floe_term *fits = floe_term_reduce("All", has_room, INTEGERS(0), false);
  floe_term *y = x;
  for (int axis = 1; axis <= 2; axis++) {
    floe_term *size = OP("Minimum", proportional_size(x, axis, target), floe_term_dim(x, axis));
    y = crop_middle(y, axis, OP("SelectV2", fits, floe_term_int(x, target.items[axis - 1]), size));
  }
  bool is_done = y->shape.dims[1] == target.items[0] && y->shape.dims[2] == target.items[1];
  return is_done ? y : resize_by("bilinear", y, wanted, false, true);
}

static floe_term *lower_resizing(keras_layer *self, floe_term *x) {
  return transform(self, x, resize);
}

static floe_term *lower_center_crop(keras_layer *self, floe_term *x) {
  return transform(self, x, crop_center);
}

// Outside training, Keras 2 resizes, and Keras 3 does nothing.
static floe_term *lower_random_crop(keras_layer *self, floe_term *x) {
  return floe_keras_is_3(self) ? x : transform(self, x, crop_and_resize);
}

// Stretches each channel of each image over the whole range. One that is all alike stays as it is.
static floe_term *lower_auto_contrast(keras_layer *self, floe_term *x) {
  floe_term *range = floe_keras_value(self, floe_keras_setting(self, "value_range"), x->dtype);
  floe_term *bottom = floe_term_split(range, 0, 2);
  floe_term *top = floe_term_result(bottom, 1);
  floe_keras_setting(self, "data_format|bounding_box_format"); // Keras ignores them too.
  floe_term *low = floe_term_reduce("Min", x, INTEGERS(1, 2), true);
  floe_term *span = OP("Sub", floe_term_reduce("Max", x, INTEGERS(1, 2), true), low);
  floe_term *share = OP("RealDiv", OP("Sub", x, low), span);
  floe_term *y = OP("AddV2", OP("Mul", share, OP("Sub", top, bottom)), bottom);
  return OP("SelectV2", OP("IsNan", y), x, y);
}

const keras_kind floe_keras_image_kinds[] = {
    {"Resizing", lower_resizing},
    {"CenterCrop", lower_center_crop},
    {"RandomCrop", lower_random_crop, KERAS_IGNORES_SETTINGS | KERAS_DIFFERS_IN_TRAINING},
    {"AutoContrast", lower_auto_contrast},
    {0},
};
