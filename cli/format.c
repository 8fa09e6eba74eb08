#include "format.h"

#include <inttypes.h>
#include <string.h>

void print_size(FILE *file, uint64_t bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
  double size = (double)bytes;
  size_t unit = 0;
  for (; size >= 999.95 && unit + 1 < sizeof units / sizeof *units; unit++) {
    size /= 1000;
  }
  fprintf(file, "%.*f %s", unit > 0, size, units[unit]);
}

static void print_spec(FILE *file, const floe_tensor_spec *spec) {
  floe_print_text(file, spec->key);
  fprintf(file, "  %s [%s", floe_dtype_name(spec->dtype), spec->rank < 0 ? "*" : "");
  for (int axis = 0; axis < spec->rank; axis++) {
    fputs(axis ? "," : "", file);
    fprintf(file, spec->dims[axis] < 0 ? "?" : "%" PRId64, spec->dims[axis]);
  }
  fputc(']', file);
  size_t length = strlen(spec->key);
  if (strncmp(spec->key, spec->name, length) != 0 ||
      (spec->name[length] && strcmp(spec->name + length, ":0") != 0)) {
    fputs("  as ", file);
    floe_print_text(file, spec->name);
  }
}

void print_specs(FILE *file, const char *label, floe_tensor_specs specs) {
  for (size_t i = 0; i < specs.count; i++) {
    fprintf(file, "%-8s", label);
    print_spec(file, &specs.items[i]);
    fputc('\n', file);
  }
}
