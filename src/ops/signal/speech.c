// The features of speech models: spectrograms and mel-frequency cepstral coefficients.

#include <math.h>

#include "ops/signal/fourier.h"

// The samples that are windowed and transformed at a time.
#define CHUNK 32768
// The least energy whose logarithm is taken.
#define ENERGY_FLOOR 1e-12

typedef struct {
  int64_t window_size;
  int64_t stride;
  bool magnitude_squared;
  int64_t length; // Of the transform.
  floe_fft_cache cache;
} spectrogram_attrs;

static const floe_attr_field spectrogram_fields[] = {
    FLOE_FIELD(spectrogram_attrs, window_size),
    FLOE_FIELD(spectrogram_attrs, stride),
    FLOE_FIELD(spectrogram_attrs, magnitude_squared),
    {0}};

static floe_status prepare_spectrogram(floe_kernel *kernel) {
  spectrogram_attrs *attrs = kernel->attrs;
  FLOE_REQUIRE(attrs->window_size > 1 && attrs->window_size <= INT32_MAX,
               "'window_size' of %" PRId64 " is out of range", attrs->window_size);
  FLOE_REQUIRE(attrs->stride > 0, "'stride' must be positive, not %" PRId64, attrs->stride);
  for (attrs->length = 2; attrs->length < attrs->window_size;) {
    attrs->length *= 2;
  }
  return floe_fft_cache_prepare(kernel, &attrs->cache);
}

static floe_status spectrogram_shape(floe_call *call) {
  const spectrogram_attrs *attrs = call->attrs;
  FLOE_TRY(floe_call_require_rank(call, 0, 2));
  const int64_t *dims = floe_call_shape(call, 0)->dims;
  int64_t frames =
      dims[0] < attrs->window_size ? 0 : 1 + (dims[0] - attrs->window_size) / attrs->stride;
  call->shapes[0] =
      *FLOE_SHAPE(dims[1], dims[0] < 0 ? FLOE_UNKNOWN : frames, attrs->length / 2 + 1);
  return FLOE_OK;
}

// The samples of `count` rows of the result from `first` on, under the window.
static void cut_frames(const floe_call *call, const double *window, int64_t first, int64_t count,
                       double *restrict frames) {
  const spectrogram_attrs *attrs = call->attrs;
  int64_t channels = call->out[0]->shape.dims[0];
  int64_t per_channel = call->out[0]->shape.dims[1];
  for (int64_t row = first; row < first + count; row++) {
    const float *samples = (const float *)call->in[0]->data +
                           row % per_channel * attrs->stride * channels + row / per_channel;
    for (int64_t i = 0; i < attrs->window_size; i++) {
      *frames++ = samples[i * channels] * window[i];
    }
  }
}

static floe_status spectrogram(floe_call *call) {
  spectrogram_attrs *attrs = call->attrs;
  int64_t size = attrs->window_size;
  int64_t bins = attrs->length / 2 + 1;
  int64_t rows = call->out[0]->count / bins;
  int64_t chunk = FLOE_MIN(rows, 1 + CHUNK / size);
  double *window;
  FLOE_TRY(
      FLOE_RESERVE(floe_call_scratch(call), window, (size_t)(size + chunk * (size + 2 * bins))));
  double *frames = window + size;
  double *spectra = frames + chunk * size;
  for (int64_t i = 0; i < size; i++) {
    window[i] = 0.5 - 0.5 * cos(2 * M_PI * (double)i / (double)size);
  }
  floe_fft_pass pass = {.inner = 1,
                        .source_length = size,
                        .source_type = FLOE_FLOAT64,
                        .source = frames,
                        .target_type = FLOE_COMPLEX128,
                        .target = spectra};
  FLOE_TRY(floe_fft_cache_find(call, &attrs->cache, attrs->length, true, &pass.fft));
  floe_arena mark = *floe_call_scratch(call);
  for (int64_t first = 0; first < rows; first += chunk) {
    pass.outer = FLOE_MIN(chunk, rows - first);
    cut_frames(call, window, first, pass.outer, frames);
    FLOE_TRY(floe_fft_run(floe_call_machine(call), &pass));
    floe_arena_rewind(floe_call_scratch(call), &mark);
    float *result = (float *)call->out[0]->data + first * bins;
    for (int64_t i = 0; i < pass.outer * bins; i++) {
      result[i] =
          (float)(spectra[2 * i] * spectra[2 * i] + spectra[2 * i + 1] * spectra[2 * i + 1]);
    }
    for (int64_t i = 0; !attrs->magnitude_squared && i < pass.outer * bins; i++) {
      result[i] = sqrtf(result[i]);
    }
  }
  return FLOE_OK;
}

typedef struct {
  float upper_frequency_limit;
  float lower_frequency_limit;
  int64_t filterbank_channel_count;
  int64_t dct_coefficient_count;
} mfcc_attrs;

static const floe_attr_field mfcc_fields[] = {FLOE_FIELD(mfcc_attrs, upper_frequency_limit),
                                              FLOE_FIELD(mfcc_attrs, lower_frequency_limit),
                                              FLOE_FIELD(mfcc_attrs, filterbank_channel_count),
                                              FLOE_FIELD(mfcc_attrs, dct_coefficient_count),
                                              {0}};

