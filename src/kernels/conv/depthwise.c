#include "kernels/conv/depthwise.h"

// The fewest multiplications, or copied floats, that are worth handing to another thread.
#define GRAIN 32768

typedef struct {
  floe_isa isa;
  floe_conv conv;
  // For a channel multiplier: the input as given, and with each channel repeated.
  const float *input;
  float *repeated;
  int64_t multiplier;
} job;

static void repeat_channels(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const job *self = argument;
  int64_t multiplier = self->multiplier;
  for (int64_t i = begin; multiplier == 2 && i < end; i++) {
    self->repeated[2 * i] = self->repeated[2 * i + 1] = self->input[i];
  }
  for (int64_t i = begin; multiplier > 2 && i < end; i++) {
    for (int64_t copy = 0; copy < multiplier; copy++) {
      self->repeated[i * multiplier + copy] = self->input[i];
    }
  }
}

static void convolve_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const job *self = argument;
  FLOE_PICK_TUNED(self->isa, floe_depthwise_rows)(&self->conv, self->isa, begin, end);
}

floe_status floe_depthwise_run(const floe_machine *machine, const floe_conv *conv,
                               const void *filter) {
  job self = {machine->isa, *conv, conv->input, NULL, conv->output_channels / conv->input_channels};
  self.conv.filter = filter;
  if (self.multiplier > 1) {
    int64_t count = conv->batch * conv->height.input * conv->width.input * conv->input_channels;
    FLOE_TRY(
        FLOE_RESERVE(machine->scratch, self.repeated, floe_dim_multiply(count, self.multiplier)));
    floe_parallel(machine->threads, count, GRAIN / self.multiplier, repeat_channels, &self);
    self.conv.input = self.repeated;
    self.conv.input_channels = conv->output_channels;
  }
  int64_t row_cost = floe_dim_multiply(conv->width.output * conv->output_channels,
                                       conv->height.filter * conv->width.filter);
  floe_parallel(machine->threads, conv->batch * conv->height.output, GRAIN / row_cost,
                convolve_rows, &self);
  return FLOE_OK;
}
