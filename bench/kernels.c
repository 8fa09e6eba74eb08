// Times the products and convolutions of well-known networks. A network's layers run in order, each
// on the result of the one before and with weights of its own, so caches are as in the real model.
//
//   bench_kernels NETWORK [THREADS [BATCH [packed|unpacked|bfloat16|int8]]]

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "kernels/conv/conv.h"

#define MAX_LAYERS 128
#define BUFFERS 3
#define SECONDS 0.4

typedef struct {
  floe_conv conv;
  floe_gemm gemm; // Stands instead, once for each head, if it has rows.
  int64_t heads;
  char name[48];
  double operations;
  double best;
} layer;

typedef struct {
  floe_machine machine;
  floe_arena arena;
  int64_t batch;
  bool packs;
  floe_format format; // Of the activations, but for those around a depthwise layer.
  uint64_t seed;
  double packing_time;
  // The shape of the latest result, and the buffer that holds it.
  int64_t height;
  int64_t width;
  int64_t channels;
  int current;
  int kept; // The buffer that holds the input of a residual block, or -1.
  float *buffers[BUFFERS];
  layer layers[MAX_LAYERS];
  int count;
} network;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void check(floe_status status) {
  if (status) {
    fprintf(stderr, "%s\n", floe_status_message(status));
    exit(1);
  }
}

static float *noise(network *net, int64_t count, float size) {
  float *values = floe_allocate(count * sizeof *values);
  check(values ? floe_arena_own(&net->arena, values, free) : floe_no_memory());
  for (int64_t i = 0; i < count; i++) {
    net->seed = net->seed * 6364136223846793005U + 1;
    values[i] = size * (float)(int32_t)(net->seed >> 32) * 0x1p-31F;
  }
  return values;
}

static void start(network *net, int64_t height, int64_t width, int64_t channels) {
  net->height = height;
  net->width = width;
  net->channels = channels;
}

static floe_conv_axis same_padding(int64_t input, int64_t filter, int64_t stride) {
  int64_t output = floe_divide_up(input, stride);
  int64_t padding = FLOE_MAX((output - 1) * stride + filter - input, 0) / 2;
  return (floe_conv_axis){input, output, filter, stride, 1, padding};
}

static layer *add_layer(network *net) {
  do {
    net->current = (net->current + 1) % (net->kept < 0 ? 2 : BUFFERS);
  } while (net->current == net->kept);
  return &net->layers[net->count++];
}

// With 0 channels, a depthwise one.
static floe_conv *convolve(network *net, int filter, int stride, int64_t channels,
                           floe_activation activation) {
  const float *input = net->buffers[net->current];
  layer *added = add_layer(net);
  floe_conv *conv = &added->conv;
  *conv = (floe_conv){net->batch,
                      same_padding(net->height, filter, stride),
                      same_padding(net->width, filter, stride),
                      net->channels,
                      channels ? channels : net->channels,
                      channels ? 1 : net->channels,
                      input,
                      .output = net->buffers[net->current]};
  int64_t depth = filter * filter * net->channels / conv->groups;
  int64_t count = depth * conv->output_channels;
  conv->filter = noise(net, count, 1.0F / (float)depth);
  conv->epilogue = (floe_epilogue){
      .bias = noise(net, conv->output_channels, 1), .activation = activation, .high = 6};
  if (channels) {
    conv->operands = conv->epilogue.output_format = net->format;
    conv->input_format = net->count > 1 ? added[-1].conv.epilogue.output_format : (floe_format){0};
  } else {
    added[-1].conv.epilogue.output_format = (floe_format){0};
  }
  snprintf(added->name, sizeof added->name, "%dx%d %s%dx%d/%d %d>%d", (int)net->height,
           (int)net->width, channels ? "" : "depthwise ", filter, filter, stride,
           (int)net->channels, (int)conv->output_channels);
  start(net, conv->height.output, conv->width.output, conv->output_channels);
  added->operations = 2.0 * (double)(net->batch * net->height * net->width * count);
  if (net->packs) {
    FLOE_SCOPED_TENSOR(weights);
    floe_packed *packed;
    check(floe_tensor_borrow(FLOE_FLOAT32, FLOE_SHAPE(count), conv->filter, NULL, &weights));
    net->packing_time -= now();
    check(floe_conv_pack(&net->machine, conv, weights, &packed));
    net->packing_time += now();
    check(floe_arena_own(&net->arena, packed, floe_packed_free));
    conv->packed = packed;
  }
  return conv;
}

// Adds the latest convolution's result to the kept one, in place.
static void close_block(network *net, floe_conv *last) {
  last->epilogue.residual = last->output = net->buffers[net->kept];
  last->epilogue.residual_format = net->format;
  net->current = net->kept;
  net->kept = -1;
}

