// Pictures of graphs. This is the one place where floe starts another program.

#pragma once

#include "command.h"

// Writes the output that the arguments name, through Graphviz unless it is DOT. Gives an exit
// status.
int write_picture(const cli_arguments *arguments);
