// Runs a model once, and prints or writes its outputs.

#include <stdlib.h>

#include "fed_model.h"
#include "floe/json.h"
#include "format.h"
#include "terminal.h"

static int write_outputs(const cli_fed_model *fed, const cli_arguments *arguments) {
  const char **keys = calloc(fed->output_count + 1, sizeof *keys);
  if (!keys) {
    return fail("out of memory");
  }
  for (size_t i = 0; i < fed->output_count; i++) {
    keys[i] = floe_model_outputs(fed->model).items[i].key;
  }
  floe_status status = floe_tensors_write_npz(arguments->output, keys, fed->outputs,
                                              fed->output_count, arguments->options.force);
  free(keys);
  return conclude(status);
}

static int print_outputs(const cli_fed_model *fed) {
  for (size_t i = 0; i < fed->output_count; i++) {
    char *summary;
    floe_status status = floe_tensor_summarize(fed->outputs[i], &summary);
    if (status) {
      return conclude(status);
    }
    print_styled(stdout, STYLE_BOLD, floe_model_outputs(fed->model).items[i].key);
    printf("  %s\n", summary);
    free(summary);
  }
  return EXIT_DONE;
}

static int print_json(const cli_fed_model *fed) {
  FLOE_SCOPED_BUFFER(json);
  floe_buffer_append_char(&json, '{');
  for (size_t i = 0; i < fed->output_count; i++) {
    const char *key = floe_model_outputs(fed->model).items[i].key;
    floe_dtype dtype = floe_tensor_dtype(fed->outputs[i]);
    if (!floe_json_can_write(dtype)) {
      return fail("output '%s' is a %s, which JSON cannot hold", key, floe_dtype_name(dtype));
    }
    floe_buffer_append_text(&json, i ? "," : "");
    floe_json_write_string(&json, (floe_bytes){key, strlen(key)});
    floe_buffer_append_char(&json, ':');
    floe_json_write_tensor(&json, fed->outputs[i], false);
  }
  floe_buffer_append_text(&json, "}\n");
  if (json.failed) {
    return fail("out of memory");
  }
  fwrite(json.data, 1, json.size, stdout);
  return EXIT_DONE;
}

static int run_once(cli_fed_model *fed, const cli_arguments *arguments) {
  if (arguments->output &&
      floe_model_reads(fed->model, arguments->feeds.items, arguments->output)) {
    return fail("'%s' is one of the inputs, which are never overwritten", arguments->output);
  }
  start_progress(arguments, "running");
  floe_status status = end_progress(run_fed_model(fed));
  if (!status) {
    status = floe_session_check_files(floe_model_session(fed->model));
  }
  if (status) {
    return conclude(status);
  }
  int result = arguments->output ? write_outputs(fed, arguments) : EXIT_DONE;
  if (result == EXIT_DONE && arguments->json) {
    return print_json(fed);
  }
  return arguments->output ? result : print_outputs(fed);
}

int run_run(const cli_arguments *arguments) {
  const char *output = arguments->output;
  if (output && !has_ending(output, ".npz")) {
    return fail_usage(
        "run", "outputs are written as NumPy's .npz, so the name must end in that, unlike '%s'",
        output);
  }
  floe_status status = output ? floe_file_check(output, arguments->options.force) : FLOE_OK;
  return status ? conclude(status) : with_fed_model(arguments, UNFED_IS_ERROR, run_once);
}
