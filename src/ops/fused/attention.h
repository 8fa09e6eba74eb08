// Attention, as kernels/nn/attention.h describes it, on operands of rank 4, or of rank 3 without
// the axis of the heads. Batches, heads and masks broadcast.

#pragma once

// Operands 0 to 2 are the query, the key and the value. Its attributes are:
//
//   axes                  for those and then the result, where each of its axes lies
//   scale, filler         floats
//   bias, keep, factor    the numbers of those operands, if there are any
#define FLOE_ATTENTION_OP "_FloeAttention"