static void resnet50(network *net) {
  static const int blocks[] = {3, 4, 6, 3};
  start(net, 224, 224, 3);
  convolve(net, 7, 2, 64, FLOE_ACTIVATION_RELU);
  start(net, 56, 56, 64);
  for (int stage = 0; stage < 4; stage++) {
    for (int block = 0; block < blocks[stage]; block++) {
      int stride = stage > 0 && block == 0 ? 2 : 1;
      int64_t side = net->height;
      int64_t channels = net->channels;
      int input = net->current;
      if (block == 0) {
        convolve(net, 1, stride, 256 << stage, FLOE_ACTIVATION_NONE);
      }
      net->kept = net->current;
      net->current = input;
      start(net, side, side, channels);
      convolve(net, 1, stride, 64 << stage, FLOE_ACTIVATION_RELU);
      convolve(net, 3, 1, 64 << stage, FLOE_ACTIVATION_RELU);
      close_block(net, convolve(net, 1, 1, 256 << stage, FLOE_ACTIVATION_RELU));
    }
  }
  start(net, 1, 1, 2048);
  convolve(net, 1, 1, 1000, FLOE_ACTIVATION_NONE);
}

static void inverted_residuals(network *net, const int filters[7], const int channels[7],
                               const int blocks[7], floe_activation activation) {
  static const int strides[] = {1, 2, 2, 2, 1, 2, 1};
  start(net, 224, 224, 3);
  convolve(net, 3, 2, 32, activation);
  for (int stage = 0; stage < 7; stage++) {
    for (int block = 0; block < blocks[stage]; block++) {
      net->kept = block ? net->current : -1;
      if (stage > 0) {
        convolve(net, 1, 1, 6 * net->channels, activation);
      }
      convolve(net, filters[stage], block ? 1 : strides[stage], 0, activation);
      floe_conv *last = convolve(net, 1, 1, channels[stage], FLOE_ACTIVATION_NONE);
      if (block) {
        close_block(net, last);
      }
    }
  }
  convolve(net, 1, 1, 1280, activation);
  start(net, 1, 1, 1280);
  convolve(net, 1, 1, 1000, FLOE_ACTIVATION_NONE);
}

static void mobilenet_v2(network *net) {
  inverted_residuals(net, (int[]){3, 3, 3, 3, 3, 3, 3}, (int[]){16, 24, 32, 64, 96, 160, 320},
                     (int[]){1, 2, 3, 4, 3, 3, 1}, FLOE_ACTIVATION_CLAMP);
}

// Without its squeeze-and-excite branches.
static void efficientnet_b0(network *net) {
  inverted_residuals(net, (int[]){3, 3, 5, 3, 5, 5, 3}, (int[]){16, 24, 40, 80, 112, 192, 320},
                     (int[]){1, 2, 2, 3, 3, 4, 1}, FLOE_ACTIVATION_SWISH);
}

static void vgg16(network *net) {
  start(net, 224, 224, 3);
  for (int stage = 0; stage < 5; stage++) {
    for (int i = 0; i < (stage < 2 ? 2 : 3); i++) {
      convolve(net, 3, 1, 64 << FLOE_MIN(stage, 3), FLOE_ACTIVATION_RELU);
    }
    start(net, net->height / 2, net->width / 2, net->channels);
  }
}

// `gemm` has its sizes and strides.
static void multiply(network *net, int64_t heads, floe_gemm gemm) {
  gemm.a = net->buffers[net->current];
  gemm.b = net->buffers[BUFFERS - 1];
  layer *added = add_layer(net);
  gemm.c = net->buffers[net->current];
  *added = (layer){.gemm = gemm, .heads = heads};
  added->operations = 2.0 * (double)(heads * gemm.rows * gemm.depth * gemm.columns);
  snprintf(added->name, sizeof added->name, "%d of %dx%dx%d", (int)heads, (int)gemm.rows,
           (int)gemm.depth, (int)gemm.columns);
}

static void bert_base(network *net) {
  start(net, 1, 128, 768);
  for (int block = 0; block < 12; block++) {
    for (int i = 0; i < 3; i++) {
      convolve(net, 1, 1, 768, FLOE_ACTIVATION_NONE);
    }
    multiply(net, 12,
             (floe_gemm){128, 128, 64, .a_stride = 768, .b_stride = 768, .transpose_b = true,
                         .c_stride = 1536});
    multiply(net, 12,
             (floe_gemm){128, 64, 128, .a_stride = 1536, .b_stride = 768, .c_stride = 768});
    convolve(net, 1, 1, 768, FLOE_ACTIVATION_NONE);
    convolve(net, 1, 1, 3072, FLOE_ACTIVATION_GELU);
    convolve(net, 1, 1, 768, FLOE_ACTIVATION_NONE);
  }
}

// The products of one step of decoding, which are bound by the memory's speed.
static void distilgpt2(network *net) {
  start(net, 1, 1, 768);
  for (int block = 0; block < 6; block++) {
    convolve(net, 1, 1, 2304, FLOE_ACTIVATION_NONE);
    start(net, 1, 1, 768);
    convolve(net, 1, 1, 768, FLOE_ACTIVATION_NONE);
    convolve(net, 1, 1, 3072, FLOE_ACTIVATION_GELU_TANH);
    convolve(net, 1, 1, 768, FLOE_ACTIVATION_NONE);
  }
  convolve(net, 1, 1, 50257, FLOE_ACTIVATION_NONE);
}

