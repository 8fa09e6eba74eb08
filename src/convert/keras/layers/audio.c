// Spectrograms.

#include <math.h>

#include "convert/keras/layer.h"

#define EPSILON 1e-7 // Keras's own.

enum {
  LOG,
  MAGNITUDE,
  POWER_DENSITY,
  REAL,
  IMAGINARY,
  ANGLE,
  BOTH_PARTS
};

static int mode_of(keras_layer *self) {
  return floe_keras_choice(self, "mode", "log|magnitude|psd|real|imag|angle|stft");
}

static void declare_stft(keras_layer *self) {
  if (mode_of(self) != IMAGINARY) {
    floe_keras_add_weight(self, "real_kernel", KERAS_TRAINED);
  }
  if (mode_of(self) != REAL) {
    floe_keras_add_weight(self, "imag_kernel", KERAS_TRAINED);
  }
  floe_keras_setting(self, "frame_length|fft_length|window|periodic|scaling"); // In the kernels.
}

// From the two parts of the transform, whose frequencies come last.
static floe_term *combine_parts(int mode, floe_term *real, floe_term *imaginary) {
  if (!real || !imaginary) {
    return real ? real : imaginary;
  }
  if (mode == ANGLE) {
    return OP("Atan2", imaginary, real);
  }
  if (mode == BOTH_PARTS) {
    return floe_term_concat(-1, TERMS(real, imaginary));
  }
  floe_term *power = OP("AddV2", OP("Square", real), OP("Square", imaginary));
  if (mode == POWER_DENSITY) {
    return OP("AddV2", power, floe_term_pad(floe_term_part(power, 2, 1, -1), 2, INTEGERS(1, 1)));
  }
  floe_term *magnitude = OP("Sqrt", WITH_NUMBER("Maximum", power, EPSILON));
  return mode == MAGNITUDE ? magnitude : OP("Log", magnitude);
}

// Each channel is convolved on its own.
static floe_term *lower_stft(keras_layer *self, floe_term *x) {
  bool is_first = floe_keras_is_channels_first(self);
  keras_window window = floe_keras_window(self, 1);
  int64_t half_frame = floe_keras_int(self, "frame_length", 0) / 2;
  window.strides = floe_keras_sizes(self, "frame_step", 1, half_frame);
  x = is_first ? x : floe_term_move_axis(x, 2, 1);
  floe_term *any = floe_term_int(x, -1);
  floe_term *rows = OP("Reshape", x, OP("Pack", any, floe_term_dim(x, 2), floe_term_int(x, 1)));
  floe_term *parts[] = {floe_keras_weight(self, "real_kernel"),
                        floe_keras_weight(self, "imag_kernel")};
  for (size_t i = 0; i < FLOE_COUNT(parts); i++) {
    parts[i] = parts[i] ? floe_keras_convolve(rows, parts[i], window) : NULL;
  }
  floe_term *y = combine_parts(mode_of(self), parts[0], parts[1]);
  floe_term *frames = floe_term_dim(y, 1);
  floe_term *width = OP("Mul", floe_term_dim(x, 1), floe_term_dim(y, 2));
  y = OP("Reshape", y, OP("Pack", any, floe_term_dim(x, 1), frames, floe_term_dim(y, 2)));
  if (floe_keras_flag(self, "expand_dims", false)) {
    return is_first ? y : floe_term_move_axis(y, 1, -1);
  }
  y = OP("Reshape", floe_term_move_axis(y, 1, 2), OP("Pack", any, frames, width));
  return is_first ? floe_term_move_axis(y, 2, 1) : y;
}

static floe_term *count_up_to(floe_term *beside, int64_t count) {
  return OP("Range", floe_term_int(beside, 0), floe_term_int(beside, count),
            floe_term_int(beside, 1));
}

// A periodic window in the middle of `size` samples.
static floe_term *window_of(keras_layer *self, floe_term *x, int64_t size) {
  int64_t length = floe_keras_sizes(self, "sequence_length", 1, size).items[0];
  double middle = floe_keras_choice(self, "window", "hann|hamming") ? 0.54 : 0.5;
  middle = floe_keras_setting(self, "window") ? middle : 1;
  // TensorFlow makes a window of odd length symmetric.
  double step = 2 * M_PI / (double)(length - length % 2);
  floe_term *wave =
      OP("Cos", WITH_NUMBER("Mul", floe_term_cast(count_up_to(x, length), x->dtype), step));
  floe_term *window = WITH_NUMBER("AddV2", WITH_NUMBER("Mul", wave, middle - 1), middle);
  int64_t before = (size - length) / 2;
  return floe_term_pad(window, 0, INTEGERS(before, size - length - before));
}

