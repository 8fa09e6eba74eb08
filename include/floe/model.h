// Running a model.

#ifndef FLOE_MODEL_H
#define FLOE_MODEL_H

#include "floe/session.h"

#ifdef __cplusplus
extern "C" {
#endif

// A session with its default callable: the signature, or the inputs and outputs, that the options
// name. Any number of threads may run one at once.
typedef struct floe_model floe_model;

FLOE_API FLOE_MUST_USE floe_status floe_model_load(const char *path, const floe_options *options,
                                                   floe_model **model);

// The same, from a copy of the contents of a model's file: see floe_session_open_bytes.
FLOE_API FLOE_MUST_USE floe_status floe_model_load_bytes(floe_bytes contents,
                                                         const floe_options *options,
                                                         floe_model **model);

// A model with the callable for `spec` as its default, for the functions that take a model.
FLOE_API FLOE_MUST_USE floe_status floe_session_model(floe_session *session,
                                                      const floe_call_spec *spec,
                                                      floe_model **model);

// For comparing: loads a model that may be a frozen form of `like`, which was loaded with the same
// options. Of those, it takes what applies, and in a bare graph it looks for the outputs of `like`.
FLOE_API FLOE_MUST_USE floe_status floe_model_load_like(const char *path,
                                                        const floe_options *options,
                                                        const floe_model *like, floe_model **model);

// Accepts NULL.
FLOE_API void floe_model_destroy(floe_model *model);

// For other calls on the same state, and for runs with options. Both are borrowed from the model.
FLOE_API floe_session *floe_model_session(const floe_model *model);
FLOE_API floe_callable *floe_model_callable(const floe_model *model);

// In the order that floe_model_run uses. They live as long as the model.
FLOE_API floe_tensor_specs floe_model_inputs(const floe_model *model);
FLOE_API floe_tensor_specs floe_model_outputs(const floe_model *model);

// The place of the input or the output with this key, or an error that lists them all. "x" and
// "x:0" are one key.
FLOE_API FLOE_MUST_USE floe_status floe_model_find_input(const floe_model *model, const char *key,
                                                         size_t *index);
FLOE_API FLOE_MUST_USE floe_status floe_model_find_output(const floe_model *model, const char *key,
                                                          size_t *index);

// Borrows one tensor for each input, and gives the caller one for each output. A wider input of the
// right kind, such as float64 for float32, is narrowed; an integer that does not fit is an error.
// An input that has a default may be NULL. After a failure, the outputs are NULL.
FLOE_API FLOE_MUST_USE floe_status floe_model_run(floe_model *model, floe_tensor *const *inputs,
                                                  floe_tensor **outputs);

// Makes a tensor for each input from `feeds`, a list that ends with NULL of "KEY=FILE.npy",
// "KEY=FILE.npz[NAME]", "FILE.npz" (its arrays by key), "KEY=@FILE" (its bytes as one string, or
// for numbers a decoded image), "KEY=@A,@B" (a batch of such files) and "KEY=[[1,2]]", in which an
// object such as {"age": 22} stands for a tf.Example. An input that is not fed stays NULL if it has
// a default. Any other gets seeded values with `makes_up`, and is an error without. On success the
// caller owns the tensors.
FLOE_API FLOE_MUST_USE floe_status floe_model_feed(const floe_model *model,
                                                   const char *const *feeds, bool makes_up,
                                                   floe_tensor **inputs);

typedef struct floe_feed_options {
  bool makes_up;
  const char *pixels; // "LOW,HIGH": what black and white become in a float input. Or NULL: 0,255.
} floe_feed_options;

// The same, with options.
FLOE_API FLOE_MUST_USE floe_status floe_model_feed_with(const floe_model *model,
                                                        const char *const *feeds,
                                                        const floe_feed_options *options,
                                                        floe_tensor **inputs);

// Whether `path` is one of the files that the model, or one of `feeds`, is read from.
FLOE_API bool floe_model_reads(const floe_model *model, const char *const *feeds, const char *path);

// Floats agree if they differ by at most this share of the value plus that of the tensor's median
// size, or by no more than rounding is seen to move them.
#define FLOE_DEFAULT_TOLERANCE 1e-4

// How one output differs, over all runs of a comparison.
typedef struct floe_difference {
  const char *key;    // Lives as long as the first model.
  double largest;     // Absolute. Infinite where types or shapes differ, or a string does.
  int64_t mismatches; // Elements past the tolerance, in the first run that has any.
  int64_t count;      // Elements in that run, or else in the first.
  int64_t finite;     // Elements of all runs that were neither NaN nor infinite.
  char node[512];     // With mismatches, the node of the second model at which the two part.
} floe_difference;

// Runs both models several times, and fills one difference for each output of `first`. `inputs` are
// those of `first`: one that is NULL and has no default is made up, and open dimensions are also
// tried at other sizes. Random ops draw alike on both sides. Inputs and outputs are paired by key,
// or else by name. Fails if nothing differs only because outputs are empty or not finite.
FLOE_API FLOE_MUST_USE floe_status floe_model_compare(floe_model *first, floe_model *second,
                                                      floe_tensor *const *inputs, double tolerance,
                                                      floe_difference *differences);

#ifdef __cplusplus
}
#endif

#endif
