#include "platform/float_mode.h"

#if defined(__x86_64__)

#include <pmmintrin.h>

#define FLUSHING (_MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON)

floe_float_mode floe_float_mode_get(void) {
  // The same register remembers exceptions, which are no part of the mode.
  return _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK;
}

static void write_mode(floe_float_mode mode) {
  _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

#define FLUSHING (1 << 24) // The bit FZ.

floe_float_mode floe_float_mode_get(void) {
  floe_float_mode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static void write_mode(floe_float_mode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#else

// TensorFlow flushes nothing on other processors either.
#define FLUSHING 0

floe_float_mode floe_float_mode_get(void) {
  return 0;
}

static void write_mode(floe_float_mode mode) {
  (void)mode;
}

#endif

void floe_float_mode_set(floe_float_mode mode) {
  // Writing takes longer than reading.
  if (mode != floe_float_mode_get()) {
    write_mode(mode);
  }
}

floe_float_mode floe_flush_subnormals(void) {
  floe_float_mode before = floe_float_mode_get();
  floe_float_mode_set(before | FLUSHING);
  return before;
}