static double mel_of(double hertz) {
  return 1127 * log(1 + hertz / 700);
}

// Triangles that are evenly spaced on the mel scale, as [frequencies, bands].
static floe_term *mel_bands(keras_layer *self, floe_term *x, int64_t frequencies) {
  int64_t bands = floe_keras_sizes(self, "num_mel_bins", 1, 128).items[0];
  double nyquist = floe_keras_number(self, "sampling_rate", 16000) / 2;
  double low = mel_of(floe_keras_number(self, "min_freq", 20));
  double spacing =
      (mel_of(floe_keras_number(self, "max_freq", nyquist)) - low) / (double)(bands + 1);
  floe_term *bins = floe_term_cast(count_up_to(x, frequencies), x->dtype);
  floe_term *ratio = WITH_NUMBER("Mul", bins, nyquist / (double)(frequencies - 1) / 700);
  floe_term *mels = WITH_NUMBER("Mul", OP("Log1p", ratio), 1127);
  floe_term *places = WITH_NUMBER("RealDiv", WITH_NUMBER("Sub", mels, low + spacing), spacing);
  floe_term *centers = floe_term_cast(count_up_to(x, bands), x->dtype);
  floe_term *distance = OP("Abs", OP("Sub", floe_term_expand(places, 1), centers));
  return OP("Relu", OP("Sub", floe_term_number(x, 1), distance));
}

static floe_term *to_decibels(keras_layer *self, floe_term *power) {
  double least = floe_keras_number(self, "min_power", 1e-10);
  double reference = 10 * log10(fmax(fabs(floe_keras_number(self, "ref_power", 1)), least));
  floe_term *level =
      WITH_NUMBER("Mul", OP("Log", WITH_NUMBER("Maximum", power, least)), 10 / M_LN10);
  level = WITH_NUMBER("Sub", level, reference);
  floe_term *peak =
      floe_term_reduce("Max", level, floe_integers_range(0, level->shape.rank), false);
  return OP("Maximum", level, WITH_NUMBER("Sub", peak, floe_keras_number(self, "top_db", 80)));
}

static floe_term *lower_mel(keras_layer *self, floe_term *x) {
  int64_t size = floe_keras_sizes(self, "fft_length", 1, 2048).items[0];
  int64_t stride = floe_keras_sizes(self, "sequence_stride", 1, 512).items[0];
  if (!floe_keras_expect_rank(x, 2)) {
    return x;
  }
  x = floe_term_cast(x, FLOE_FLOAT32);
  floe_term *margins =
      floe_term_reshape(floe_term_ints(x, INTEGERS(0, 0, size / 2, size / 2)), INTEGERS(2, 2));
  floe_term *padded =
      OP_WITH("MirrorPad", ATTRS({"mode", floe_attr_string("REFLECT")}), x, margins);
  floe_term *end = OP("Sub", floe_term_dim(padded, 1), floe_term_int(x, size - 1));
  floe_term *starts = OP("Range", floe_term_int(x, 0), end, floe_term_int(x, stride));
  floe_term *places = OP("AddV2", floe_term_expand(starts, 1), count_up_to(x, size));
  floe_term *frames =
      OP("Mul", OP("GatherV2", padded, places, floe_term_int(x, 1)), window_of(self, x, size));
  floe_term *magnitude = OP("ComplexAbs", OP("RFFT", frames, floe_term_ints(x, INTEGERS(size))));
  floe_term *power = WITH_NUMBER("Pow", magnitude, floe_keras_number(self, "mag_exp", 2));
  floe_term *y = floe_term_product(power, mel_bands(self, x, size / 2 + 1));
  floe_term *decibels = to_decibels(self, y);
  y = floe_keras_flag(self, "power_to_db", true) ? decibels : y;
  return floe_term_cast(floe_term_move_axis(y, 2, 1), self->dtype);
}

const keras_kind floe_keras_audio_kinds[] = {
    {"STFTSpectrogram", lower_stft, 0, declare_stft},
    {"MelSpectrogram", lower_mel},
    {0},
};
