#include "help.h"

#include <string.h>

#include "flags.h"

#define FLAG_COLUMN 30

void print_overview(FILE *file) {
  fputs("floe freezes, optimizes and runs TensorFlow models, without TensorFlow.\n\n"
        "Usage: floe COMMAND ...\n\n",
        file);
  for (const cli_command *command = commands; command->name; command++) {
    fprintf(file, "  %-9s%s\n", command->name, command->summary);
  }
  fputs("\nA MODEL is a SavedModel, a MetaGraphDef (.meta), a GraphDef or floe's text (.mlir).\n"
        "'floe COMMAND --help' gives flags and examples; 'floe --version' the version.\n",
        file);
}

void print_command_help(const cli_command *command) {
  printf("%s.\n\nUsage: floe %s %s\n\n", command->summary, command->name, command->synopsis);
  for (const cli_flag *flag = flags; flag->name; flag++) {
    if (flag->commands & command->bit) {
      int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
      width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
      printf("%*s %s\n", width < FLAG_COLUMN ? FLAG_COLUMN - width : 0, "", flag->help);
    }
  }
  puts("\nExamples:");
  for (const char *line = command->examples; *line; line = strchr(line, '\n') + 1) {
    printf("  %.*s\n", (int)strcspn(line, "\n"), line);
  }
}
