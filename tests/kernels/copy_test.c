// Strided copies and gathers against plain loops, on each instruction set and at sizes that use
// threads.

#include "kernels/math/copy.h"

#include "support/check.h"

#define BYTES (1 << 20)

typedef struct {
  floe_machine machine;
  uint8_t source[BYTES];
  uint8_t target[BYTES];
} bench;

static const int64_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 40, 100};

// Reads a box of three axes with these strides, from `offset` on, into the target in order.
static void check_walk(bench *self, int64_t size, const int64_t counts[3], const int64_t strides[3],
                       int64_t offset) {
  int64_t dense[3] = {counts[1] * counts[2], counts[2], 1};
  int64_t count = counts[0] * dense[0];
  floe_walk walk;
  floe_walk_start(&walk, (size_t)size);
  for (int axis = 0; axis < 3; axis++) {
    floe_walk_add(&walk, counts[axis], dense[axis], strides[axis]);
  }
  memset(self->target, 0, BYTES);
  floe_walk_copy(&self->machine, &walk, self->target, self->source + offset * size);
  int64_t wrong = 0;
  for (int64_t i = 0; i < count; i++) {
    int64_t from = offset;
    for (int axis = 0; axis < 3; axis++) {
      from += i / dense[axis] % counts[axis] * strides[axis];
    }
    wrong += memcmp(self->target + i * size, self->source + from * size, (size_t)size) != 0;
  }
  assert_int_equal(wrong, 0);
  assert_int_equal(self->target[count * size], 0);
}

static void check_walks(bench *self, int64_t size, int64_t b, int64_t c) {
  int64_t a = BYTES / 4 / size / (b * c);
  const int64_t counts[3] = {a, b, c};
  check_walk(self, size, counts, (int64_t[]){b * c, c, 1}, 0);
  check_walk(self, size, counts, (int64_t[]){b * c, 1, b}, 0);
  check_walk(self, size, counts, (int64_t[]){1, a, a * b}, 0);
  check_walk(self, size, counts, (int64_t[]){b * c, c, -1}, c - 1);
  check_walk(self, size, counts, (int64_t[]){2 * b * c, 2 * c, 2}, 1);
  check_walk(self, size, counts, (int64_t[]){b, 1, 0}, 0);
}

static void check_gather(bench *self, int64_t size) {
  enum {
    BATCHES = 2,
    OUTER = 3,
    COUNT = 1501,
    LIMIT = 97
  };
  int64_t indices[BATCHES * COUNT];
  for (int64_t i = 0; i < BATCHES * COUNT; i++) {
    indices[i] = i * i % LIMIT;
  }
  floe_gather(&self->machine, &(floe_gathering){self->target, self->source, indices, BATCHES, OUTER,
                                                COUNT, LIMIT, size});
  for (int64_t i = 0; i < BATCHES * OUTER * COUNT; i++) {
    int64_t row = i / COUNT;
    int64_t from = row * LIMIT + indices[row / OUTER * COUNT + i % COUNT];
    assert_memory_equal(self->target + i * size, self->source + from * size, size);
  }
}

static void moves_agree_with_plain_loops(void **state) {
  (void)state;
  static bench self;
  for (uint32_t i = 0; i < BYTES; i++) {
    self.source[i] = (uint8_t)(i * 2654435761U >> 24 | 1);
  }
  assert_ok(floe_threads_create(3, &self.machine.threads));
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    self.machine.isa = isa;
    for (size_t i = 0; i < FLOE_COUNT(sizes); i++) {
      check_walks(&self, sizes[i], 37, 69);
      check_walks(&self, sizes[i], 700, 3);
      check_gather(&self, sizes[i]);
    }
  }
  floe_threads_destroy(self.machine.threads);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(moves_agree_with_plain_loops)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
