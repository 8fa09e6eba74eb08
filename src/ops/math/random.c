// Random ops, which give the numbers that TensorFlow gives for the same seeds.

#include "ops/math/random.h"

#include <float.h>
#include <math.h>
#include <sys/random.h>

#include "kernels/math/rejection_sampling.h"
#include "kernels/math/xla_sampling.h"
#include "ops/math/numbers.h"
#include "ops/xla_rules.h"
#include "tensor/convert.h"

// The blocks of its stream that a stateful op passes over for each element.
#define BLOCKS_PER_ELEMENT 256

enum {
  ALGORITHM_PHILOX = 1,
  ALGORITHM_AUTOMATIC = 3
};

// Where an op's generator comes from: its attributes, two seeds, or a key, a counter and an
// algorithm.
typedef enum {
  STATEFUL,
  SEEDED,
  KEYED
} generator_source;

typedef struct {
  generator_source source;
  floe_distribution distribution;
  double (*draw)(floe_philox generator, double parameter); // In its place, if there is a parameter.
} random_op;

typedef struct {
  int64_t seed;
  int64_t seed2;
  _Atomic uint64_t blocks_used;
} random_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(random_attrs, seed), FLOE_FIELD(random_attrs, seed2), {0}};

floe_status floe_random_kernel_seed(const floe_kernel *kernel, uint64_t seed, floe_arena *arena,
                                    floe_kernel **seeded) {
  const random_attrs *own = kernel->attrs;
  random_attrs *attrs;
  FLOE_TRY(FLOE_NEW(arena, attrs, 1));
  FLOE_TRY(FLOE_NEW(arena, *seeded, 1));
  attrs->seed = (int64_t)floe_hash((int64_t[]){own->seed, own->seed2}, 2 * sizeof own->seed, seed);
  attrs->seed2 = (int64_t)seed;
  **seeded = *kernel;
  (*seeded)->attrs = attrs;
  return FLOE_OK;
}

// An op without seeds keeps no state: every call asks the system. Any state would be copied by a
// fork, after which all children would draw the same numbers.
static floe_status take_stateful_generator(random_attrs *attrs, uint64_t blocks,
                                           floe_philox *generator) {
  if (attrs->seed == 0 && attrs->seed2 == 0) {
    uint64_t seeds[2];
    if (getentropy(seeds, sizeof seeds) != 0) {
      return floe_fail_errno("cannot seed it");
    }
    *generator = (floe_philox){seeds[0], {0, seeds[1]}};
    return FLOE_OK;
  }
  uint64_t position = atomic_fetch_add(&attrs->blocks_used, blocks);
  *generator = (floe_philox){(uint64_t)attrs->seed, {position, (uint64_t)attrs->seed2}};
  return FLOE_OK;
}

static floe_status check_algorithm(const floe_call *call, int operand) {
  int64_t algorithm;
  FLOE_TRY(floe_call_require_rank(call, operand, 0));
  FLOE_TRY(floe_call_int(call, operand, &algorithm, NULL));
  FLOE_REQUIRE(algorithm == ALGORITHM_PHILOX || algorithm == ALGORITHM_AUTOMATIC,
               "the algorithm %" PRId64 " is not Philox", algorithm);
  return FLOE_OK;
}

static floe_status seed_generator(const floe_call *call, const floe_tensor *seed,
                                  floe_philox *generator) {
  FLOE_REQUIRE(floe_shape_equal(&seed->shape, FLOE_SHAPE(2)), "'seed' must have shape [2], not %s",
               floe_shape_show(&seed->shape).text);
  int64_t first = floe_tensor_integer(seed, 0);
  int64_t second = floe_tensor_integer(seed, 1);
  *generator = floe_call_follows_xla(call)
                   ? floe_xla_scramble(seed)
                   : floe_philox_scramble((uint64_t)first, (uint64_t)second);
  return FLOE_OK;
}

// A stateless op's generator is in its operands from `operand` on. A stateful one moves on by
// `blocks`.
static floe_status take_generator(const floe_call *call, int operand, uint64_t blocks,
                                  floe_philox *generator) {
  generator_source source = ((const random_op *)call->kernel->op->variant)->source;
  if (source == SEEDED) {
    return seed_generator(call, call->in[operand], generator);
  }
  if (source == STATEFUL) {
    return take_stateful_generator(call->attrs, blocks, generator);
  }
  const floe_tensor *key = call->in[operand];
  const floe_tensor *counter = call->in[operand + 1];
  FLOE_REQUIRE(floe_shape_equal(&key->shape, FLOE_SHAPE(1)), "'key' must have shape [1]");
  FLOE_REQUIRE(counter->shape.rank == 1 && counter->count >= 2, "'counter' must have shape [2]");
  *generator = (floe_philox){*(const uint64_t *)key->data};
  memcpy(generator->counter, counter->data, sizeof generator->counter);
  return check_algorithm(call, operand + 2);
}

