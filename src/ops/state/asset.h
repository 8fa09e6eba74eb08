// The files that a graph may read.

#pragma once

#include "ops/state/entries.h"
#include "platform/mapping.h"

// Which operand of the node is the path of a file that it reads, or -1.
int floe_asset_operand(const floe_node *node);

// Reads the asset at `path`. A path that leads elsewhere stands for the asset of the same base
// name. The caller releases the result.
FLOE_MUST_USE floe_status floe_asset_open(const floe_environment *environment, const char *path,
                                          floe_mapping **contents);

// The contents of the asset that a string operand names, valid during the call.
FLOE_MUST_USE floe_status floe_asset_read(floe_call *call, int operand, floe_bytes *contents);

// Which part of a vocabulary's line is the key and which the value: the attributes of
// InitializeTableFromTextFile.
typedef struct floe_vocabulary {
  int64_t key_index;
  int64_t value_index;
  int64_t vocab_size;
  int64_t offset;
  floe_bytes delimiter;
} floe_vocabulary;

// Adds an entry for each line. Keys and values must be scalars.
FLOE_MUST_USE floe_status floe_vocabulary_parse(const floe_vocabulary *format, floe_bytes text,
                                                floe_entries *entries);
