// Stockham's algorithm for lengths with small factors, and Bluestein's for the others. A real
// sequence of even length is transformed as a complex one of half the length.

#include "kernels/math/fft.h"

#include <math.h>
#include <stdlib.h>

#define LARGEST_RADIX 13
// The values that make it worth waking a thread.
#define GRAIN 8192

// The real and the imaginary part.
typedef double number __attribute__((vector_size(16)));

struct floe_fft {
  floe_arena arena;
  int64_t length;
  bool is_real;
  int64_t points;   // Of the complex transform.
  int64_t smooth;   // The length that Stockham's algorithm sees: `points`, or Bluestein's.
  number *roots;    // e^(-2 pi i k / smooth)
  number *halves;   // e^(-2 pi i k / length), if a real sequence is halved.
  number *chirp;    // e^(-pi i k^2 / points), for Bluestein's algorithm.
  number *response; // The spectrum of its conjugate, divided by `smooth`.
};

static inline number conjugate(number a) {
  return a * (number){1, -1};
}

static inline number times_i(number a) {
  return (number){a[1], a[0]} * (number){-1, 1};
}

static inline number multiply(number a, number b) {
  return a * b[0] + times_i(a) * b[1];
}

// Exact at the quarters of the circle.
static number root(int64_t k, int64_t n) {
  double angle = M_PI_2 * (double)(4 * k % n) / (double)n;
  number result = {cos(angle), -sin(angle)};
  for (int64_t quarter = 0; quarter < 4 * k / n; quarter++) {
    result = -times_i(result);
  }
  return result;
}

// 0 if there is no small factor.
static int64_t radix_of(int64_t n) {
  for (int64_t radix = 2; radix <= LARGEST_RADIX; radix++) {
    if (n % radix == 0) {
      return n % 4 ? radix : 4;
    }
  }
  return 0;
}

// A stage splits each of `stride` interleaved sequences into `radix` of length `part`.
static void stage_of_four(const number *roots, int64_t part, int64_t stride,
                          const number *restrict x, number *restrict y) {
  int64_t gap = part * stride;
  for (int64_t p = 0; p < part; p++, x += stride, y += 4 * stride) {
    number first = roots[p * stride];
    number second = roots[2 * p * stride];
    number third = roots[3 * p * stride];
    for (int64_t q = 0; q < stride; q++) {
      number even_sum = x[q] + x[q + 2 * gap];
      number even_difference = x[q] - x[q + 2 * gap];
      number odd_sum = x[q + gap] + x[q + 3 * gap];
      number odd_difference = times_i(x[q + gap] - x[q + 3 * gap]);
      y[q] = even_sum + odd_sum;
      y[q + stride] = multiply(even_difference - odd_difference, first);
      y[q + 2 * stride] = multiply(even_sum - odd_sum, second);
      y[q + 3 * stride] = multiply(even_difference + odd_difference, third);
    }
  }
}

static void stage_of_two(const number *roots, int64_t part, int64_t stride,
                         const number *restrict x, number *restrict y) {
  int64_t gap = part * stride;
  for (int64_t p = 0; p < part; p++, x += stride, y += 2 * stride) {
    for (int64_t q = 0; q < stride; q++) {
      y[q] = x[q] + x[q + gap];
      y[q + stride] = multiply(x[q] - x[q + gap], roots[p * stride]);
    }
  }
}

// Values j and radix - j meet conjugate roots, so their sum and difference meet real numbers.
static inline __attribute__((always_inline)) void odd_stage(const number *roots, int64_t radix,
                                                            int64_t part, int64_t stride,
                                                            const number *restrict x,
                                                            number *restrict y) {
  int64_t gap = part * stride;
  for (int64_t p = 0; p < part; p++, x += stride, y += radix * stride) {
    for (int64_t q = 0; q < stride; q++) {
      number sums[LARGEST_RADIX / 2 + 1];
      number differences[LARGEST_RADIX / 2 + 1];
      number total = x[q];
      for (int64_t j = 1; j <= radix / 2; j++) {
        sums[j] = x[q + j * gap] + x[q + (radix - j) * gap];
        differences[j] = times_i(x[q + j * gap] - x[q + (radix - j) * gap]);
        total += sums[j];
      }
      y[q] = total;
#pragma GCC unroll 2
      for (int64_t k = 1; k <= radix / 2; k++) {
        number even = x[q];
        number odd = {0};
#pragma GCC unroll 2
        for (int64_t j = 1, turn = k; j <= radix / 2;
             j++, turn += turn + k < radix ? k : k - radix) {
          even += sums[j] * roots[turn * gap][0];
          odd += differences[j] * roots[turn * gap][1];
        }
        y[q + k * stride] = multiply(even + odd, roots[p * k * stride]);
        y[q + (radix - k) * stride] = multiply(even - odd, roots[p * (radix - k) * stride]);
      }
    }
  }
}