static floe_status sample_shape(floe_call *call) {
  return floe_call_dims(call, 0, &call->shapes[0]);
}

static floe_status sample_within(floe_call *call, uint64_t lowest, uint64_t range) {
  const random_op *op = call->kernel->op->variant;
  floe_tensor *result = call->out[0];
  floe_sampling sampling = {.distribution = op->distribution, .lowest = lowest, .range = range};
  FLOE_TRY(
      take_generator(call, 1, (uint64_t)result->count * BLOCKS_PER_ELEMENT, &sampling.generator));
  if (floe_dtype_is(result->dtype, FLOE_KIND_FLOAT) && floe_call_follows_xla(call)) {
    floe_xla_sample(sampling.generator, sampling.distribution, result);
  } else {
    floe_sample(&sampling, floe_call_machine(call)->threads, result);
  }
  return FLOE_OK;
}

static floe_status sample(floe_call *call) {
  return sample_within(call, 0, 0);
}

static floe_status sample_between(floe_call *call) {
  int64_t bounds[2];
  for (int i = 0; i < 2; i++) {
    FLOE_TRY(floe_call_require_rank(call, call->in_count - 2 + i, 0));
    bounds[i] = floe_tensor_integer(call->in[call->in_count - 2 + i], 0);
  }
  bool rises = call->out[0]->dtype == FLOE_UINT64 ? (uint64_t)bounds[0] < (uint64_t)bounds[1]
                                                  : bounds[0] < bounds[1];
  FLOE_REQUIRE(rises || call->out[0]->count == 0, "'minval' must be below 'maxval'");
  return sample_within(call, (uint64_t)bounds[0], (uint64_t)(bounds[1] - bounds[0]));
}

// The last operand has a parameter for each distribution, and its axes are the last of the result.
// A stateless op is given the whole shape, and a stateful one only the axes before those.
static floe_status parameterized_shape(floe_call *call) {
  const floe_shape *parameters = floe_call_shape(call, call->in_count - 1);
  floe_shape *shape = &call->shapes[0];
  FLOE_TRY(sample_shape(call));
  if (shape->rank == FLOE_UNKNOWN) {
    return FLOE_OK;
  }
  if (((const random_op *)call->kernel->op->variant)->source == STATEFUL) {
    return floe_shape_extend(shape, parameters->dims, parameters->rank);
  }
  bool fits = shape->rank >= parameters->rank;
  for (int i = 1; fits && i <= parameters->rank; i++) {
    fits =
        floe_dim_compatible(shape->dims[shape->rank - i], parameters->dims[parameters->rank - i]);
  }
  FLOE_REQUIRE(fits, "shape %s does not end with that of the parameters, %s",
               floe_shape_show(shape).text, floe_shape_show(parameters).text);
  return FLOE_OK;
}

// Each sample has a stretch of the stream to itself, and those of one distribution follow each
// other.
static floe_status sample_parameterized(floe_call *call) {
  const random_op *op = call->kernel->op->variant;
  int64_t count = call->out[0]->count;
  int64_t distributions = call->in[call->in_count - 1]->count;
  floe_philox generator;
  const double *parameters;
  double *samples;
  FLOE_TRY(take_generator(call, 1, (uint64_t)count * BLOCKS_PER_ELEMENT, &generator));
  FLOE_TRY(floe_call_doubles(call, call->in_count - 1, &parameters));
  FLOE_TRY(floe_result_sums(call, 0, &samples));
  for (int64_t first = 0; count > 0 && first < distributions; first++) {
    for (int64_t i = first; i < count; i += distributions) {
      samples[i] = op->draw(generator, parameters[first]);
      floe_philox_skip(&generator, BLOCKS_PER_ELEMENT);
    }
  }
  floe_store_sums(call, 0, samples);
  return FLOE_OK;
}

static floe_status multinomial_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 2));
  FLOE_TRY(floe_call_require_rank(call, 1, 0));
  FLOE_REQUIRE(floe_call_shape(call, 0)->dims[1] != 0, "there must be at least one class");
  call->shapes[0] = *floe_call_shape(call, 0);
  return floe_call_size(call, 1, "num_samples", &call->shapes[0].dims[1]);
}

// Running sums of the classes' weights. A logit that is not finite has none.
static void accumulate_weights(const double *logits, int64_t classes, double *totals) {
  double largest = -INFINITY;
  for (int64_t i = 0; i < classes; i++) {
    largest = isfinite(logits[i]) ? FLOE_MAX(largest, logits[i]) : largest;
  }
  double total = 0;
  for (int64_t i = 0; i < classes; i++) {
    total += isfinite(logits[i]) ? exp(logits[i] - largest) : 0;
    totals[i] = total;
  }
}

