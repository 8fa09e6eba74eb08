// What is shown only on a terminal: colour, and the progress of long work.

#pragma once

#include "command.h"

typedef enum text_style {
  STYLE_PLAIN,
  STYLE_BOLD,
  STYLE_FAINT,
  STYLE_RED,
  STYLE_GREEN,
  STYLE_YELLOW,
} text_style;

bool is_terminal(FILE *file);

// Whether writing failed because a pipe's reader has seen enough, as `head` has. That is no news.
bool is_reader_gone(FILE *file);

// For what is printed next. Does nothing but on a terminal, nor under NO_COLOR.
void set_style(FILE *file, text_style style);

// As floe_print_text, in a style.
void print_styled(FILE *file, text_style style, const char *text);

// Between these two, work that takes over a second shows a bar on stderr, and nothing else may be
// printed. The second erases the bar, and passes on the work's status.
void start_progress(const cli_arguments *arguments, const char *activity);
floe_status end_progress(floe_status status);
