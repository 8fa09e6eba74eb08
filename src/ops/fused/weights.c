#include "ops/fused/weights.h"

// With this many rows, packing pays within one call.
#define MANY_ROWS 2048

struct floe_weights {
  floe_object object;
  floe_tensor *tensor;
  _Atomic(floe_packed *) packed;
  atomic_bool was_used;
  atomic_bool is_claimed; // One thread packs, while others go on without.
};

static void destroy_weights(floe_object *object) {
  floe_weights *self = (floe_weights *)object;
  floe_tensor_release(self->tensor);
  floe_packed_free(self->packed);
}

static const floe_class weights_class = {"weights", destroy_weights};

floe_status floe_weights_new(floe_tensor *tensor, floe_tensor **handle) {
  floe_weights *self = floe_object_new(&weights_class, sizeof *self);
  if (!self) {
    return floe_no_memory();
  }
  self->tensor = floe_tensor_retain(tensor);
  floe_status status = floe_tensor_handle(FLOE_VARIANT, &self->object, handle);
  floe_object_release(self);
  return status;
}

const floe_shape *floe_weights_shape(const floe_weights *weights) {
  return &weights->tensor->shape;
}

static bool claim_packing(floe_weights *self, int64_t rows) {
  return !atomic_load_explicit(&self->is_claimed, memory_order_relaxed) &&
         (atomic_exchange(&self->was_used, true) || rows >= MANY_ROWS) &&
         !atomic_exchange(&self->is_claimed, true);
}

// The elements as they are stored, perhaps misaligned and not yet checked.
static floe_status borrow(const floe_weights *self, floe_arena *scratch, const void **elements) {
  floe_source *source = floe_tensor_deferred_source(self->tensor);
  if (floe_tensor_is_loaded(self->tensor) || source->view) {
    *elements = floe_tensor_is_loaded(self->tensor) ? self->tensor->data : source->view;
    return FLOE_OK;
  }
  char *copy;
  FLOE_TRY(FLOE_RESERVE(scratch, copy, source->size));
  *elements = copy;
  return floe_source_read(source, copy);
}

// Checks what was borrowed while it is still in the cache, and lets go of its pages.
static floe_status give_back(const floe_weights *self) {
  floe_source *source = floe_tensor_deferred_source(self->tensor);
  return floe_tensor_is_loaded(self->tensor) || !source->view ? FLOE_OK
                                                              : floe_source_read(source, NULL);
}

floe_status floe_weights_multiply(floe_weights *weights, const floe_machine *machine,
                                  floe_gemm *gemm) {
  if (claim_packing(weights, gemm->rows)) {
    floe_packed *packed;
    FLOE_TRY(floe_gemm_pack(machine, gemm, weights->tensor, &packed));
    weights->packed = packed;
  }
  gemm->packed = weights->packed;
  FLOE_TRY(gemm->packed ? FLOE_OK : borrow(weights, machine->scratch, &gemm->b));
  FLOE_TRY(floe_gemm_run(machine, gemm));
  return gemm->packed ? FLOE_OK : give_back(weights);
}

floe_status floe_weights_convolve(floe_weights *weights, const floe_machine *machine,
                                  floe_conv *conv) {
  if (claim_packing(weights, conv->batch * conv->height.output * conv->width.output)) {
    floe_packed *packed;
    FLOE_TRY(floe_conv_pack(machine, conv, weights->tensor, &packed));
    weights->packed = packed;
  }
  conv->packed = weights->packed;
  FLOE_TRY(conv->packed ? FLOE_OK : borrow(weights, machine->scratch, &conv->filter));
  FLOE_TRY(floe_conv_run(machine, conv));
  return conv->packed ? FLOE_OK : give_back(weights);
}