// XLA adds Gumbel noise to each logit, and takes the largest.
static int64_t choose_like_xla(floe_philox *generator, floe_dtype dtype, const double *logits,
                               int64_t classes) {
  int64_t choice = 0;
  double best = -INFINITY;
  for (int64_t i = 0; i < classes; i++) {
    double score = logits[i] - log(-log(fmax(floe_xla_uniform(generator, dtype), FLT_MIN)));
    if (score > best) {
      best = score;
      choice = i;
    }
  }
  return choice;
}

// The stream runs on from row to row, as it does on one of TensorFlow's threads.
static floe_status multinomial(floe_call *call) {
  const floe_tensor *result = call->out[0];
  int64_t rows = result->shape.dims[0];
  int64_t samples = result->shape.dims[1];
  int64_t classes = call->in[0]->shape.dims[1];
  uint64_t words = (uint64_t)rows * (uint64_t)floe_divide_up(samples, 4) * 8;
  floe_philox generator;
  const void *logits;
  double *totals;
  int64_t *choices;
  FLOE_TRY(take_generator(call, 2, words * BLOCKS_PER_ELEMENT, &generator));
  FLOE_TRY(floe_call_elements(call, call->in[0], FLOE_FLOAT64, &logits));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), totals, rows ? (size_t)classes : 0));
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), choices, (size_t)result->count));
  bool follows_xla = floe_call_follows_xla(call);
  for (int64_t row = 0; row < rows; row++) {
    const double *row_logits = (const double *)logits + row * classes;
    accumulate_weights(row_logits, classes, totals);
    for (int64_t i = row * samples; i < (row + 1) * samples; i++) {
      if (follows_xla) {
        choices[i] = choose_like_xla(&generator, call->in[0]->dtype, row_logits, classes);
        continue;
      }
      double goal = floe_philox_double(&generator) * totals[classes - 1];
      FLOE_BISECT(choices[i], totals, classes, item <= goal)
    }
  }
  floe_convert(result->dtype, result->data, FLOE_INT64, choices, result->count);
  return FLOE_OK;
}

static floe_status shuffle(floe_call *call) {
  const floe_tensor *input = call->in[0];
  int64_t rows = input->count > 1 ? input->shape.dims[0] : 1;
  size_t row_size = floe_tensor_size(input) / (size_t)rows;
  floe_philox generator;
  int64_t *order;
  FLOE_TRY(take_generator(call, 1, (uint64_t)floe_divide_up(rows - 1, 4), &generator));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), order, (size_t)rows));
  for (int64_t i = 0; i < rows; i++) {
    order[i] = i;
  }
  for (int64_t i = 0; i < rows; i++) {
    int64_t other = i + floe_philox_word(&generator) % (rows - i);
    floe_copy((char *)call->out[0]->data + (size_t)i * row_size,
              (const char *)input->data + (size_t)order[other] * row_size, row_size);
    order[other] = order[i];
  }
  return FLOE_OK;
}

static floe_status key_counter_shape(floe_call *call) {
  const floe_shape shapes[] = {{1, {1}}, {1, {2}}, {0}};
  memcpy(call->shapes, shapes, (size_t)call->out_count * sizeof *shapes);
  return FLOE_OK;
}

static floe_status algorithm(floe_call *call) {
  *(int32_t *)call->out[call->out_count - 1]->data = ALGORITHM_PHILOX;
  return FLOE_OK;
}

static floe_status key_counter(floe_call *call) {
  floe_philox generator;
  FLOE_TRY(seed_generator(call, call->in[0], &generator));
  *(uint64_t *)call->out[0]->data = generator.key;
  memcpy(call->out[1]->data, generator.counter, sizeof generator.counter);
  return call->out_count > 2 ? algorithm(call) : FLOE_OK;
}

// The counter, and then the key.
#define STATE_SIZE 3

static floe_status state_shape(floe_call *call) {
  call->shapes[0] = *FLOE_SHAPE(STATE_SIZE);
  return FLOE_OK;
}

