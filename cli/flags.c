#include "flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define ALL (FREEZE | OPT | RUN | BENCH | COMPARE | SHOW | SCORE)
#define COMPILES (FREEZE | RUN | BENCH | COMPARE | SCORE)
#define AT(member) offsetof(cli_arguments, member)

// Past every letter, so that getopt_long's results tell the two apart.
#define FIRST_CODE 256

const cli_flag flags[] = {
    {"output", 'o', "OUT", FLAG_TEXT, AT(output), FREEZE | OPT,
     "What to write: .pb, .pbtxt, .mlir, or else a SavedModel folder"},
    {"output", 'o', "OUT.npz", FLAG_TEXT, AT(output), RUN, "Write the outputs, by key"},
    {"output", 'o', "OUT", FLAG_TEXT, AT(output), SCORE,
     "What to write: .csv, .tsv, .jsonl or .npz (default: JSON lines to stdout)"},
    {"output", 'o', "PICTURE", FLAG_TEXT, AT(output), SHOW,
     "Draw the graph: .dot, or through Graphviz .svg, .png or .pdf"},
    {"depth", 0, "N", FLAG_COUNT, AT(view.depth), SHOW,
     "Levels of name scopes to open in the picture (default: as many as stay readable)"},
    {"all", 0, NULL, FLAG_SWITCH, AT(view.all_nodes), SHOW,
     "Take in the nodes that no output needs, and list every weight"},
    {"force", 'f', NULL, FLAG_SWITCH, AT(options.force), FREEZE | OPT | RUN | SHOW | SCORE,
     "Replace an existing output"},
    {"feed", 0, "KEY=VALUE", FLAG_EACH, AT(feeds), COMPILES & ~SCORE,
     "An input: FILE.npy, FILE.npz[NAME], @FILE for an image or for its bytes as a string, "
     "@A,@B for a batch of files, or typed as [[1,2]]. A FILE.npz alone feeds its arrays by key"},
    {"columns", 0, "KEY=A,B", FLAG_EACH, AT(columns), SCORE,
     "Gather columns into one input; A..F is a range, and A* a pattern"},
    {"keep", 0, "A,B", FLAG_LIST, AT(kept_columns), SCORE,
     "The rows' own columns to write (default: all)"},
    {"skip-bad-rows", 0, NULL, FLAG_SWITCH, AT(scoring.skip_bad_rows), SCORE,
     "Leave out the rows that cannot be scored, and count them"},
    {"pixels", 0, "LOW,HIGH", FLAG_TEXT, AT(scoring.pixels), RUN | BENCH | SCORE,
     "What black and white become in a float input (default: 0,255)"},
    {"format", 0, "NAME", FLAG_TEXT, AT(scoring.format), SCORE,
     "csv, tsv, jsonl, json, tfrecord, npy, npz or images (default: by the file's name)"},
    {"encoding", 0, "NAME", FLAG_TEXT, AT(scoring.encoding), SCORE,
     "Of text without a byte order mark, such as windows-1252 (default: UTF-8)"},
    {"separator", 0, "CHAR", FLAG_TEXT, AT(scoring.separator), SCORE,
     "Between a CSV's cells: a character, or tab (default: as the header has it)"},
    {"decimal", 0, "MARK", FLAG_TEXT, AT(scoring.decimal), SCORE,
     "Before a fraction: a point or a comma (default: as the first rows have it)"},
    {"batch-size", 0, "N", FLAG_COUNT, AT(scoring.batch_size), SCORE,
     "Rows in one run (default: by the work that a row takes)"},
    {"passes", 0, "A,B", FLAG_LIST, AT(passes), OPT, "The passes to run, in order"},
    {"list-passes", 0, NULL, FLAG_SWITCH, AT(list_passes), OPT, "List the passes"},
    {"print-after-all", 0, NULL, FLAG_SWITCH, AT(print_after_all), OPT,
     "Print the module to stderr after each pass"},
    {"graph-only", 0, NULL, FLAG_SWITCH, AT(options.graph_only), OPT,
     "Leave the checkpoint and the assets behind"},
    {"tags", 0, "A,B", FLAG_LIST, AT(tags), ALL,
     "The SavedModel's graph (default: the only one, else serve)"},
    {"signature", 0, "KEY", FLAG_TEXT, AT(options.signature), ALL,
     "Its signature (default: the only one, else serving_default)"},
    {"inputs", 0, "X,Y:1", FLAG_LIST, AT(inputs), ALL,
     "Tensors to feed (default: the placeholders reached)"},
    {"outputs", 0, "Z", FLAG_LIST, AT(outputs), ALL, "Tensors to compute, in place of a signature"},
    {"checkpoint", 0, "PATH", FLAG_TEXT, AT(options.checkpoint), ALL,
     "A prefix, one of its files or its folder (default: the model's own)"},
    {"assets", 0, "DIR", FLAG_TEXT, AT(options.assets), ALL,
     "Where vocabulary files are (default: the model's own)"},
    {"shape", 0, "NAME=1,224,224,3", FLAG_EACH, AT(shapes), COMPILES | SHOW,
     "Fix an input's shape, so that more folds"},
    {"set", 0, "NAME=VALUE", FLAG_EACH, AT(values), COMPILES | SHOW,
     "Turn a placeholder into a constant"},
    {"initializers", 0, "A,B", FLAG_LIST, AT(initializers), COMPILES | SHOW,
     "Nodes to run once, after the model's own restore op and initializer"},
    {"op-library", 0, "FILE.so", FLAG_EACH, AT(op_libraries), ALL,
     "Load custom ops from a shared library, which runs its code"},
    {"exact", 0, NULL, FLAG_SWITCH, AT(options.exact), COMPILES | OPT,
     "Take no shortcut that changes rounding: no folded scale, no Winograd transform"},
    {"precision", 0, "TYPE", FLAG_TEXT, AT(options.precision), (COMPILES & ~FREEZE) | OPT,
     "Multiply in float32 (the default), or faster and less accurately in bfloat16 or int8"},
    {"calibrate", 0, "FILE.npz", FLAG_TEXT, AT(options.calibrate), COMPILES,
     "Sample inputs for int8 by key, stacked along the first axis"},
    {"weights", 0, "TYPE", FLAG_TEXT, AT(options.weights), FREEZE | OPT,
     "Store large weights as float16 or int8, in standard ops"},
    {"keep-variables", 0, NULL, FLAG_SWITCH, AT(options.keep_variables), FREEZE,
     "Keep variables, with their values in the initializer (SavedModel only)"},
    {"keep", 0, "A,B", FLAG_LIST, AT(kept_variables), FREEZE,
     "Likewise keep only these variables, and freeze the rest"},
    {"verify", 0, NULL, FLAG_SWITCH, AT(options.verify), FREEZE,
     "Run source and result, and write nothing if they differ"},
    {"tolerance", 0, "SHARE", FLAG_AMOUNT, AT(tolerance), COMPARE,
     "Of a value plus its tensor's median size (default: 1e-4)"},
    {"expect", 0, "OUT.npz", FLAG_TEXT, AT(expect), COMPARE,
     "The right outputs by key, in place of a second model"},
    {"seconds", 0, "TIME", FLAG_AMOUNT, AT(seconds), BENCH, "How long to measure (default: 1.5)"},
    {"profile", 0, NULL, FLAG_SWITCH, AT(profile), BENCH,
     "Show the time of each op, and the slowest nodes"},
    {"threads", 0, "N", FLAG_COUNT, AT(options.threads), ALL,
     "How many to use (default: the processors that floe may use)"},
    {"map", 0, NULL, FLAG_SWITCH, AT(options.map), ALL,
     "Leave the weights in their files, as all commands but bench do anyway"},
    {"json", 0, NULL, FLAG_SWITCH, AT(json), FREEZE | RUN | BENCH | SHOW,
     "Print the result as JSON"},
    {"quiet", 'q', NULL, FLAG_SWITCH, AT(quiet), ALL, "Print only results and errors"},
    {"help", 'h', NULL, FLAG_SWITCH, AT(help), ALL | COMPLETION | MAN | LIBTENSORFLOW,
     "Show this help"},
    {0},
};

