// Measures the latency of a model, and where its time goes.

#include <jansson.h>
#include <stdlib.h>
#include <time.h>

#include "fed_model.h"

#define WARM_UP_RUNS 3
#define FEWEST_RUNS 10
#define MOST_RUNS 200000
#define NODES_SHOWN 20

typedef struct {
  double median;
  double fastest;
  double slow; // The 90th percentile.
  size_t runs;
} latency;

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static floe_status time_runs(cli_fed_model *fed, double seconds, double *times, size_t *count) {
  floe_status status = FLOE_OK;
  for (int i = 0; !status && i < WARM_UP_RUNS; i++) {
    status = run_fed_model(fed);
  }
  double start = milliseconds();
  double last = start;
  for (*count = 0; !status && *count < MOST_RUNS; ++*count) {
    if (*count >= FEWEST_RUNS && last - start >= seconds * 1e3) {
      break;
    }
    status = run_fed_model(fed);
    double now = milliseconds();
    times[*count] = now - last;
    last = now;
  }
  return status;
}

static double gigaflops(const floe_cost *cost) {
  return cost->seconds > 0 ? cost->flops / cost->seconds * 1e-9 : 0;
}

static double share(const floe_profile *profile, const floe_cost *cost) {
  return profile->seconds > 0 ? cost->seconds / profile->seconds : 0;
}

static void print_costs(const floe_profile *profile, floe_costs costs, const char *title) {
  printf("\n%10s %6s %7s %8s  %s\n", "ms", "share", "calls", "GFLOP/s", title);
  for (const floe_cost *cost = costs.items; cost < costs.items + costs.count; cost++) {
    printf("%10.4f %5.1f%% %7.6g ", cost->seconds * 1e3, 100 * share(profile, cost), cost->calls);
    printf(cost->flops > 0 ? "%8.1f  " : "          ", gigaflops(cost));
    floe_print_text(stdout, cost->op);
    if (*cost->precision) {
      printf(" (%s)", cost->precision);
    }
    if (*cost->node) {
      printf("  %s  ", cost->shapes);
      floe_print_text(stdout, cost->node);
    }
    putchar('\n');
  }
}

static int print_table(latency time, const floe_profile *profile) {
  printf("median %.4g ms (fastest %.4g, 90th percentile %.4g) over %zu runs\n", time.median,
         time.fastest, time.slow, time.runs);
  if (profile) {
    size_t shown = profile->nodes.count < NODES_SHOWN ? profile->nodes.count : NODES_SHOWN;
    print_costs(profile, profile->ops, "op");
    print_costs(profile, (floe_costs){profile->nodes.items, shown}, "slowest nodes");
  }
  return EXIT_DONE;
}

// A name that is not UTF-8 becomes null.
static json_t *costs_as_json(const floe_profile *profile, floe_costs costs) {
  json_t *list = json_array();
  for (const floe_cost *cost = costs.items; cost < costs.items + costs.count; cost++) {
    json_t *item = json_pack(
        "{s:o?, s:o*, s:s*, s:s*, s:f, s:f, s:f, s:f}", "op", json_string(cost->op), "node",
        *cost->node ? json_string(cost->node) : NULL, "shapes", *cost->node ? cost->shapes : NULL,
        "precision", *cost->precision ? cost->precision : NULL, "ms", cost->seconds * 1e3, "share",
        share(profile, cost), "calls", cost->calls, "gflops", gigaflops(cost));
    if (json_array_append_new(list, item) != 0) {
      json_decref(list);
      return NULL;
    }
  }
  return list;
}

static int print_json(latency time, const floe_profile *profile) {
  json_t *result = json_pack("{s:f, s:f, s:f, s:I}", "median_ms", time.median, "min_ms",
                             time.fastest, "p90_ms", time.slow, "runs", (json_int_t)time.runs);
  bool is_whole = result != NULL;
  if (profile) {
    is_whole &= json_object_set_new(result, "ops", costs_as_json(profile, profile->ops)) == 0;
    is_whole &= json_object_set_new(result, "nodes", costs_as_json(profile, profile->nodes)) == 0;
  }
  if (is_whole) {
    json_dumpf(result, stdout, JSON_REAL_PRECISION(6) | JSON_ENSURE_ASCII);
    putchar('\n');
  }
  json_decref(result);
  return is_whole ? EXIT_DONE : fail("out of memory");
}

static int report(cli_fed_model *fed, const cli_arguments *arguments, latency time) {
  floe_profile *profile = NULL;
  if (arguments->profile) {
    floe_status status = floe_model_profile(fed->model, fed->inputs, (int)time.runs / 2, &profile);
    if (status) {
      return conclude(status);
    }
  }
  int result = arguments->json ? print_json(time, profile) : print_table(time, profile);
  floe_profile_destroy(profile);
  return result;
}

static int measure(cli_fed_model *fed, const cli_arguments *arguments) {
  double *times = malloc(MOST_RUNS * sizeof *times);
  if (!times) {
    return fail("out of memory");
  }
  size_t count;
  floe_status status = time_runs(fed, arguments->seconds, times, &count);
  if (status) {
    free(times);
    return conclude(status);
  }
  qsort(times, count, sizeof *times, compare_times);
  latency time = {times[count / 2], times[0], times[count * 9 / 10], count};
  free(times);
  return report(fed, arguments, time);
}

int run_bench(const cli_arguments *arguments) {
  return with_fed_model(arguments, UNFED_IS_MADE_UP, measure);
}
