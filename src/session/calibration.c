#include "session/calibration.h"

#include <math.h>

#include "analysis/effects.h"
#include "formats/npy.h"
#include "ops/kernel.h"
#include "rewrite/calibration_notes.h"
#include "rewrite/state.h"
#include "session/boundary.h"
#include "session/executable.h"
#include "session/specs.h"

// An input has outliers if one of its 255 steps is more than this share of its mean magnitude.
#define COARSEST_STEP 0.5

static floe_status read_arrays(floe_arena *arena, const char *path, floe_samples *samples) {
  FLOE_TRY(floe_npz_list(path, arena, &samples->keys));
  FLOE_TRY(FLOE_NEW(arena, samples->arrays, samples->keys.count));
  for (size_t i = 0; i < samples->keys.count; i++) {
    FLOE_TRY(floe_npz_read(path, samples->keys.items[i], &samples->arrays[i]));
    FLOE_TRY(floe_arena_own(arena, samples->arrays[i], floe_tensor_disown));
  }
  return FLOE_OK;
}

floe_status floe_samples_read(floe_arena *arena, const char *path, const floe_samples **samples) {
  floe_samples *made;
  FLOE_TRY(FLOE_NEW(arena, made, 1));
  FLOE_TRY_IN(read_arrays(arena, path, made), "the samples for calibration");
  *samples = made;
  return FLOE_OK;
}

// Sums over all calls of one layer.
typedef struct {
  floe_node *node;
  double calls;
  double lows; // Of each call's least and largest input, with 0 between them.
  double highs;
  double magnitudes;
  double steps; // For each element, the step of the 8-bit grid that it would be rounded to.
} statistics;

typedef struct {
  floe_interceptor interceptor;
  floe_compilation *compilation;
  floe_arena *arena;
  floe_map by_node;
  FLOE_VECTOR(statistics *) layers;
} calibrator;

static bool is_layer(const floe_node *node) {
  bool is_linear = floe_node_is(node, "Conv2D") || floe_node_is(node, "MatMul") ||
                   floe_node_is_of_family(node, "BatchMatMul") || floe_node_is(node, "Einsum");
  return is_linear && node->input_count == 2 && floe_value_constant(floe_node_input(node, 1));
}

// A product gives each row a grid of its own, and a convolution has one for all. Values that are
// not finite are left out.
static void add_call(statistics *layer, const floe_tensor *input) {
  bool has_one_grid = floe_node_is(layer->node, "Conv2D");
  int64_t length = has_one_grid ? input->count : input->shape.dims[input->shape.rank - 1];
  float call_low = 0;
  float call_high = 0;
  for (int64_t start = 0; start < input->count; start += length) {
    const float *row = (const float *)input->data + start;
    float low = 0;
    float high = 0;
    double magnitudes = 0;
    for (int64_t i = 0; i < length; i++) {
      float value = isfinite(row[i]) ? row[i] : 0;
      low = FLOE_MIN(low, value);
      high = FLOE_MAX(high, value);
      magnitudes += fabsf(value);
    }
    layer->magnitudes += magnitudes;
    layer->steps += ((double)high - low) / UINT8_MAX * (double)length;
    call_low = FLOE_MIN(call_low, low);
    call_high = FLOE_MAX(call_high, high);
  }
  // Nothing but zeros, such as a blank image, says nothing of the range.
  layer->calls += call_low < call_high;
  layer->lows += call_low;
  layer->highs += call_high;
}

static floe_status observe(calibrator *self, const floe_node *node, floe_tensor *input) {
  statistics *layer =
      floe_map_find(&self->by_node, (floe_bytes){(const char *)&node, sizeof(void *)});
  if (!layer) {
    FLOE_TRY(FLOE_NEW(self->arena, layer, 1));
    layer->node = (floe_node *)node;
    floe_bytes key = {(const char *)&layer->node, sizeof(void *)};
    FLOE_TRY(floe_map_put(self->arena, &self->by_node, key, layer));
    FLOE_TRY(FLOE_PUSH(self->arena, &self->layers, layer));
  }
  FLOE_TRY(floe_tensor_load(input));
  add_call(layer, input);
  return FLOE_OK;
}