const floe_option_name option_flags[] = {
    {"assets", "--assets"},
    {"batch_size", "--batch-size"},
    {"checkpoint", "--checkpoint"},
    {"columns", "--columns KEY=A,B"},
    {"decimal", "--decimal"},
    {"encoding", "--encoding"},
    {"exact", "--exact"},
    {"feeds", "--feed KEY=FILE.npy"},
    {"force", "--force"},
    {"format", "--format"},
    {"graph_only", "--graph-only"},
    {"initializers", "--initializers"},
    {"inputs", "--inputs"},
    {"keep", "--keep"},
    {"outputs", "--outputs"},
    {"precision", "--precision int8"},
    {"signature", "--signature"},
    {"skip_bad_rows", "--skip-bad-rows"},
    {"tags", "--tags"},
    {"values", "--set NAME=VALUE"},
    {0},
};

const cli_flag *next_flag(const cli_command *command, const cli_flag *start) {
  while (start->name && !(start->commands & command->bit)) {
    start++;
  }
  return start;
}

// With NULL for `word`, only makes sure that the list is there.
static bool append(word_list *list, const char *word) {
  const char **items = realloc(list->items, (list->count + 2) * sizeof *items);
  if (!items) {
    return false;
  }
  list->items = items;
  items[list->count] = word;
  list->count += word != NULL;
  items[list->count] = NULL;
  return true;
}

