// The floe command: picks a command, and sees to errors and signals.

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "flags.h"
#include "help.h"
#include "terminal.h"

static floe_cancel *cancel;
static volatile sig_atomic_t caught_signal;

static void print_error(const char *format, va_list values) {
  char *message = NULL;
  print_styled(stderr, STYLE_RED, "floe: ");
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
  if (!status) {
    return EXIT_DONE;
  }
  char *message = floe_status_reword(status, option_flags);
  int result = fail("%s", message ? message : "out of memory");
  free(message);
  floe_status_free(status);
  return result;
}

static void stop_work(int number) {
  caught_signal = number;
  floe_cancel_set(cancel, true);
}

// Touching a page of a mapped file past its end raises SIGBUS. No output is in place yet.
static void report_lost_pages(int number) {
  (void)number;
  static const char message[] = "floe: a file of the model changed while it was being read\n";
  ssize_t ignored = write(STDERR_FILENO, message, sizeof message - 1);
  (void)ignored;
  _exit(EXIT_FAILED);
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
  signal(SIGBUS, report_lost_pages);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static int run_watched(const cli_command *command, cli_arguments *arguments) {
  floe_status status = floe_cancel_create(&cancel);
  status = status ? status : floe_progress_create(&arguments->options.progress);
  if (status) {
    return conclude(status);
  }
  catch_signals();
  arguments->options.cancel = cancel;
  // A command that ends by itself maps its model. `bench` times what a program would get.
  arguments->options.map |= command->bit != BENCH;
  int result = command->run(arguments);
  floe_progress_destroy(arguments->options.progress);
  return result;
}

static int run_command(const cli_command *command, int count, char **words) {
  cli_arguments arguments = {.tolerance = FLOE_DEFAULT_TOLERANCE, .seconds = 1.5};
  int status = parse_flags(command, count, words, &arguments);
  if (status == EXIT_DONE && arguments.help) {
    print_command_help(command);
  } else if (status == EXIT_DONE) {
    status = run_watched(command, &arguments);
  }
  free_arguments(&arguments);
  return status;
}

static int refuse_command(const char *word) {
  // There are no more commands than bits for them.
  const char *names[CHAR_BIT * sizeof(unsigned) + 4] = {"help", "--help", "--version"};
  for (size_t i = 0; commands[i].name; i++) {
    names[3 + i] = commands[i].name;
  }
  const char *nearest = floe_nearest_name(word, names);
  return nearest ? fail_usage(NULL, "there is no command '%s'; did you mean '%s'?", word, nearest)
                 : fail_usage(NULL, "there is no command '%s'", word);
}

static int dispatch(int count, char **words) {
  if (count > 0 && !strcmp(basename(words[0]), "tensorflow_model_server")) {
    return execute_server(words);
  }
  if (count < 2) {
    print_overview(stderr);
    return EXIT_USAGE;
  }
  if (!strcmp(words[1], "--version")) {
    printf("floe %s\n", floe_version());
    return EXIT_DONE;
  }
  bool wants_help =
      !strcmp(words[1], "help") || !strcmp(words[1], "--help") || !strcmp(words[1], "-h");
  if (wants_help && count == 2) {
    print_overview(stdout);
    return EXIT_DONE;
  }
  const char *name = words[wants_help ? 2 : 1];
  const cli_command *command = commands;
  while (command->name && strcmp(command->name, name) != 0) {
    command++;
  }
  if (!command->name) {
    return refuse_command(name);
  }
  if (command->bit == SERVE) {
    return execute_server(wants_help ? (char *[]){"", "--help", NULL} : words + 1);
  }
  if (wants_help) {
    print_command_help(command);
    return EXIT_DONE;
  }
  return run_command(command, count - 1, words + 1);
}

int main(int count, char **words) {
  int status = dispatch(count, words);
  if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE) {
    // A reader that has seen enough, as `head` has, is no news.
    status = errno == EPIPE ? EXIT_FAILED : fail("cannot write to standard output");
  }
  if (caught_signal) {
    raise(caught_signal);
  }
  return status;
}
