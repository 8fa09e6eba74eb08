#include "kernels/conv/depthwise_gradient.h"

#include "kernels/simd.h"

FLOE_INLINE void add_products(float *sums, const float *a, const float *b, int64_t count) {
  int64_t i = 0;
  for (; i + FLOE_LANES <= count; i += FLOE_LANES) {
    floe_store(sums + i,
               floe_multiply_add(floe_load(a + i), floe_load(b + i), floe_load(sums + i)));
  }
  // Not with a masked store, for which the next tap's load would have to wait.
  for (; i < count; i++) {
    sums[i] += a[i] * b[i];
  }
}

void FLOE_TUNED(floe_add_depthwise_gradient)(const floe_depthwise_gradient *gradient, int64_t begin,
                                             int64_t end) {
  const floe_window *window = gradient->window;
  int64_t channels = window->channels;
  bool is_of_filter = gradient->is_of_filter;
  for (int64_t pixel = begin; pixel < end; pixel++) {
    const float *output = gradient->output + pixel * channels;
    for (floe_rows rows = floe_rows_of(window, pixel); floe_rows_next(&rows);) {
      for (int64_t tap = 0; tap < rows.count; tap++) {
        int64_t in_image = (rows.pixel + tap * rows.step) * channels;
        int64_t in_filter = (rows.tap + tap) * channels;
        add_products(gradient->result + (is_of_filter ? in_filter : in_image), output,
                     gradient->other + (is_of_filter ? in_image : in_filter), channels);
      }
    }
  }
}
