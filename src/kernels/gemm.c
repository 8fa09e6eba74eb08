#include "kernels/gemm.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/conv.h"
#include "tensor/deferred.h"

struct floe_packed {
  floe_sink sink;
  size_t size;
  bool is_transposed;
  float data[];
};

void floe_packed_free(void *packed) {
  free(packed);
}

static floe_status append(floe_sink *sink, const void *data, size_t size) {
  floe_packed *packed = (floe_packed *)sink;
  floe_copy((char *)packed->data + packed->size, data, size);
  packed->size += size;
  return FLOE_OK;
}

floe_status floe_gemm_pack(const floe_machine *machine, const floe_gemm *gemm, const floe_tensor *b,
                           floe_packed **packed) {
  (void)machine;
  floe_packed *made = malloc(sizeof *made + floe_tensor_size(b));
  if (!made) {
    return floe_no_memory();
  }
  *made = (floe_packed){{append}, 0, gemm->transpose_b};
  floe_status status = floe_tensor_stream(b, &made->sink);
  if (status) {
    free(made);
    return status;
  }
  *packed = made;
  return FLOE_OK;
}

floe_status floe_conv_pack(const floe_machine *machine, const floe_conv *conv,
                           const floe_tensor *filter, floe_packed **packed) {
  (void)conv;
  return floe_gemm_pack(machine, &(floe_gemm){0}, filter, packed);
}

static float activate(const floe_epilogue *epilogue, float x) {
  switch (epilogue->activation) {
  case FLOE_ACTIVATION_NONE:
    return x;
  case FLOE_ACTIVATION_RELU:
    return x < 0 ? 0 : x;
  case FLOE_ACTIVATION_CLAMP:
    return x < epilogue->low ? epilogue->low : x > epilogue->high ? epilogue->high : x;
  case FLOE_ACTIVATION_LEAKY_RELU:
    return x > 0 ? x : x * epilogue->slope;
  case FLOE_ACTIVATION_SWISH:
    return x / (1 + expf(-x));
  case FLOE_ACTIVATION_HARD_SWISH:
    return x * fminf(fmaxf(x + 3, 0), 6) / 6;
  case FLOE_ACTIVATION_GELU:
    return x * (1 + erff(x * (float)M_SQRT1_2)) / 2;
  case FLOE_ACTIVATION_GELU_TANH:
    return x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x))) / 2;
  case FLOE_ACTIVATION_TANH:
    return tanhf(x);
  default:
    return 1 / (1 + expf(-x));
  }
}

static void finish(const floe_epilogue *epilogue, const float *sums, int64_t count, float *output,
                   int64_t offset) {
  for (int64_t i = 0; i < count; i++) {
    float x = sums[i] * (epilogue->scale ? epilogue->scale[i] : 1);
    x += epilogue->bias ? epilogue->bias[i] : 0;
    x += epilogue->residual ? epilogue->residual[offset + i] : 0;
    output[offset + i] = activate(epilogue, x);
  }
}

typedef float loose_float __attribute__((aligned(1)));

floe_status floe_gemm_run_batch(const floe_machine *machine, const floe_gemm *gemm,
                                const floe_gemm_offsets *offsets, int64_t count) {
  float *sums;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, sums, gemm->columns));
  bool transposed = gemm->packed ? gemm->packed->is_transposed : gemm->transpose_b;
  int64_t stride = !gemm->packed ? gemm->b_stride : transposed ? gemm->depth : gemm->columns;
  for (const floe_gemm_offsets *at = offsets; at < offsets + count; at++) {
    const loose_float *b = gemm->packed ? gemm->packed->data : (const loose_float *)gemm->b + at->b;
    for (int64_t i = 0; i < gemm->rows; i++) {
      memset(sums, 0, gemm->columns * sizeof *sums);
      for (int64_t k = 0; k < gemm->depth; k++) {
        float a =
            gemm->a[at->a + (gemm->transpose_a ? k * gemm->a_stride + i : i * gemm->a_stride + k)];
        for (int64_t j = 0; j < gemm->columns; j++) {
          sums[j] += a * b[transposed ? j * stride + k : k * stride + j];
        }
      }
      finish(&gemm->epilogue, sums, gemm->columns, gemm->c, at->c + i * gemm->c_stride);
    }
  }
  return FLOE_OK;
}

floe_status floe_gemm_run(const floe_machine *machine, const floe_gemm *gemm) {
  return floe_gemm_run_batch(machine, gemm, &(floe_gemm_offsets){0}, 1);
}

floe_status floe_conv_run(const floe_machine *machine, const floe_conv *conv) {
  const floe_conv_axis *h = &conv->height;
  const floe_conv_axis *w = &conv->width;
  const loose_float *filter = conv->packed ? conv->packed->data : conv->filter;
  int64_t channels = conv->output_channels;
  int64_t inputs = conv->input_channels / conv->groups;
  int64_t outputs = channels / conv->groups;
  float *sums;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, sums, channels));
  for (int64_t pixel = 0; pixel < conv->batch * h->output * w->output; pixel++) {
    memset(sums, 0, channels * sizeof *sums);
    for (int64_t tap = 0; tap < h->filter * w->filter; tap++) {
      int64_t image = pixel / w->output / h->output;
      int64_t y =
          pixel / w->output % h->output * h->stride - h->padding + tap / w->filter * h->dilation;
      int64_t x = pixel % w->output * w->stride - w->padding + tap % w->filter * w->dilation;
      if (y < 0 || y >= h->input || x < 0 || x >= w->input) {
        continue;
      }
      const float *input =
          conv->input + ((image * h->input + y) * w->input + x) * conv->input_channels;
      for (int64_t group = 0; group < conv->groups; group++) {
        for (int64_t k = 0; k < inputs; k++) {
          float a = input[group * inputs + k];
          for (int64_t j = group * outputs; j < (group + 1) * outputs; j++) {
            sums[j] += a * filter[(tap * inputs + k) * channels + j];
          }
        }
      }
    }
    finish(&conv->epilogue, sums, channels, conv->output, pixel * channels);
  }
  return FLOE_OK;
}