static bool append_split(word_list *list, char *text) {
  bool has_room = append(list, NULL);
  char *rest;
  for (char *word = strtok_r(text, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
    has_room &= append(list, word + strspn(word, " "));
  }
  return has_room;
}

static int store(const cli_command *command, const cli_flag *flag, char *value, void *member) {
  char *end;
  switch (flag->kind) {
  case FLAG_SWITCH:
    *(bool *)member = true;
    break;
  case FLAG_TEXT:
    *(const char **)member = value;
    break;
  case FLAG_COUNT: {
    long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > 4096) {
      return fail_usage(command->name, "--%s takes a number from 1 to 4096, not '%s'", flag->name,
                        value);
    }
    *(int *)member = (int)count;
    break;
  }
  case FLAG_AMOUNT:
    *(double *)member = strtod(value, &end);
    if (*end || end == value || !(*(double *)member >= 0)) {
      return fail_usage(command->name, "--%s takes a number, not '%s'", flag->name, value);
    }
    break;
  case FLAG_LIST:
    return append_split(member, value) ? EXIT_DONE : fail("out of memory");
  case FLAG_EACH:
    return append(member, value) ? EXIT_DONE : fail("out of memory");
  }
  return EXIT_DONE;
}

static const cli_flag *flag_for(const cli_command *command, int code) {
  EACH_FLAG (flag, command) {
    if (code == flag->letter || code == FIRST_CODE + (flag - flags)) {
      return flag;
    }
  }
  return NULL;
}

// `word` is the last that getopt_long took, which may not be the one with an unknown letter.
static int refuse_flag(const cli_command *command, char *word) {
  const char *names[sizeof flags / sizeof *flags] = {0};
  size_t count = 0;
  EACH_FLAG (flag, command) {
    names[count++] = flag->name;
  }
  if (optopt >= FIRST_CODE) {
    return fail_usage(command->name, "--%s takes no value", flags[optopt - FIRST_CODE].name);
  }
  if (optopt) {
    return fail_usage(command->name, "'%s' has no flag -%c", command->name, optopt);
  }
  word[strcspn(word, "=")] = '\0';
  const char *nearest = floe_nearest_name(word + strlen("--"), names);
  return fail_usage(command->name, "'%s' has no flag %s%s%s%s", command->name, word,
                    nearest ? "; did you mean --" : "", nearest ? nearest : "", nearest ? "?" : "");
}

static int read_flags(const cli_command *command, int count, char **words,
                      cli_arguments *arguments) {
  struct option options[sizeof flags / sizeof *flags] = {0};
  char letters[2 * sizeof flags / sizeof *flags] = ":";
  size_t option_count = 0;
  EACH_FLAG (flag, command) {
    options[option_count++] =
        (struct option){flag->name, flag->value != NULL, NULL, FIRST_CODE + (int)(flag - flags)};
    strncat(letters, (char[]){flag->letter, flag->value ? ':' : 0, 0}, 3);
  }
  for (int code; (code = getopt_long(count, words, letters, options, NULL)) != -1;) {
    const cli_flag *flag = flag_for(command, code);
    if (!flag) {
      return code == ':' ? fail_usage(command->name, "%s needs a value", words[optind - 1])
                         : refuse_flag(command, words[optind - 1]);
    }
    int status = store(command, flag, optarg, (char *)arguments + flag->offset);
    if (status != EXIT_DONE) {
      return status;
    }
  }
  return EXIT_DONE;
}

int parse_flags(const cli_command *command, int count, char **words, cli_arguments *arguments) {
  int status = read_flags(command, count, words, arguments);
  if (status != EXIT_DONE || arguments->help || arguments->list_passes) {
    return status;
  }
  int operand_count = command->operand_count - (arguments->expect != NULL);
  if (command->bit == SCORE && count - optind >= operand_count) {
    // getopt_long has moved the operands to the end, where NULL follows them.
    arguments->data = (word_list){(const char **)words + optind + 1, (size_t)(count - optind - 1)};
  } else if (count - optind != operand_count) {
    return count - optind < operand_count
               ? fail_usage(command->name, "too few words for 'floe %s %s'", command->name,
                            command->synopsis)
               : fail_usage(command->name, "'%s' is one word too many",
                            words[optind + operand_count]);
  }
  for (int i = 0; i < operand_count; i++) {
    arguments->operands[i] = words[optind + i];
  }
  arguments->view.option_names = option_flags;
  arguments->options.tags = arguments->tags.items;
  arguments->options.inputs = arguments->inputs.items;
  arguments->options.outputs = arguments->outputs.items;
  arguments->options.shapes = arguments->shapes.items;
  arguments->options.values = arguments->values.items;
  arguments->options.initializers = arguments->initializers.items;
  arguments->options.op_libraries = arguments->op_libraries.items;
  arguments->options.kept_variables = arguments->kept_variables.items;
  arguments->options.feeds = arguments->feeds.items;
  return EXIT_DONE;
}

void free_arguments(cli_arguments *arguments) {
  for (const cli_flag *flag = flags; flag->name; flag++) {
    if (flag->kind == FLAG_LIST || flag->kind == FLAG_EACH) {
      free(((word_list *)((char *)arguments + flag->offset))->items);
    }
  }
}
