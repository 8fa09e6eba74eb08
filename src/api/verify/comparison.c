#include "api/verify/comparison.h"

#include <math.h>
#include <stdio.h>

#include "api/feeds.h"
#include "api/verify/access.h"
#include "api/verify/difference.h"
#include "api/verify/reach.h"
#include "api/verify/trace.h"
#include "kernels/math/philox.h"
#include "session/specs.h"

// Runs with disturbed rounding, from which the noise of each value is taken.
#define NOISE_SAMPLES 6

// For an input that only the second model has, and that it can do without.
#define NO_SOURCE SIZE_MAX

// One set of inputs, and what became of it.
typedef struct {
  floe_comparison *comparison;
  floe_arena *arena;
  floe_tensor *const *inputs;
  uint64_t seed;
  floe_tensor **first;  // The outputs of the first model.
  floe_tensor **second; // Those of the other side, in the same order.
  double **noise;       // For each output, as floe_tensors_measure takes it.
} attempt;

floe_contender floe_contender_of(floe_model *model, const char *title) {
  return (floe_contender){model, title, floe_model_inputs(model), floe_model_outputs(model)};
}

static floe_status find_partner(const floe_tensor_spec *spec, floe_tensor_specs own,
                                floe_tensor_specs others, const char *side, size_t *index) {
  for (*index = 0; *index < others.count; ++*index) {
    if (floe_tensor_names_match(spec->key, others.items[*index].key)) {
      return FLOE_OK;
    }
  }
  for (*index = 0; *index < others.count; ++*index) {
    if (floe_tensor_names_match(spec->name, others.items[*index].name)) {
      return FLOE_OK;
    }
  }
  *index = 0;
  FLOE_REQUIRE(own.count == 1 && others.count == 1, "only one of the models has the %s '%s'", side,
               spec->key);
  return FLOE_OK;
}

static floe_status pair_input(floe_comparison *self, floe_arena *arena, size_t index) {
  const floe_tensor_spec *spec = &self->second.inputs.items[index];
  size_t *source = &self->input_sources[index];
  floe_status status = find_partner(spec, self->second.inputs, self->first.inputs, "input", source);
  if (status && spec->has_default) {
    *source = NO_SOURCE;
    return floe_status_forgive(status);
  }
  FLOE_TRY(status);
  self->inputs[*source].has_default &= spec->has_default;
  floe_shape shape = floe_spec_shape(&self->inputs[*source]);
  floe_shape other = floe_spec_shape(spec);
  FLOE_TRY_IN(floe_shape_merge(&shape, &other), "the models disagree on input '%s'", spec->key);
  return floe_spec_set_shape(arena, &self->inputs[*source], &shape);
}

static floe_status pair_models(floe_comparison *self, floe_arena *arena) {
  floe_tensor_specs outputs = self->first.outputs;
  FLOE_TRY(FLOE_NEW(arena, self->input_sources, self->second.inputs.count));
  FLOE_TRY(FLOE_NEW(arena, self->output_partners, outputs.count));
  for (size_t i = 0; i < self->second.inputs.count; i++) {
    FLOE_TRY(pair_input(self, arena, i));
  }
  for (size_t i = 0; i < outputs.count; i++) {
    FLOE_TRY(find_partner(&outputs.items[i], outputs, self->second.outputs, "output",
                          &self->output_partners[i]));
  }
  const floe_model *models[] = {self->first.model, self->second.model};
  for (size_t i = 0; !self->is_random && i < FLOE_COUNT(models); i++) {
    FLOE_TRY(floe_model_reaches(models[i], floe_node_is_random, &self->is_random));
  }
  return FLOE_OK;
}

floe_status floe_comparison_begin(floe_comparison *self, floe_arena *arena) {
  floe_tensor_specs inputs = self->first.inputs;
  FLOE_REQUIRE(self->tolerance >= 0, "the tolerance cannot be %g", self->tolerance);
  FLOE_TRY(FLOE_NEW(arena, self->inputs, inputs.count));
  FLOE_TRY(FLOE_NEW(arena, self->has_had_values, self->first.outputs.count));
  floe_copy(self->inputs, inputs.items, inputs.count * sizeof *inputs.items);
  for (size_t i = 0; i < self->first.outputs.count; i++) {
    self->differences[i] = (floe_difference){self->first.outputs.items[i].key};
  }
  return self->expected ? FLOE_OK : pair_models(self, arena);
}