static floe_status run_observed(floe_interceptor *interceptor, const floe_kernel *kernel,
                                floe_context *context, floe_tensor **in, uint64_t dying,
                                floe_tensor **out) {
  if (is_layer(kernel->node) && in[0]->dtype == FLOE_FLOAT32 && in[0]->shape.rank > 0) {
    FLOE_TRY(observe((calibrator *)interceptor, kernel->node, in[0]));
  }
  return floe_kernel_run(kernel, context, in, dying, out);
}

// The range is the mean of each call's extremes. Clipping the rarest values gives all others a
// finer grid.
static floe_status leave_notes(const statistics *layer) {
  if (layer->calls == 0) {
    return FLOE_OK;
  }
  floe_attr_value *range;
  FLOE_TRY(FLOE_NEW(&layer->node->graph->module->arena, range, 2));
  range[0] = floe_attr_float((float)(layer->lows / layer->calls));
  range[1] = floe_attr_float((float)(layer->highs / layer->calls));
  FLOE_TRY(floe_node_set_attr(layer->node, FLOE_INPUT_RANGE, floe_attr_list(range, 2)));
  bool has_outliers = layer->steps > COARSEST_STEP * layer->magnitudes;
  return floe_node_set_attr(layer->node, FLOE_HAS_OUTLIERS, floe_attr_bool(has_outliers));
}

static floe_tensor *find_array(const floe_samples *samples, const char *key) {
  for (size_t i = 0; i < samples->keys.count; i++) {
    if (floe_tensor_names_match(samples->keys.items[i], key)) {
      return samples->arrays[i];
    }
  }
  return NULL;
}

// An array with one more axis than its input holds a whole input in each row. Any other but a
// scalar is cut into batches of the input's size, or of 1 if that is open.
static floe_shape sample_shape(const floe_tensor_spec *input, const floe_tensor *array,
                               int64_t *count) {
  floe_shape declared = floe_spec_shape(input);
  floe_shape shape = array->shape;
  if (shape.rank == 0) {
    *count = 1;
  } else if (declared.rank == shape.rank - 1) {
    *count = shape.dims[0];
    floe_shape_remove(&shape, 0);
  } else {
    shape.dims[0] = declared.rank > 0 && declared.dims[0] > 0 ? declared.dims[0] : 1;
    *count = array->shape.dims[0] / shape.dims[0];
  }
  return shape;
}

// An input that has no array takes its default. An array of one sample serves for all.
static floe_status take_sample(const floe_samples *samples, const floe_tensor_spec *input,
                               floe_tensor *fallback, int64_t index, floe_tensor **feed) {
  floe_tensor *array = find_array(samples, input->key);
  if (!array) {
    return floe_input_admit(input, fallback, feed);
  }
  int64_t count;
  floe_shape shape = sample_shape(input, array, &count);
  int64_t start = count > 1 ? index * floe_shape_count(&shape) : 0;
  FLOE_SCOPED_TENSOR(sample);
  FLOE_TRY(floe_tensor_view(array, start, &shape, &sample));
  return floe_input_admit(input, sample, feed);
}

static floe_status count_samples(const floe_samples *samples, floe_tensor_specs inputs,
                                 int64_t *count) {
  *count = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    const floe_tensor *array = find_array(samples, inputs.items[i].key);
    if (!array) {
      continue;
    }
    int64_t own;
    sample_shape(&inputs.items[i], array, &own);
    FLOE_REQUIRE(own > 0, "'%s' has fewer than the rows of one sample", inputs.items[i].key);
    FLOE_REQUIRE(*count <= 1 || own == 1 || own == *count,
                 "'%s' has %" PRId64 " samples, not %" PRId64, inputs.items[i].key, own, *count);
    *count = FLOE_MAX(*count, own);
  }
  return FLOE_OK;
}