// The products of an LSTM, and a tiny one. Each runs a hundred times, since the clock is as slow.
static void small(network *net) {
  start(net, 1, 200, 128);
  convolve(net, 1, 1, 512, FLOE_ACTIVATION_NONE);
  start(net, 1, 1, 128);
  convolve(net, 1, 1, 512, FLOE_ACTIVATION_NONE);
  multiply(net, 1, (floe_gemm){2, 8, 8, .a_stride = 8, .b_stride = 8, .c_stride = 8});
}

static void run_layer(const network *net, const layer *step) {
  floe_arena mark = *net->machine.scratch;
  floe_gemm_offsets offsets[12];
  for (int64_t head = 0; head < step->heads; head++) {
    offsets[head] =
        (floe_gemm_offsets){head * step->gemm.depth, head * 64, head * step->gemm.columns};
  }
  check(step->heads
            ? floe_gemm_run_batch(&net->machine, FLOE_FLOAT32, &step->gemm, offsets, step->heads)
            : floe_conv_run(&net->machine, &step->conv));
  floe_arena_rewind(net->machine.scratch, &mark);
}

static void measure(network *net, int repeats) {
  double deadline = now() + SECONDS;
  for (int round = 0; round < 3 || now() < deadline; round++) {
    for (layer *step = net->layers; step < net->layers + net->count; step++) {
      double begin = now();
      for (int i = 0; i < repeats; i++) {
        run_layer(net, step);
      }
      double time = (now() - begin) / repeats;
      step->best = round ? FLOE_MIN(step->best, time) : time;
    }
  }
}

// Layers of the same sizes share a line.
static void report(const network *net) {
  double total = 0;
  double operations = 0;
  for (int i = 0; i < net->count; i++) {
    const layer *step = &net->layers[i];
    double time = 0;
    int same = 0;
    for (int j = 0; j < net->count && (j <= i ? !same : same); j++) {
      bool matches = floe_text_equal(net->layers[j].name, step->name);
      same += matches;
      time += matches ? net->layers[j].best : 0;
      same = j < i && matches ? -1 : same;
    }
    if (same > 0) {
      printf("%-36s %2d x %9.3f us %5.0f GFLOP/s\n", step->name, same, time / same * 1e6,
             step->operations * same / time * 1e-9);
    }
    total += step->best;
    operations += step->operations;
  }
  printf("total %.3f ms, %.0f GFLOP/s; packing %.1f ms\n", total * 1e3, operations / total * 1e-9,
         net->packing_time * 1e3);
}

int main(int count, char **arguments) {
  static const struct {
    const char *name;
    void (*build)(network *net);
  } networks[] = {
      {"resnet50", resnet50}, {"mobilenet_v2", mobilenet_v2}, {"efficientnet_b0", efficientnet_b0},
      {"vgg16", vgg16},       {"bert_base", bert_base},       {"distilgpt2", distilgpt2},
      {"small", small}};
  static network net = {.kept = -1};
  FLOE_SCOPED_ARENA(scratch);
  net.machine.scratch = &scratch;
  net.batch = count > 3 ? strtol(arguments[3], NULL, 10) : 1;
  net.packs = count <= 4 || !floe_text_equal(arguments[4], "unpacked");
  if (count > 4 && floe_text_equal(arguments[4], "bfloat16")) {
    net.format = (floe_format){FLOE_PRECISION_BFLOAT16};
  } else if (count > 4 && floe_text_equal(arguments[4], "int8")) {
    net.format = (floe_format){FLOE_PRECISION_INT8, 0.05F, 20};
  }
  for (size_t i = 0; count > 1 && net.batch > 0 && i < FLOE_COUNT(networks); i++) {
    if (floe_text_equal(arguments[1], networks[i].name)) {
      check(floe_isa_choose(&net.machine.isa));
      check(floe_threads_create(count > 2 ? (int)strtol(arguments[2], NULL, 10) : 0,
                                &net.machine.threads));
      for (int buffer = 0; buffer < BUFFERS; buffer++) {
        net.buffers[buffer] = noise(&net, net.batch * 224 * 224 * 64, 1);
      }
      networks[i].build(&net);
      measure(&net, networks[i].build == small ? 100 : 1);
      report(&net);
      floe_threads_destroy(net.machine.threads);
      floe_arena_free(&net.arena);
      return 0;
    }
  }
  fputs("usage: bench_kernels NETWORK [THREADS [BATCH [packed|unpacked|bfloat16|int8]]]\nnetworks:",
        stderr);
  for (size_t i = 0; i < FLOE_COUNT(networks); i++) {
    fprintf(stderr, " %s", networks[i].name);
  }
  fputs("\n", stderr);
  return 2;
}