// Transforms `smooth` values, with as many to spare.
static void stockham(const floe_fft *fft, number *values, number *spare) {
  number *x = values;
  number *y = spare;
  for (int64_t n = fft->smooth, stride = 1; n > 1;) {
    int64_t radix = radix_of(n);
    n /= radix;
    if (radix == 4) {
      stage_of_four(fft->roots, n, stride, x, y);
    } else if (radix == 2) {
      stage_of_two(fft->roots, n, stride, x, y);
    } else if (radix == 5) {
      odd_stage(fft->roots, 5, n, stride, x, y);
    } else {
      odd_stage(fft->roots, radix, n, stride, x, y);
    }
    stride *= radix;
    number *done = y;
    y = x;
    x = done;
  }
  if (x != values) {
    memcpy(values, x, (size_t)fft->smooth * sizeof *x);
  }
}

// Transforms `points` values in a buffer of `smooth`.
static void transform(const floe_fft *fft, number *values, number *spare) {
  if (!fft->chirp) {
    stockham(fft, values, spare);
    return;
  }
  for (int64_t i = 0; i < fft->smooth; i++) {
    values[i] = i < fft->points ? multiply(values[i], fft->chirp[i]) : (number){0};
  }
  stockham(fft, values, spare);
  for (int64_t i = 0; i < fft->smooth; i++) {
    values[i] = conjugate(multiply(values[i], fft->response[i]));
  }
  stockham(fft, values, spare);
  for (int64_t i = 0; i < fft->points; i++) {
    values[i] = multiply(conjugate(values[i]), fft->chirp[i]);
  }
}

static floe_status make_roots(floe_fft *fft, int64_t count, int64_t circle, number **roots) {
  FLOE_TRY(FLOE_RESERVE(&fft->arena, *roots, (size_t)count));
  for (int64_t i = 0; i < count; i++) {
    (*roots)[i] = root(i, circle);
  }
  return FLOE_OK;
}

static floe_status make_chirp(floe_fft *fft) {
  FLOE_SCOPED_ARENA(scratch);
  number *spare;
  FLOE_TRY(FLOE_RESERVE(&scratch, spare, (size_t)fft->smooth));
  FLOE_TRY(FLOE_RESERVE(&fft->arena, fft->chirp, (size_t)fft->points));
  FLOE_TRY(FLOE_RESERVE(&fft->arena, fft->response, (size_t)fft->smooth));
  memset(fft->response, 0, (size_t)fft->smooth * sizeof(number));
  for (int64_t i = 0, square = 0; i < fft->points; i++) {
    fft->chirp[i] = root(square, 2 * fft->points);
    fft->response[i] = conjugate(fft->chirp[i]) / (double)fft->smooth;
    fft->response[(fft->smooth - i) % fft->smooth] = fft->response[i];
    square = (square + 2 * i + 1) % (2 * fft->points);
  }
  stockham(fft, fft->response, spare);
  return FLOE_OK;
}

static floe_status make_tables(floe_fft *fft) {
  bool halves = fft->is_real && fft->length % 2 == 0;
  fft->points = fft->smooth = halves ? fft->length / 2 : fft->length;
  int64_t rest = fft->points;
  while (radix_of(rest)) {
    rest /= radix_of(rest);
  }
  if (rest > 1) {
    fft->smooth = INT64_C(1) << (64 - __builtin_clzll(2 * (uint64_t)fft->points - 1));
  }
  FLOE_TRY(make_roots(fft, fft->smooth, fft->smooth, &fft->roots));
  if (halves) {
    FLOE_TRY(make_roots(fft, fft->points / 2 + 1, fft->length, &fft->halves));
  }
  return rest > 1 ? make_chirp(fft) : FLOE_OK;
}