static floe_status run_first(const attempt *self, floe_op_observer *observe, void *argument,
                             floe_tensor ***outputs) {
  const floe_contender *first = &self->comparison->first;
  floe_run_settings settings = {self->seed, observe, argument};
  FLOE_TRY_IN(floe_model_run_with(first->model, &settings, self->inputs, self->arena, outputs),
              "%s", first->title);
  return FLOE_OK;
}

// Gives the outputs in the order of the first model's.
static floe_status run_second(const attempt *self, floe_op_observer *observe, void *argument,
                              floe_tensor ***outputs) {
  const floe_comparison *comparison = self->comparison;
  const floe_contender *second = &comparison->second;
  size_t count = comparison->first.outputs.count;
  FLOE_TRY(FLOE_NEW(self->arena, *outputs, count));
  if (comparison->expected) {
    floe_copy(*outputs, comparison->expected, count * sizeof(floe_tensor *));
    return FLOE_OK;
  }
  floe_run_settings settings = {self->seed, observe, argument};
  floe_tensor **inputs;
  floe_tensor **own;
  FLOE_TRY(FLOE_NEW(self->arena, inputs, second->inputs.count));
  for (size_t i = 0; i < second->inputs.count; i++) {
    size_t source = comparison->input_sources[i];
    inputs[i] = source == NO_SOURCE ? NULL : self->inputs[source];
  }
  FLOE_TRY_IN(floe_model_run_with(second->model, &settings, inputs, self->arena, &own), "%s",
              second->title);
  for (size_t i = 0; i < count; i++) {
    (*outputs)[i] = own[comparison->output_partners[i]];
  }
  return FLOE_OK;
}

// The second model runs even if the first fails, so that their states stay in step.
static floe_status run_both(const attempt *self, floe_tensor ***first, floe_tensor ***second,
                            floe_status *refusal) {
  *refusal = run_first(self, NULL, NULL, first);
  floe_code code = *refusal ? floe_status_code(*refusal) : FLOE_INVALID;
  if (code == FLOE_CANCELLED || code == FLOE_NO_MEMORY) {
    floe_status failure = *refusal;
    *refusal = FLOE_OK;
    return failure;
  }
  floe_status status = run_second(self, NULL, NULL, second);
  return *refusal ? floe_status_forgive(status) : status;
}

static floe_difference measure(const attempt *self, size_t output) {
  const floe_comparison *comparison = self->comparison;
  const floe_tensor *first = self->first[output];
  const floe_tensor *second = self->second[output];
  if (comparison->expected) {
    return floe_tensors_measure(second, first, comparison->tolerance, self->noise[output]);
  }
  return floe_tensors_measure(first, second, comparison->tolerance, self->noise[output]);
}

static floe_status rerun(const attempt *self, floe_tensor ***outputs) {
  floe_tensor **unused;
  floe_status refusal;
  floe_status status = run_both(self, outputs, &unused, &refusal);
  if (refusal) {
    *outputs = NULL;
    floe_status_free(refusal);
  }
  return status;
}

// Gives NULL unless the first model repeats itself exactly: a change of state is no noise. It takes
// two more runs, since a model's first may round otherwise.
static floe_status find_steady_outputs(const attempt *self, floe_tensor ***steady) {
  floe_tensor **earlier;
  FLOE_TRY(rerun(self, &earlier));
  FLOE_TRY(rerun(self, steady));
  for (size_t i = 0; *steady && i < self->comparison->first.outputs.count; i++) {
    if (!earlier || !floe_tensor_equal(earlier[i], (*steady)[i])) {
      *steady = NULL;
    }
  }
  return FLOE_OK;
}

static floe_status add_noise(attempt *self, size_t output, const floe_tensor *steady,
                             const floe_tensor *disturbed) {
  if (!floe_tensors_are_alike(steady, disturbed) ||
      !floe_tensors_are_alike(steady, self->first[output])) {
    return FLOE_OK;
  }
  if (!self->noise[output]) {
    FLOE_TRY(FLOE_NEW(self->arena, self->noise[output], (size_t)steady->count));
  }
  double *noise = self->noise[output];
  for (int64_t i = 0; i < steady->count; i++) {
    noise[i] = fmax(noise[i], floe_element_distance(steady, disturbed, i));
  }
  return FLOE_OK;
}

