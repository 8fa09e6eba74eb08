// floe libtensorflow

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"

// From the command's folder, once it is installed.
#ifndef LIBRARY_FOLDER
#define LIBRARY_FOLDER "../lib"
#endif

int run_libtensorflow(const cli_arguments *arguments) {
  (void)arguments;
  static const char *const places[] = {".", LIBRARY_FOLDER "/floe"};
  char command[PATH_MAX];
  const char *home = realpath("/proc/self/exe", command) ? dirname(command) : NULL;
  for (size_t i = 0; home && i < sizeof places / sizeof *places; i++) {
    char path[2 * PATH_MAX];
    char found[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/libtensorflow.so.2", home, places[i]);
    if (realpath(path, found)) {
      puts(dirname(found));
      return EXIT_DONE;
    }
  }
  return fail("libtensorflow.so.2 was not installed with this command");
}
