// The constant weights of a plan. They are read where they lie at first, and packed once that pays,
// so a single run touches no memory for them.

#pragma once

#include "kernels/conv/conv.h"

// Decides when to pack. Starts as {0}.
typedef struct floe_packing_turn {
  atomic_bool was_used;
  atomic_bool is_taken;
} floe_packing_turn;

// True once: on the second use, or on a first with so many `rows` that packing pays at once. Other
// threads go on with unpacked weights meanwhile.
bool floe_packing_is_due(floe_packing_turn *turn, int64_t rows);

// A floe_object, which any number of threads and layers may use, all in the same layout.
typedef struct floe_layer_weights {
  floe_object object;
  floe_tensor *tensor;
  floe_packing_turn turn;
  _Atomic(floe_packed *) packed;
} floe_layer_weights;

// Retains the float32 `tensor`. NULL if memory is short.
floe_layer_weights *floe_layer_weights_new(floe_tensor *tensor);

// The elements as they are stored, perhaps misaligned. What is made of them counts only once
// floe_layer_weights_give_back has checked them, which also lets go of their pages.
FLOE_MUST_USE floe_status floe_layer_weights_borrow(const floe_layer_weights *weights,
                                                    floe_arena *scratch, const void **elements);
FLOE_MUST_USE floe_status floe_layer_weights_give_back(const floe_layer_weights *weights);

// As floe_gemm_run and floe_conv_run, whose weights these fill in.
FLOE_MUST_USE floe_status floe_layer_weights_multiply(floe_layer_weights *weights,
                                                      const floe_machine *machine, floe_gemm *gemm);
FLOE_MUST_USE floe_status floe_layer_weights_convolve(floe_layer_weights *weights,
                                                      const floe_machine *machine, floe_conv *conv);