// An output that is what is left of much larger terms has their rounding errors, which nothing in
// the output itself shows. So this measures how far rounding moves each value of the first model.
static floe_status estimate_noise(attempt *self) {
  floe_tensor **steady;
  floe_philox generator = {0};
  FLOE_TRY(find_steady_outputs(self, &steady));
  for (int sample = 0; steady && sample < NOISE_SAMPLES; sample++) {
    floe_tensor **disturbed;
    floe_status status = run_first(self, floe_disturb_rounding, &generator, &disturbed);
    if (status) {
      return floe_status_forgive(status);
    }
    for (size_t i = 0; i < self->comparison->first.outputs.count; i++) {
      FLOE_TRY(add_noise(self, i, steady[i], disturbed[i]));
    }
  }
  return FLOE_OK;
}

static floe_status name_partings(const attempt *self) {
  const floe_comparison *comparison = self->comparison;
  const floe_contender *second = &comparison->second;
  floe_trace trace = {self->arena, comparison->tolerance};
  floe_tensor **unused;
  floe_graph *graph;
  FLOE_TRY(floe_model_graph(second->model, self->arena, &graph));
  FLOE_TRY(floe_status_forgive(run_first(self, floe_trace_record, &trace, &unused)));
  FLOE_TRY(floe_status_forgive(run_second(self, floe_trace_check, &trace, &unused)));
  for (size_t i = 0; i < comparison->first.outputs.count; i++) {
    floe_difference *difference = &comparison->differences[i];
    if (!difference->mismatches) {
      continue;
    }
    const char *name = second->outputs.items[comparison->output_partners[i]].name;
    floe_node *output;
    const floe_node *parting;
    FLOE_TRY(floe_graph_node(graph, name, &output));
    FLOE_TRY(floe_trace_find_parting(&trace, output, &parting));
    snprintf(difference->node, sizeof difference->node, "%s", parting->name);
  }
  return FLOE_OK;
}

static void add_differences(const attempt *self) {
  floe_comparison *comparison = self->comparison;
  for (size_t i = 0; i < comparison->first.outputs.count; i++) {
    floe_difference *total = &comparison->differences[i];
    floe_difference found = measure(self, i);
    total->largest = fmax(total->largest, found.largest);
    total->finite += found.finite;
    if (!comparison->runs || found.mismatches) {
      total->mismatches = found.mismatches;
      total->count = found.count;
    }
    comparison->has_had_values[i] |= found.count > 0;
    comparison->differs |= found.mismatches > 0;
  }
  comparison->runs++;
}

floe_status floe_comparison_run(floe_comparison *self, floe_tensor *const *inputs,
                                floe_status *refusal) {
  FLOE_SCOPED_ARENA(arena);
  attempt current = {self, &arena, inputs, self->is_random ? (uint64_t)self->runs + 1 : 0};
  *refusal = FLOE_OK;
  FLOE_TRY(FLOE_NEW(&arena, current.noise, self->first.outputs.count));
  FLOE_TRY(run_both(&current, &current.first, &current.second, refusal));
  if (*refusal) {
    return FLOE_OK;
  }
  bool has_mismatches = false;
  for (size_t i = 0; i < self->first.outputs.count; i++) {
    has_mismatches |= measure(&current, i).mismatches > 0;
  }
  if (has_mismatches) {
    FLOE_TRY(estimate_noise(&current));
  }
  add_differences(&current);
  return self->differs && !self->expected ? name_partings(&current) : FLOE_OK;
}

floe_status floe_comparison_end(const floe_comparison *self) {
  const char *advice = self->has_made_up_inputs ? " on made-up inputs; feed real ones" : "";
  size_t count = self->first.outputs.count;
  size_t empty_count = 0;
  for (size_t i = 0; !self->differs && i < count; i++) {
    const floe_difference *difference = &self->differences[i];
    if (self->has_had_values[i]) {
      FLOE_REQUIRE(difference->finite,
                   "nothing was compared: output '%s' holds only NaN and infinities%s",
                   difference->key, advice);
      continue;
    }
    // On real inputs, an empty output beside others is a result: nothing was detected.
    empty_count++;
    FLOE_REQUIRE(!self->has_made_up_inputs && empty_count < count,
                 "nothing was compared: output '%s' is empty%s", difference->key, advice);
  }
  return FLOE_OK;
}
