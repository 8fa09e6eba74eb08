#include "ops/fused/weights.h"

#include "tensor/deferred.h"

// With this many rows, packing pays within one call.
#define MANY_ROWS 2048

bool floe_packing_is_due(floe_packing_turn *turn, int64_t rows) {
  return !atomic_load_explicit(&turn->is_taken, memory_order_relaxed) &&
         (atomic_exchange(&turn->was_used, true) || rows >= MANY_ROWS) &&
         !atomic_exchange(&turn->is_taken, true);
}

static void destroy_weights(floe_object *object) {
  floe_layer_weights *self = (floe_layer_weights *)object;
  floe_tensor_release(self->tensor);
  floe_packed_free(self->packed);
}

static const floe_class weights_class = {"weights", destroy_weights};

floe_layer_weights *floe_layer_weights_new(floe_tensor *tensor) {
  floe_layer_weights *self = floe_object_new(&weights_class, sizeof *self);
  if (self) {
    self->tensor = floe_tensor_retain(tensor);
  }
  return self;
}

floe_status floe_layer_weights_borrow(const floe_layer_weights *weights, floe_arena *scratch,
                                      const void **elements) {
  floe_source *source = floe_tensor_deferred_source(weights->tensor);
  bool is_loaded = floe_tensor_is_loaded(weights->tensor);
  if (is_loaded || source->view) {
    *elements = is_loaded ? weights->tensor->data : source->view;
    return FLOE_OK;
  }
  char *copy;
  FLOE_TRY(FLOE_RESERVE(scratch, copy, source->size));
  *elements = copy;
  return floe_source_read(source, copy);
}

// Checking afterwards finds the weights in the cache.
floe_status floe_layer_weights_give_back(const floe_layer_weights *weights) {
  floe_source *source = floe_tensor_deferred_source(weights->tensor);
  bool is_checked = floe_tensor_is_loaded(weights->tensor) || !source->view;
  return is_checked ? FLOE_OK : floe_source_read(source, NULL);
}

floe_status floe_layer_weights_multiply(floe_layer_weights *weights, const floe_machine *machine,
                                        floe_gemm *gemm) {
  if (floe_packing_is_due(&weights->turn, gemm->rows)) {
    floe_packed *packed;
    FLOE_TRY(floe_gemm_pack(machine, gemm, weights->tensor, &packed));
    weights->packed = packed;
  }
  gemm->packed = weights->packed;
  if (!gemm->packed) {
    FLOE_TRY(floe_layer_weights_borrow(weights, machine->scratch, &gemm->b));
  }
  FLOE_TRY(floe_gemm_run(machine, gemm));
  return gemm->packed ? FLOE_OK : floe_layer_weights_give_back(weights);
}

floe_status floe_layer_weights_convolve(floe_layer_weights *weights, const floe_machine *machine,
                                        floe_conv *conv) {
  if (floe_packing_is_due(&weights->turn, conv->batch * conv->height.output * conv->width.output)) {
    floe_packed *made;
    FLOE_TRY(floe_conv_pack(machine, conv, weights->tensor, &made));
    weights->packed = made;
  }
  conv->packed = weights->packed;
  if (!conv->packed) {
    FLOE_TRY(floe_layer_weights_borrow(weights, machine->scratch, &conv->filter));
  }
  FLOE_TRY(floe_conv_run(machine, conv));
  return conv->packed ? FLOE_OK : floe_layer_weights_give_back(weights);
}
