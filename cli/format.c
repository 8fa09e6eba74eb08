#include "format.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "terminal.h"

number_text show_size(uint64_t bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
  double size = (double)bytes;
  size_t unit = 0;
  for (; size >= 999.95 && unit + 1 < sizeof units / sizeof *units; unit++) {
    size /= 1000;
  }
  number_text shown;
  snprintf(shown.text, sizeof shown.text, "%.*f %s", unit > 0, size, units[unit]);
  return shown;
}

number_text show_count(uint64_t count) {
  number_text digits;
  number_text shown = {0};
  int length = snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
  for (int i = 0, at = 0; i < length; i++) {
    if (i && (length - i) % 3 == 0) {
      shown.text[at++] = ',';
    }
    shown.text[at++] = digits.text[i];
  }
  return shown;
}

int print_type(FILE *file, const floe_tensor_spec *spec) {
  int width = fprintf(file, "%s [%s", floe_dtype_name(spec->dtype), spec->rank < 0 ? "*" : "");
  for (int axis = 0; axis < spec->rank; axis++) {
    width += fprintf(file, spec->dims[axis] < 0 ? "%s?" : "%s%" PRId64, axis ? "," : "",
                     spec->dims[axis]);
  }
  return width + fprintf(file, "]");
}

static void print_spec(FILE *file, const floe_tensor_spec *spec) {
  print_styled(file, STYLE_BOLD, spec->key);
  fputs("  ", file);
  print_type(file, spec);
  size_t length = strlen(spec->key);
  if (strncmp(spec->key, spec->name, length) != 0 ||
      (spec->name[length] && strcmp(spec->name + length, ":0") != 0)) {
    print_styled(file, STYLE_FAINT, "  as ");
    print_styled(file, STYLE_FAINT, spec->name);
  }
  if (spec->has_default) {
    print_styled(file, STYLE_FAINT, "  optional");
  }
}

void print_specs(FILE *file, const char *label, floe_tensor_specs specs) {
  for (size_t i = 0; i < specs.count; i++) {
    fprintf(file, "%-8s", label);
    print_spec(file, &specs.items[i]);
    fputc('\n', file);
  }
}

bool has_ending(const char *name, const char *ending) {
  size_t length = strlen(name);
  return length >= strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
}
