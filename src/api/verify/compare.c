// What floe/compare.h declares.

#include "analysis/effects.h"
#include "api/feeds.h"
#include "api/verify/access.h"
#include "api/verify/reach.h"
#include "api/verify/schedule.h"
#include "formats/npy.h"
#include "session/boundary.h"

floe_status floe_model_compare(floe_model *first, floe_model *second, floe_tensor *const *inputs,
                               double tolerance, floe_difference *differences) {
  FLOE_REQUIRE(floe_model_outputs(first).count, "nothing was compared: there are no outputs");
  floe_comparison comparison = {.first = floe_contender_of(first, "the first model"),
                                .second = floe_contender_of(second, "the second model"),
                                .tolerance = tolerance,
                                .differences = differences};
  return floe_comparison_carry_out(&comparison, inputs);
}

static bool varies_between_runs(const floe_node *node) {
  return floe_node_is_random(node) || floe_node_is_variable(node) ||
         floe_node_is_of_family(node, "Mutable");
}

// NumPy lacks some types and widens others, so a value of the output's kind is converted. Any other
// stays as it is, and differs.
static floe_status admit_expected(const floe_tensor_spec *output, floe_tensor *expected,
                                  floe_tensor **admitted) {
  FLOE_REQUIRE(expected, "nothing is expected for output '%s'", output->key);
  floe_tensor_spec any_shape = {output->key, output->name, output->dtype, FLOE_UNKNOWN};
  floe_status status = floe_input_admit(&any_shape, expected, admitted);
  if (status) {
    *admitted = floe_tensor_retain(expected);
  }
  return floe_status_forgive(status);
}

floe_status floe_model_expect(floe_model *model, floe_tensor *const *inputs,
                              floe_tensor *const *expected, double tolerance,
                              floe_difference *differences) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor_specs outputs = floe_model_outputs(model);
  floe_tensor **admitted;
  bool varies;
  FLOE_REQUIRE(outputs.count, "nothing was compared: there are no outputs");
  FLOE_TRY(floe_tensors_reserve(&arena, outputs.count, &admitted));
  for (size_t i = 0; i < outputs.count; i++) {
    FLOE_TRY(admit_expected(&outputs.items[i], expected[i], &admitted[i]));
  }
  floe_comparison comparison = {.first = floe_contender_of(model, "the model"),
                                .expected = admitted,
                                .tolerance = tolerance,
                                .differences = differences};
  FLOE_TRY(floe_comparison_begin(&comparison, &arena));
  FLOE_TRY(floe_model_reaches(model, varies_between_runs, &varies));
  int runs = varies ? 1 : 1 + FLOE_REPEATED_RUNS;
  while (comparison.runs < runs && !comparison.differs) {
    floe_status refusal;
    FLOE_TRY(floe_comparison_run(&comparison, inputs, &refusal));
    FLOE_TRY(refusal);
  }
  return floe_comparison_end(&comparison);
}

static floe_status read_expected(const floe_model *model, const char *path, floe_tensor **outputs) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor_specs specs = floe_model_outputs(model);
  floe_names names;
  FLOE_TRY(floe_npz_list(path, &arena, &names));
  for (size_t i = 0; i < names.count; i++) {
    size_t index = 0;
    if (names.count > 1 || specs.count != 1) {
      FLOE_TRY_IN(floe_model_find_output(model, names.items[i], &index), "'%s'", path);
    }
    FLOE_REQUIRE(!outputs[index], "'%s' holds output '%s' twice", path, specs.items[index].key);
    FLOE_TRY(floe_npz_read(path, names.items[i], &outputs[index]));
  }
  for (size_t i = 0; i < specs.count; i++) {
    FLOE_REQUIRE(outputs[i], "'%s' has no array for output '%s'", path, specs.items[i].key);
  }
  return FLOE_OK;
}

floe_status floe_model_read_expected(const floe_model *model, const char *path,
                                     floe_tensor **outputs) {
  size_t count = floe_model_outputs(model).count;
  for (size_t i = 0; i < count; i++) {
    outputs[i] = NULL;
  }
  floe_status status = read_expected(model, path, outputs);
  for (size_t i = 0; status && i < count; i++) {
    floe_tensor_clear(&outputs[i]);
  }
  return status;
}
