// Every flag, once: parsing, help, the man page and completion all read this table.

#pragma once

#include "command.h"

typedef enum flag_kind {
  FLAG_SWITCH, // A bool.
  FLAG_TEXT,   // A const char *.
  FLAG_COUNT,  // An int above 0.
  FLAG_AMOUNT, // A double that is not negative.
  FLAG_LIST,   // A word_list, of words between commas. May be given again.
  FLAG_EACH,   // A word_list, of one word each time that it is given.
} flag_kind;

typedef struct cli_flag {
  const char *name;
  char letter;       // 0 for none.
  const char *value; // What help calls its value.
  flag_kind kind;
  size_t offset; // In `arguments`.
  unsigned commands;
  const char *help;
} cli_flag;

// Ends with {0}.
extern const cli_flag flags[];

// The flags for the options that the library's errors advise.
extern const floe_option_name option_flags[];

// Visits the flags that a command takes.
#define EACH_FLAG(flag, command)                                                                   \
  for (const cli_flag *flag = next_flag(command, flags); flag->name;                               \
       flag = next_flag(command, flag + 1))

// The first flag from `start` on that the command takes, or the table's end.
const cli_flag *next_flag(const cli_command *command, const cli_flag *start);

// Reads the words after the command's name, which it may change. Gives an exit status.
int parse_flags(const cli_command *command, int count, char **words, cli_arguments *arguments);

void free_arguments(cli_arguments *arguments);
