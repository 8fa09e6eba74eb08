#include "picture.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format.h"
#include "terminal.h"

typedef struct {
  const char *ending;
  const char *flag; // For dot; NULL where the text is the picture.
} picture_format;

static const picture_format formats[] = {
    {".dot", NULL}, {".gv", NULL}, {".svg", "-Tsvg"}, {".png", "-Tpng"}, {".pdf", "-Tpdf"}, {0},
};

// Gives 0, an errno, or -1 if dot failed.
static int run_dot(const char *flag, FILE *source, FILE *picture) {
  posix_spawn_file_actions_t actions;
  pid_t child;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) {
    return error;
  }
  error = posix_spawn_file_actions_adddup2(&actions, fileno(source), STDIN_FILENO);
  error = error ?: posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
  error = error
              ?: posix_spawnp(&child, "dot", &actions, NULL, (char *[]){"dot", (char *)flag, NULL},
                              environ);
  posix_spawn_file_actions_destroy(&actions);
  int outcome = 0;
  while (!error && waitpid(child, &outcome, 0) < 0) {
    error = errno == EINTR ? 0 : errno;
  }
  return error ?: outcome ? -1 : 0;
}

static int keep_picture(const cli_arguments *arguments, FILE *picture) {
  off_t size = lseek(fileno(picture), 0, SEEK_END);
  void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fileno(picture), 0);
  if (bytes == MAP_FAILED) {
    return fail("cannot read what Graphviz's 'dot' drew: %s", strerror(errno));
  }
  floe_status status = floe_file_write(arguments->output, (floe_bytes){bytes, (size_t)size},
                                       arguments->options.force);
  munmap(bytes, (size_t)size);
  return conclude(status);
}

static int render_through(const cli_arguments *arguments, const char *flag, FILE *source,
                          FILE *picture) {
  start_progress(arguments, "drawing");
  int error = run_dot(flag, source, picture);
  end_progress(FLOE_OK);
  if (error < 0) {
    return fail("Graphviz's 'dot' failed; try a smaller --depth, or write a .dot file");
  }
  if (error) {
    return fail("cannot start 'dot': %s; install Graphviz, or write a .dot file", strerror(error));
  }
  return keep_picture(arguments, picture);
}

// Files without names stand in for pipes, so neither side ever waits for the other.
static int render(const cli_arguments *arguments, const char *flag, const char *dot) {
  FILE *files[] = {tmpfile(), tmpfile()};
  bool is_ready =
      files[0] && files[1] && fputs(dot, files[0]) >= 0 && fseek(files[0], 0, SEEK_SET) == 0;
  int result = is_ready ? render_through(arguments, flag, files[0], files[1])
                        : fail("cannot make a temporary file: %s", strerror(errno));
  for (size_t i = 0; i < 2; i++) {
    if (files[i]) {
      fclose(files[i]);
    }
  }
  return result;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

int write_picture(const cli_arguments *arguments) {
  const picture_format *format = formats;
  while (format->ending && !has_ending(arguments->output, format->ending)) {
    format++;
  }
  if (!format->ending) {
    return fail_usage("show", "a picture's name ends in .svg, .png, .pdf or .dot, unlike '%s'",
                      arguments->output);
  }
  if (is_same_file(arguments->operands[0], arguments->output)) {
    return fail("'%s' is the input, which is never overwritten", arguments->output);
  }
  char *dot = NULL;
  floe_status status = floe_file_check(arguments->output, arguments->options.force);
  start_progress(arguments, "reading");
  status = end_progress(
      status ?: floe_draw(arguments->operands[0], &arguments->options, &arguments->view, &dot));
  if (status) {
    return conclude(status);
  }
  int result = format->flag
                   ? render(arguments, format->flag, dot)
                   : conclude(floe_file_write(arguments->output, (floe_bytes){dot, strlen(dot)},
                                              arguments->options.force));
  free(dot);
  return result;
}
