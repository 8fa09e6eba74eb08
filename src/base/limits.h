// Every limit on input, each well above what real models bring. docs/limits.md lists the same.

#pragma once

#include <stdint.h>

// Dimensions of a tensor.
#define FLOE_MAX_RANK 12
// Bytes of one tensor.
#define FLOE_MAX_TENSOR_BYTES (INT64_C(1) << 38)
// Depth of nested messages, attributes and brackets. Protobuf's own parser stops here too.
#define FLOE_MAX_NESTING 100
// Depth of function calls and of nested loops.
#define FLOE_MAX_CALL_DEPTH 200
// Operands or results of one node.
#define FLOE_MAX_ARITY (1 << 20)
// Elements of a tensor list, a tensor array or a stack.
#define FLOE_MAX_LIST_LENGTH (1 << 26)
// Elements of a range in a tf.data pipeline, which is computed in full.
#define FLOE_MAX_DATASET_RANGE (1 << 22)

// Labellings that a CTC beam search keeps.
#define FLOE_MAX_BEAM_WIDTH 65536
// Entries of a lookup table.
#define FLOE_MAX_TABLE_ENTRIES (1 << 30)
// Bytes of a compiled regular expression and its caches, as in TensorFlow.
#define FLOE_MAX_REGEX_BYTES (1 << 23)
// Bytes of one string that is tokenized.
#define FLOE_MAX_TOKENIZED_BYTES (1 << 28)
// Bytes of a SentencePiece vocabulary, where the start that pieces share counts once.
#define FLOE_MAX_VOCABULARY_BYTES 4000000
// Bytes of one of its pieces, and of the text that one of its rules replaces.
#define FLOE_MAX_PIECE_BYTES 8000
// Combining marks on one character that normalizing puts in order.
#define FLOE_MAX_COMBINING_MARKS 1000
// Characters of width or precision for a number that becomes a string.
#define FLOE_MAX_FIELD_WIDTH 10000
// Nodes that inlining may add to a module.
#define FLOE_MAX_INLINED_NODES 4000000
// Bytes of one decompressed block, image or sound.
#define FLOE_MAX_DECOMPRESSED_BYTES (INT64_C(1) << 30)
// Data files of one checkpoint. Their names count them in five digits.
#define FLOE_MAX_SHARDS 99999
// Graphs of a SavedModel that is inspected.
#define FLOE_MAX_LISTED_GRAPHS 100
// Functions that a SavedModel without signatures offers in their place.
#define FLOE_MAX_SAVED_FUNCTIONS 1000
// Bytes of a protobuf message. No TensorFlow reads a larger one.
#define FLOE_MAX_MESSAGE_BYTES 2147483647
// Bytes up to which a fold may produce more than it frees.
#define FLOE_MAX_FOLD_GROWTH (1 << 16)
// Bytes to which a fold may expand a constant that is stored as one repeated value.
#define FLOE_MAX_FOLD_EXPANSION (1 << 26)
// Bytes by which all folds together may grow a model in memory.
#define FLOE_MAX_TOTAL_FOLD_GROWTH (INT64_C(1) << 30)
// Work of all folds together, in elements read, elements written and floating-point operations.
#define FLOE_MAX_FOLD_WORK (INT64_C(1) << 31)
// Bytes of scratch memory that an op may take while it is folded, or run to load a model.
#define FLOE_MAX_SCRATCH_BYTES (INT64_C(1) << 30)
// Bytes of all results of a model's restore op and initializer.
#define FLOE_MAX_LOAD_BYTES (INT64_C(1) << 31)
// Work of a model's restore op and initializer.
#define FLOE_MAX_LOAD_WORK (INT64_C(1) << 32)
// What each byte of a model and its checkpoint adds to the totals for folding and loading.
#define FLOE_ALLOWANCE_PER_BYTE 8
// Ops that a model's restore op and initializer may run.
#define FLOE_MAX_LOAD_STEPS 50000000

// Callables that nobody holds, and that a session keeps in case they are asked for again.
#define FLOE_MAX_CACHED_CALLABLES 64
