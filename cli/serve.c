// floe serve: runs the server, which is a program of its own in the command's folder.

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

int execute_server(char **words) {
  char *self = realpath("/proc/self/exe", NULL);
  char *path = NULL;
  if (!self || asprintf(&path, "%s/floe-serve", dirname(self)) < 0) {
    free(self);
    return fail("cannot find the server: %s", strerror(errno));
  }
  words[0] = path;
  execv(path, words);
  int status = fail("cannot run '%s': %s", path, strerror(errno));
  free(path);
  free(self);
  return status;
}
