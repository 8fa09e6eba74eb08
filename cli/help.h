// Help and the man page, from the tables of commands and flags.

#pragma once

#include "command.h"

void print_overview(FILE *file);
void print_command_help(const cli_command *command);
