#include "base/cancel.h"

static bool flag_is_set(void *argument) {
  const floe_cancel *cancel = argument;
  return cancel && atomic_load_explicit(&cancel->is_set, memory_order_relaxed);
}

floe_cancel floe_cancel_flag_of(const floe_cancel *cancel) {
  return (floe_cancel){.callback = flag_is_set, .argument = (void *)cancel};
}