floe_status floe_fft_create(int64_t length, bool is_real, floe_fft **fft) {
  floe_fft *made = calloc(1, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  *made = (floe_fft){.length = length, .is_real = is_real};
  floe_status status = make_tables(made);
  if (status) {
    floe_fft_free(made);
    return status;
  }
  *fft = made;
  return FLOE_OK;
}

void floe_fft_free(void *fft) {
  if (fft) {
    floe_arena_free(&((floe_fft *)fft)->arena);
    free(fft);
  }
}

int64_t floe_fft_length(const floe_fft *fft) {
  return fft->length;
}

// Between the spectrum of even samples plus i times the odd ones, and that of the real sequence.
// Between conjugates, the same step leads back.
static void untangle(const floe_fft *fft, number *values) {
  for (int64_t k = 0; k <= fft->points / 2; k++) {
    number mirrored = conjugate(values[fft->points - k]);
    number even = (values[k] + mirrored) * 0.5;
    number odd = multiply(times_i(values[k] - mirrored), fft->halves[k]) * 0.5;
    values[k] = even - odd;
    values[fft->points - k] = conjugate(even + odd);
  }
}

static void transform_real(const floe_fft *fft, number *values, number *spare) {
  const double *samples = (const double *)values;
  for (int64_t i = fft->length - 1; !fft->halves && i >= 0; i--) {
    values[i] = (number){samples[i], 0};
  }
  transform(fft, values, spare);
  if (fft->halves) {
    values[fft->points] = values[0];
    untangle(fft, values);
  }
}

// The inverse transform is the conjugate of the transform of the conjugates.
static void invert(const floe_fft *fft, number *values, number *spare) {
  int64_t given = fft->is_real ? fft->length / 2 + 1 : fft->length;
  for (int64_t i = 0; i < given; i++) {
    values[i] = conjugate(values[i]);
  }
  if (fft->halves) {
    values[0][1] = values[fft->points][1] = 0;
    untangle(fft, values);
  }
  for (int64_t i = given; i < fft->points; i++) {
    values[i] = conjugate(values[fft->points - i]);
  }
  transform(fft, values, spare);
  double scale = 1 / (double)fft->points;
  for (int64_t i = 0; i < fft->points; i++) {
    values[i] = conjugate(values[i]) * scale;
  }
  for (int64_t i = 0; fft->is_real && !fft->halves && i < fft->length; i++) {
    ((double *)values)[i] = values[i][0];
  }
}

// Where a sequence lies in an array, in real numbers.
typedef struct {
  int64_t start;
  int64_t runs;
  int64_t run;  // Numbers that lie side by side.
  int64_t step; // From one run to the next.
  bool is_single;
} sequence;

static sequence locate(const floe_fft_pass *pass, floe_dtype dtype, int64_t item, int64_t length,
                       int64_t count) {
  int64_t parts = floe_dtype_is(dtype, FLOE_KIND_COMPLEX) ? 2 : 1;
  bool is_dense = pass->inner == 1;
  return (sequence){(item / pass->inner * length * pass->inner + item % pass->inner) * parts,
                    is_dense ? 1 : count, is_dense ? count * parts : parts, pass->inner * parts,
                    dtype == FLOE_FLOAT32 || dtype == FLOE_COMPLEX64};
}

static void load(sequence from, const void *source, double *restrict parts) {
  for (int64_t i = 0, at = from.start; i < from.runs; i++, at += from.step, parts += from.run) {
    for (int64_t j = 0; j < from.run; j++) {
      parts[j] =
          from.is_single ? ((const float *)source)[at + j] : ((const double *)source)[at + j];
    }
  }
}

static void store(sequence to, void *target, const double *restrict parts) {
  for (int64_t i = 0, at = to.start; i < to.runs; i++, at += to.step, parts += to.run) {
    for (int64_t j = 0; to.is_single && j < to.run; j++) {
      ((float *)target)[at + j] = (float)parts[j];
    }
    if (!to.is_single) {
      memcpy((double *)target + at, parts, (size_t)to.run * sizeof *parts);
    }
  }
}

typedef struct {
  const floe_fft_pass *pass;
  number *buffers; // For each worker: `smooth` values and one more, and `smooth` to spare.
} job;

static void transform_sequences(void *argument, int64_t begin, int64_t end, int worker) {
  const job *work = argument;
  const floe_fft_pass *pass = work->pass;
  const floe_fft *fft = pass->fft;
  number *values = work->buffers + worker * (2 * fft->smooth + 1);
  number *spare = values + fft->smooth + 1;
  int64_t bins = fft->is_real ? fft->length / 2 + 1 : fft->length;
  int64_t wanted = pass->is_inverse ? bins : fft->length;
  int64_t made = pass->is_inverse ? fft->length : bins;
  for (int64_t item = begin; item < end; item++) {
    if (pass->source_length < wanted) {
      memset(values, 0, (size_t)(fft->points + 1) * sizeof *values);
    }
    load(locate(pass, pass->source_type, item, pass->source_length,
                FLOE_MIN(wanted, pass->source_length)),
         pass->source, (double *)values);
    (pass->is_inverse ? invert : fft->is_real ? transform_real : transform)(fft, values, spare);
    store(locate(pass, pass->target_type, item, made, made), pass->target, (double *)values);
  }
}

floe_status floe_fft_run(const floe_machine *machine, const floe_fft_pass *pass) {
  int64_t count = pass->outer * pass->inner;
  int64_t grain = 1 + GRAIN / pass->fft->smooth;
  floe_threads *threads = count > grain ? machine->threads : NULL;
  job work = {pass};
  FLOE_TRY(FLOE_RESERVE(machine->scratch, work.buffers,
                        (size_t)(floe_threads_count(threads) * (2 * pass->fft->smooth + 1))));
  floe_parallel(threads, count, grain, transform_sequences, &work);
  return FLOE_OK;
}