static floe_status read_and_skip(floe_call *call) {
  floe_variable *variable;
  floe_tensor *state;
  FLOE_TRY(check_algorithm(call, 1));
  FLOE_TRY(floe_call_require_rank(call, 2, 0));
  FLOE_TRY(floe_call_object(call, 0, &floe_variable_class, &variable));
  FLOE_TRY(floe_variable_begin_update(variable, &state));
  bool is_state =
      state->dtype == FLOE_INT64 && state->shape.rank == 1 && state->count >= STATE_SIZE;
  if (is_state) {
    floe_philox generator;
    memcpy(call->out[0]->data, state->data, STATE_SIZE * sizeof(int64_t));
    memcpy(generator.counter, state->data, sizeof generator.counter);
    floe_philox_skip(&generator, *(const uint64_t *)call->in[2]->data * BLOCKS_PER_ELEMENT);
    memcpy(state->data, generator.counter, sizeof generator.counter);
  }
  floe_variable_end_update(variable);
  FLOE_REQUIRE(is_state, "a generator's state must be a vector of %d int64", STATE_SIZE);
  return FLOE_OK;
}

#define STATEFULLY(distribution)                                                                   \
  FLOE_OP_RANDOM, fields, NULL, &(const random_op) {                                               \
    STATEFUL, distribution                                                                         \
  }
#define STATELESSLY(source, distribution)                                                          \
  .variant = &(const random_op) {                                                                  \
    source, distribution                                                                           \
  }

// clang-format off
#define PARAMETERIZED(name, traits, source, function)                                              \
  {name, parameterized_shape, sample_parameterized, traits, fields, NULL,                          \
   &(const random_op){source, .draw = (function)}}
// clang-format on

const floe_op floe_random_ops[] = {
    {"RandomUniform", sample_shape, sample, STATEFULLY(FLOE_UNIFORM)},
    {"RandomUniformInt", sample_shape, sample_between, STATEFULLY(FLOE_UNIFORM)},
    {"RandomStandardNormal", sample_shape, sample, STATEFULLY(FLOE_NORMAL)},
    {"TruncatedNormal", sample_shape, sample, STATEFULLY(FLOE_TRUNCATED_NORMAL)},
    {"Multinomial", multinomial_shape, multinomial, STATEFULLY(FLOE_UNIFORM)},
    {"RandomShuffle", floe_shape_of_first, shuffle, STATEFULLY(FLOE_UNIFORM)},
    {"StatelessRandomUniform", sample_shape, sample, STATELESSLY(SEEDED, FLOE_UNIFORM)},
    {"StatelessRandomUniformInt", sample_shape, sample_between, STATELESSLY(SEEDED, FLOE_UNIFORM)},
    {"StatelessRandomUniformFullInt", sample_shape, sample, STATELESSLY(SEEDED, FLOE_UNIFORM)},
    {"StatelessRandomNormal", sample_shape, sample, STATELESSLY(SEEDED, FLOE_NORMAL)},
    {"StatelessTruncatedNormal", sample_shape, sample, STATELESSLY(SEEDED, FLOE_TRUNCATED_NORMAL)},
    {"StatelessMultinomial", multinomial_shape, multinomial, STATELESSLY(SEEDED, FLOE_UNIFORM)},
    {"StatelessRandomUniformV2", sample_shape, sample, STATELESSLY(KEYED, FLOE_UNIFORM)},
    {"StatelessRandomUniformIntV2", sample_shape, sample_between, STATELESSLY(KEYED, FLOE_UNIFORM)},
    {"StatelessRandomUniformFullIntV2", sample_shape, sample, STATELESSLY(KEYED, FLOE_UNIFORM)},
    {"StatelessRandomNormalV2", sample_shape, sample, STATELESSLY(KEYED, FLOE_NORMAL)},
    {"StatelessTruncatedNormalV2", sample_shape, sample, STATELESSLY(KEYED, FLOE_TRUNCATED_NORMAL)},
    {"StatelessShuffle", floe_shape_of_first, shuffle, STATELESSLY(KEYED, FLOE_UNIFORM)},
    PARAMETERIZED("RandomGamma", FLOE_OP_RANDOM, STATEFUL, floe_sample_gamma),
    PARAMETERIZED("RandomPoissonV2", FLOE_OP_RANDOM, STATEFUL, floe_sample_poisson),
    PARAMETERIZED("StatelessRandomGammaV2", 0, SEEDED, floe_sample_gamma),
    PARAMETERIZED("StatelessRandomGammaV3", 0, KEYED, floe_sample_gamma),
    PARAMETERIZED("StatelessRandomPoisson", 0, SEEDED, floe_sample_poisson),
    {"StatelessRandomGetKeyCounter", key_counter_shape, key_counter, FLOE_OP_ANY_RANK},
    {"StatelessRandomGetKeyCounterAlg", key_counter_shape, key_counter, FLOE_OP_ANY_RANK},
    {"StatelessRandomGetAlg", floe_shape_scalars, algorithm},
    {"RngReadAndSkip", state_shape, read_and_skip,
     FLOE_OP_READS | FLOE_OP_WRITES | FLOE_OP_ANY_RANK},
    {0},
};
