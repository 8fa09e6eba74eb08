// The commands, and what their flags say.

#pragma once

#include "floe/floe.h"

enum {
  EXIT_DONE,
  EXIT_FAILED,
  EXIT_USAGE
};

// A list that ends with NULL. Its items are NULL until the first is added.
typedef struct word_list {
  const char **items;
  size_t count;
} word_list;

typedef struct cli_arguments {
  const char *operands[2]; // Models, mostly.
  const char *output;
  const char *expect; // It stands in for the last operand.
  floe_options options;
  floe_view view;
  word_list tags;
  word_list inputs;
  word_list outputs;
  word_list shapes;
  word_list values;
  word_list initializers;
  word_list op_libraries;
  word_list kept_variables;
  word_list feeds;
  word_list passes;
  word_list data; // The operands after the model, for `score`.
  word_list columns;
  word_list kept_columns;
  floe_score_options scoring;
  double tolerance;
  double seconds;
  bool json;
  bool profile;
  bool quiet;
  bool help;
  bool list_passes;
  bool print_after_all;
} cli_arguments;

// One bit each, so that a flag can say which commands take it.
enum {
  FREEZE = 1,
  OPT = 2,
  RUN = 4,
  BENCH = 8,
  COMPARE = 16,
  SHOW = 32,
  COMPLETION = 64,
  MAN = 128,
  SCORE = 256,
  LIBTENSORFLOW = 512,
  SERVE = 1024
};

#define SHELLS "bash|zsh|fish"

typedef struct cli_command {
  const char *name;
  unsigned bit;
  int operand_count;
  const char *synopsis;
  const char *summary;
  const char *examples; // Lines, each of which ends in a newline.
  // Gives the exit status.
  int (*run)(const cli_arguments *arguments);
} cli_command;

// Ends with {0}.
extern const cli_command commands[];

int run_show(const cli_arguments *arguments);
int run_freeze(const cli_arguments *arguments);
int run_opt(const cli_arguments *arguments);
int run_run(const cli_arguments *arguments);
int run_score(const cli_arguments *arguments);
int run_bench(const cli_arguments *arguments);
int run_compare(const cli_arguments *arguments);
int run_libtensorflow(const cli_arguments *arguments);
int run_completion(const cli_arguments *arguments);
int run_man(const cli_arguments *arguments);

// Becomes the server, which reads its flags itself. `words` are a name and then those, and end with
// NULL. Returns only on a failure.
int execute_server(char **words);

// Prints an error and frees it. Gives the exit status, for FLOE_OK too.
int conclude(floe_status status);

// These print an error, and give EXIT_FAILED and EXIT_USAGE.
__attribute__((format(printf, 1, 2))) int fail(const char *format, ...);
__attribute__((format(printf, 2, 3))) int fail_usage(const char *name, const char *format, ...);