static floe_status run_sample(const calibrator *self, const floe_signature_plan *planned,
                              floe_context *context, int64_t index) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor **feeds;
  floe_tensor **results;
  FLOE_TRY(FLOE_NEW(&arena, feeds, planned->inputs.count));
  FLOE_TRY(FLOE_NEW(&arena, results, planned->outputs.count));
  for (size_t i = 0; i < planned->inputs.count; i++) {
    FLOE_TRY(take_sample(self->compilation->samples, &planned->inputs.items[i],
                         planned->defaults[i], index, &feeds[i]));
    FLOE_TRY(floe_arena_own(&arena, feeds[i], floe_tensor_disown));
  }
  FLOE_TRY(floe_plan_run(planned->plan, context, feeds, results));
  for (size_t i = 0; i < planned->outputs.count; i++) {
    floe_tensor_release(results[i]);
  }
  return FLOE_OK;
}

static void destroy_plan(void *plan) {
  floe_plan_destroy(plan);
}

// Sets `*missing` to an input that the samples lack, and then runs nothing.
static floe_status run_signature(calibrator *self, const floe_signature *signature,
                                 const char **missing) {
  floe_compilation *compilation = self->compilation;
  FLOE_SCOPED_ARENA(arena);
  floe_signature_plan planned;
  FLOE_TRY(floe_plan_signature(compilation->module, signature, &planned));
  FLOE_TRY(floe_arena_own(&arena, planned.plan, destroy_plan));
  *missing = NULL;
  for (size_t i = 0; i < planned.inputs.count; i++) {
    if (!planned.defaults[i] && !find_array(compilation->samples, planned.inputs.items[i].key)) {
      *missing = planned.inputs.items[i].key;
      return FLOE_OK;
    }
  }
  int64_t count;
  FLOE_TRY(count_samples(compilation->samples, planned.inputs, &count));
  FLOE_SCOPED_CONTEXT(context, compilation->context->environment);
  context.interceptor = &self->interceptor;
  for (int64_t i = 0; i < count; i++) {
    FLOE_TRY_IN(run_sample(self, &planned, &context, i), "sample %" PRId64, i);
  }
  return FLOE_OK;
}

static floe_status find_writer(floe_compilation *compilation, const floe_node **writer) {
  floe_graphs graphs;
  floe_effects effects;
  FLOE_TRY(floe_compilation_graphs_and_callees(compilation, &graphs));
  FLOE_TRY(floe_effects_find(graphs, &compilation->scratch, &effects));
  *writer = NULL;
  for (size_t i = 0; !*writer && i < effects.classes.count; i++) {
    const floe_state_class *class = effects.classes.items[i];
    *writer = class->origins.count ? class->writer : NULL;
  }
  return FLOE_OK;
}

static floe_status calibrate(floe_compilation *compilation, bool must_fit) {
  const floe_node *writer;
  FLOE_TRY(find_writer(compilation, &writer));
  if (writer) {
    FLOE_REQUIRE(!must_fit, "node '%s' writes the model's state, which the samples would change",
                 writer->name);
    return FLOE_OK;
  }
  FLOE_TRY(floe_state_load(compilation));
  FLOE_SCOPED_ARENA(arena);
  calibrator self = {{run_observed}, compilation, &arena};
  const floe_serving *serving = &compilation->module->serving;
  const char *missing = NULL;
  bool has_run = false;
  for (size_t i = 0; i < serving->signatures.count; i++) {
    FLOE_TRY(run_signature(&self, &serving->signatures.items[i], &missing));
    has_run |= !missing;
  }
  FLOE_REQUIRE(has_run || !must_fit || !missing, "the samples have no array '%s'", missing);
  for (size_t i = 0; i < self.layers.count; i++) {
    FLOE_TRY(leave_notes(self.layers.items[i]));
  }
  return FLOE_OK;
}

floe_status floe_calibrate(floe_compilation *compilation, bool must_fit) {
  if (compilation->samples) {
    FLOE_TRY_IN(calibrate(compilation, must_fit), "calibrating");
  }
  return FLOE_OK;
}