static floe_status mfcc_shape(floe_call *call) {
  const mfcc_attrs *attrs = call->attrs;
  FLOE_REQUIRE(attrs->dct_coefficient_count > 0 &&
                   attrs->dct_coefficient_count <= attrs->filterbank_channel_count &&
                   attrs->filterbank_channel_count <= INT32_MAX,
               "%" PRId64 " filters cannot give %" PRId64 " coefficients",
               attrs->filterbank_channel_count, attrs->dct_coefficient_count);
  FLOE_REQUIRE(attrs->lower_frequency_limit >= 0 &&
                   attrs->upper_frequency_limit > attrs->lower_frequency_limit,
               "the frequency limits must rise from 0 or more");
  FLOE_TRY(floe_call_require_rank(call, 0, 3));
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  const int64_t *dims = floe_call_shape(call, 0)->dims;
  FLOE_REQUIRE(dims[2] < 0 || dims[2] > 1, "the spectrogram must have 2 bins or more");
  call->shapes[0] = *FLOE_SHAPE(dims[0], dims[1], attrs->dct_coefficient_count);
  return FLOE_OK;
}

// A bin lies between the peaks of two triangular filters, and is shared between them. Energies are
// counted with a filter more at either end, which is then ignored.
typedef struct {
  int64_t below;
  double share; // That of the filter below.
} bin_share;

typedef struct {
  int64_t filters;
  int64_t first; // Of the bins that count.
  int64_t last;
  bin_share *bins;
  double *energies;
  double *cosines; // Of one turn, in 4 * `filters` steps.
} filterbank;

static double to_mel(double hertz) {
  return 1127 * log1p(hertz / 700);
}

static floe_status make_filterbank(const floe_call *call, double bin_width, filterbank *bank) {
  const mfcc_attrs *attrs = call->attrs;
  int64_t filters = attrs->filterbank_channel_count;
  *bank = (filterbank){filters, (int64_t)(1.5 + attrs->lower_frequency_limit / bin_width),
                       (int64_t)(attrs->upper_frequency_limit / bin_width)};
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), bank->bins, (size_t)bank->last + 1));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), bank->energies, (size_t)filters + 2));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), bank->cosines, 4 * (size_t)filters));
  double lowest = to_mel(attrs->lower_frequency_limit);
  double spacing = (to_mel(attrs->upper_frequency_limit) - lowest) / (double)(filters + 1);
  for (int64_t i = bank->first; i <= bank->last; i++) {
    double place = (to_mel((double)i * bin_width) - lowest) / spacing;
    int64_t below = (int64_t)fmax(fmin(place, (double)filters), 0);
    bank->bins[i] = (bin_share){below, (double)(below + 1) - place};
  }
  for (int64_t i = 0; i < 4 * filters; i++) {
    bank->cosines[i] = sqrt(2 / (double)filters) * cos(M_PI_2 * (double)i / (double)filters);
  }
  return FLOE_OK;
}

static void find_coefficients(const filterbank *bank, const float *powers, float *coefficients,
                              int64_t count) {
  double *energies = bank->energies;
  memset(energies, 0, (size_t)(bank->filters + 2) * sizeof *energies);
  for (int64_t i = bank->first; i <= bank->last; i++) {
    double magnitude = sqrt((double)powers[i]);
    energies[bank->bins[i].below] += magnitude * bank->bins[i].share;
    energies[bank->bins[i].below + 1] += magnitude - magnitude * bank->bins[i].share;
  }
  for (int64_t i = 1; i <= bank->filters; i++) {
    energies[i] = log(FLOE_MAX(ENERGY_FLOOR, energies[i]));
  }
  for (int64_t k = 0; k < count; k++) {
    double sum = 0;
    for (int64_t i = 1, angle = k; i <= bank->filters; i++) {
      sum += bank->cosines[angle] * energies[i];
      angle += 2 * k;
      angle -= angle >= 4 * bank->filters ? 4 * bank->filters : 0;
    }
    coefficients[k] = (float)sum;
  }
}

static floe_status mfcc(floe_call *call) {
  const mfcc_attrs *attrs = call->attrs;
  int64_t bins = call->in[0]->shape.dims[2];
  int64_t count = attrs->dct_coefficient_count;
  int64_t sample_rate = floe_tensor_integer(call->in[1], 0);
  FLOE_REQUIRE(sample_rate > 0, "'sample_rate' must be positive, not %" PRId64, sample_rate);
  double bin_width = 0.5 * (double)sample_rate / (double)(bins - 1);
  // TensorFlow's answer if the filters reach past the spectrum.
  if (attrs->upper_frequency_limit / bin_width >= (double)bins) {
    memset(call->out[0]->data, 0, floe_tensor_size(call->out[0]));
    return FLOE_OK;
  }
  filterbank bank;
  FLOE_TRY(make_filterbank(call, bin_width, &bank));
  for (int64_t row = 0; row < call->in[0]->count / bins; row++) {
    find_coefficients(&bank, (const float *)call->in[0]->data + row * bins,
                      (float *)call->out[0]->data + row * count, count);
  }
  return FLOE_OK;
}

const floe_op floe_speech_ops[] = {
    {"AudioSpectrogram", spectrogram_shape, spectrogram, 0, spectrogram_fields,
     prepare_spectrogram},
    {"Mfcc", mfcc_shape, mfcc, 0, mfcc_fields},
    {0},
};
