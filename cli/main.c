// The floe command: picks a command, and sees to errors and signals.

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "flags.h"
#include "help.h"

const cli_command commands[] = {
    {"freeze", FREEZE, 1, "MODEL -o OUT", "Write the smallest self-contained form of a model",
     "floe freeze saved_model -o frozen.pb\n"
     "floe freeze model.ckpt-7.meta --outputs logits --set is_training=false -o frozen.pb\n"
     "floe freeze saved_model --verify -o frozen_model\n",
     run_freeze},
    {"run", RUN, 1, "MODEL --feed KEY=VALUE ...", "Run a model once",
     "floe run saved_model --feed image=cat.npy -o outputs.npz\n"
     "floe run frozen.pb --feed 'x=[[1,2]]'\n",
     run_run},
    {"bench", BENCH, 1, "MODEL", "Measure a model's latency",
     "floe bench saved_model --threads 1\n", run_bench},
    {"compare", COMPARE, 2, "A B", "Run two models on the same inputs, and show how they differ",
     "floe compare saved_model frozen.pb --feed image=cat.npy\n", run_compare},
    {"opt", OPT, 1, "MODEL [--passes A,B] -o OUT", "Run single passes, or convert between forms",
     "floe opt graph.pb -o graph.mlir\n"
     "floe opt graph.mlir --passes constant-fold -o folded.mlir\n",
     run_opt},
    {0},
};

static floe_cancel *cancel;
static volatile sig_atomic_t caught_signal;

static void print_error(const char *format, va_list values) {
  char *message = NULL;
  fputs("floe: ", stderr);
  floe_print_text(stderr, vasprintf(&message, format, values) < 0 ? "out of memory" : message);
  fputc('\n', stderr);
  free(message);
}

int fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_error(format, values);
  va_end(values);
  return EXIT_FAILED;
}

int fail_usage(const char *name, const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_error(format, values);
  va_end(values);
  fprintf(stderr, "See 'floe %s%s--help'.\n", name ? name : "", name ? " " : "");
  return EXIT_USAGE;
}

int conclude(floe_status status) {
  int result = status ? fail("%s", floe_status_message(status)) : EXIT_DONE;
  floe_status_free(status);
  return result;
}

static void stop_work(int number) {
  caught_signal = number;
  floe_cancel_set(cancel, true);
}

// The first interrupt stops the work in order, so that no temporary file is left; a second kills. A
// closed pipe and a full quota become errors of the write that meets them.
static void catch_signals(void) {
  static const int stoppers[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < sizeof stoppers / sizeof *stoppers; i++) {
    struct sigaction old;
    if (sigaction(stoppers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) {
      sigaction(stoppers[i], &(struct sigaction){.sa_handler = stop_work, .sa_flags = SA_RESETHAND},
                NULL);
    }
  }
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static int run_command(const cli_command *command, int count, char **words) {
  cli_arguments arguments = {.tolerance = FLOE_DEFAULT_TOLERANCE, .seconds = 1.5};
  int status = parse_flags(command, count, words, &arguments);
  if (status == EXIT_DONE && arguments.help) {
    print_command_help(command);
  } else if (status == EXIT_DONE && (status = conclude(floe_cancel_create(&cancel))) == EXIT_DONE) {
    catch_signals();
    arguments.options.cancel = cancel;
    status = command->run(&arguments);
  }
  free_arguments(&arguments);
  return status;
}

static int dispatch(int count, char **words) {
  if (count < 2) {
    print_overview(stderr);
    return EXIT_USAGE;
  }
  bool wants_help =
      !strcmp(words[1], "help") || !strcmp(words[1], "--help") || !strcmp(words[1], "-h");
  for (const cli_command *command = commands; command->name; command++) {
    if (!strcmp(words[1], command->name)) {
      return run_command(command, count - 1, words + 1);
    }
    if (wants_help && count > 2 && !strcmp(words[2], command->name)) {
      print_command_help(command);
      return EXIT_DONE;
    }
  }
  if (wants_help) {
    print_overview(stdout);
  } else if (!strcmp(words[1], "--version")) {
    printf("floe %s\n", floe_version());
  } else {
    return fail_usage(NULL, "there is no command '%s'", words[1]);
  }
  return EXIT_DONE;
}

int main(int count, char **words) {
  int status = dispatch(count, words);
  if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE) {
    status = fail("cannot write to standard output");
  }
  if (caught_signal) {
    raise(caught_signal);
  }
  return status;
}
