#include <stdlib.h>
#include <time.h>

#include "trial.h"

#define WARM_UP_RUNS 3
#define FEWEST_RUNS 10
#define MOST_RUNS 200000

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static floe_status time_runs(cli_trial *trial, double seconds, double *times, size_t *count) {
  floe_status status = FLOE_OK;
  for (int i = 0; !status && i < WARM_UP_RUNS; i++) {
    status = run_trial(trial);
  }
  double start = milliseconds();
  double last = start;
  for (*count = 0; !status && *count < MOST_RUNS; ++*count) {
    if (*count >= FEWEST_RUNS && last - start >= seconds * 1e3) {
      break;
    }
    status = run_trial(trial);
    double now = milliseconds();
    times[*count] = now - last;
    last = now;
  }
  return status;
}

static int measure(cli_trial *trial, const cli_arguments *arguments) {
  double *times = malloc(MOST_RUNS * sizeof *times);
  if (!times) {
    return fail("out of memory");
  }
  size_t count;
  floe_status status = time_runs(trial, arguments->seconds, times, &count);
  if (!status) {
    qsort(times, count, sizeof *times, compare_times);
    printf(arguments->json
               ? "{\"median_ms\": %.6g, \"min_ms\": %.6g, \"p90_ms\": %.6g, \"runs\": %zu}\n"
               : "median %.4g ms (fastest %.4g, 90th percentile %.4g) over %zu runs\n",
           times[count / 2], times[0], times[count * 9 / 10], count);
  }
  free(times);
  return conclude(status);
}

int run_bench(const cli_arguments *arguments) {
  return with_trial(arguments, true, measure);
}
