// Runs the named passes on a whole model.

#include "command.h"
#include "terminal.h"

static floe_status transform(floe_unit *unit, const cli_arguments *arguments) {
  floe_status status = FLOE_OK;
  for (size_t i = 0; !status && i < arguments->passes.count; i++) {
    start_progress(arguments, "optimizing");
    status = end_progress(floe_unit_run_pass(unit, arguments->passes.items[i]));
    if (!status && arguments->print_after_all) {
      fprintf(stderr, "// After %s\n", arguments->passes.items[i]);
      status = floe_unit_print(unit, stderr);
    }
  }
  if (status || !arguments->output) {
    return status ? status : floe_unit_print(unit, stdout);
  }
  start_progress(arguments, "writing");
  return end_progress(floe_unit_save(unit, arguments->output, &arguments->options));
}

int run_opt(const cli_arguments *arguments) {
  if (arguments->list_passes) {
    for (size_t i = 0; floe_pass_name(i); i++) {
      printf("%-38s%s\n", floe_pass_name(i), floe_pass_summary(i));
    }
    return EXIT_DONE;
  }
  floe_unit *unit = NULL;
  start_progress(arguments, "loading");
  floe_status status =
      end_progress(floe_unit_load(arguments->operands[0], &arguments->options, &unit));
  status = status ? status : transform(unit, arguments);
  floe_unit_destroy(unit);
  return conclude(status);
}
