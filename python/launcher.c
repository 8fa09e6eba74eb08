// The `floe` that a wheel puts on the path. The real one lies in the package, beside the library
// that it shares with the Python module. How to get there from here depends on the Python and on
// the installer, so this program looks.

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Several Pythons may share a prefix. This file marks the package that came with this program.
#define MARK "bin/version-" FLOE_VERSION

int main(int count, char **arguments) {
  // For environments and --user, for Debian's own Python, and for --target.
  static const char *const places[] = {"../lib*/python3*/site-packages",
                                       "../lib*/python3*/dist-packages", ".."};
  char folder[PATH_MAX] = "";
  if (count == 0 || readlink("/proc/self/exe", folder, sizeof folder - 1) < 0) {
    perror("floe: cannot find where it is installed");
    return 1;
  }
  *strrchr(folder, '/') = '\0';
  // The folder's name is no pattern, so each of its characters is escaped.
  char escaped[2 * PATH_MAX] = "";
  for (size_t i = 0; folder[i]; i++) {
    size_t size = strlen(escaped);
    snprintf(escaped + size, 3, "%s%c", folder[i] == '/' ? "" : "\\", folder[i]);
  }
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    char path[3 * PATH_MAX];
    glob_t found;
    snprintf(path, sizeof path, "%s/%s/floe/" MARK, escaped, places[i]);
    if (glob(path, 0, NULL, &found) == 0) {
      int package_size = (int)(strlen(found.gl_pathv[0]) - strlen(MARK));
      snprintf(path, sizeof path, "%.*sbin/floe", package_size, found.gl_pathv[0]);
      execv(path, arguments);
      perror(path);
      return 1;
    }
  }
  fprintf(stderr, "floe: its Python package is not near '%s'; install it again\n", folder);
  return 1;
}
