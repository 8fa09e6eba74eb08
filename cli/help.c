#include "help.h"

#include <string.h>

#include "flags.h"
#include "terminal.h"

#define FLAG_COLUMN 27
#define LINE_WIDTH 80

#define PURPOSE "freezes, inspects, runs and serves TensorFlow models"
#define MODELS                                                                                     \
  "A MODEL is a SavedModel, a Keras file, a MetaGraphDef (.meta), a GraphDef or floe's text "      \
  "(.mlir)."

// Continues a line that has reached `indent`.
static void print_wrapped(FILE *file, const char *text, int indent) {
  for (int column = indent; *text; text += strspn(text, " ")) {
    int length = (int)strcspn(text, " ");
    if (column > indent && column + 1 + length > LINE_WIDTH) {
      column = fprintf(file, "\n%*s", indent, "") - 1;
    }
    column += fprintf(file, "%s%.*s", column > indent ? " " : "", length, text);
    text += length;
  }
  fputc('\n', file);
}

void print_overview(FILE *file) {
  fputs("floe " PURPOSE ".\n\n", file);
  print_styled(file, STYLE_BOLD, "Usage:");
  fputs(" floe COMMAND ...\n\n", file);
  for (const cli_command *command = commands; command->name; command++) {
    fprintf(file, "  %-12s%s\n", command->name, command->summary);
  }
  fputc('\n', file);
  print_wrapped(
      file, MODELS " 'floe COMMAND --help' gives flags and examples; 'floe --version' the version.",
      0);
}

void print_command_help(const cli_command *command) {
  printf("%s.\n\n", command->summary);
  print_styled(stdout, STYLE_BOLD, "Usage:");
  printf(" floe %s %s\n\n", command->name, command->synopsis);
  EACH_FLAG (flag, command) {
    int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
    printf("%s%*s", width < FLAG_COLUMN ? "" : "\n",
           width < FLAG_COLUMN ? FLAG_COLUMN - width : FLAG_COLUMN, "");
    print_wrapped(stdout, flag->help, FLAG_COLUMN);
  }
  putchar('\n');
  print_styled(stdout, STYLE_BOLD, "Examples:");
  putchar('\n');
  for (const char *line = command->examples; *line; line = strchr(line, '\n') + 1) {
    printf("  %.*s\n", (int)strcspn(line, "\n"), line);
  }
}

// What is typed must not turn into typographer's dashes and quotes.
static void print_roff(const char *before, const char *text, const char *after) {
  fputs(before, stdout);
  for (; *text; text++) {
    fputs(*text == '-'    ? "\\-"
          : *text == '\'' ? "\\(aq"
          : *text == '~'  ? "\\(ti"
                          : (char[]){*text, 0},
          stdout);
  }
  fputs(after, stdout);
}

static void print_man_section(const cli_command *command) {
  printf(".SS floe %s ", command->name);
  print_roff("", command->synopsis, "\n");
  print_roff("", command->summary, ".\n");
  EACH_FLAG (flag, command) {
    puts(".TP");
    printf(flag->letter ? "\\fB\\-%c\\fR, " : "", flag->letter);
    print_roff("\\fB\\-\\-", flag->name, "\\fR");
    print_roff(" \\fI", flag->value ? flag->value : "", "\\fR\n");
    print_roff("\\&", flag->help, ".\n");
  }
  print_roff(".PP\n.EX\n", command->examples, ".EE\n");
}

int run_man(const cli_arguments *arguments) {
  (void)arguments;
  printf(".TH FLOE 1 \"\" \"floe %s\"\n", floe_version());
  puts(".nh\n.SH NAME\nfloe \\- " PURPOSE "\n.SH SYNOPSIS\n.B floe\n.I COMMAND\n\\&...\n.br\n"
       ".B floe \\-\\-version");
  print_roff(".SH DESCRIPTION\n",
             MODELS "\nResults go to standard output, and all else to standard error.\n"
                    "An output appears whole or not at all, and an input is never overwritten.\n",
             ".SH COMMANDS\n");
  for (const cli_command *command = commands; command->name; command++) {
    print_man_section(command);
  }
  puts(".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nUnless it is empty, nothing is printed in colour.\n"
       ".SH EXIT STATUS\n0 when done, 1 after a failure, and 2 for wrong usage.");
  return EXIT_DONE;
}
