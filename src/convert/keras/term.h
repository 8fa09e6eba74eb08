// Builds graphs in the way that formulas are written.
//
//   floe_term *y = OP("Mul", x, OP("Sigmoid", x));
//
// A term is a value with its type and what is known of its shape, which the op's own shape rule
// tells. Type attributes follow from the operands.
//
// Nothing here returns a status. The builder keeps the first error, and from then on every function
// gives a placeholder term of rank 0 and adds no node. No function returns NULL, and no term
// changes once it is made.

#pragma once

#include "analysis/fact.h"
#include "ir/build.h"

// Ops that a model's layers may become, and calls of its layers.
#define FLOE_MAX_KERAS_NODES 1000000

typedef struct floe_builder floe_builder;

typedef struct floe_term {
  floe_builder *builder;
  floe_value *value;
  floe_dtype dtype;
  floe_shape shape;
  floe_tensor *fact;
  struct floe_term *mask; // Which steps of a sequence count, or NULL if all do.
} floe_term;

typedef FLOE_VECTOR(floe_term *) floe_terms;

struct floe_builder {
  floe_status status; // The first error, which whoever opened the builder takes.
  floe_arena *arena;  // For terms. It need not last as long as the module.
  floe_module *module;
  floe_graph *graph; // Where nodes go.
  const char *scope; // Their names start with this.
  size_t steps;      // Counted against FLOE_MAX_KERAS_NODES.
  floe_term failed;
  floe_facts facts;
  floe_environment environment;
  floe_context context;
};

// The builder must not move afterwards.
void floe_builder_open(floe_builder *builder, floe_arena *arena, floe_module *module);
void floe_builder_close(floe_builder *builder);

// Takes over `status`, and tells whether all is well so far.
bool floe_builder_check(floe_builder *builder, floe_status status);

// Notes an error, and gives the placeholder term.
FLOE_PRINTF(3)
floe_term *floe_builder_fail(floe_builder *builder, floe_code code, const char *format, ...);

// Counts a node, or any other unit of work, and tells whether all is well so far.
bool floe_builder_step(floe_builder *builder);

// A text in the module's arena. Empty on failure.
FLOE_PRINTF(2) const char *floe_builder_printf(floe_builder *builder, const char *format, ...);

// Appends to a vector in the builder's arena, and tells whether all is well so far.
#define FLOE_BUILDER_PUSH(builder, vector, ...)                                                    \
  floe_builder_check(builder, FLOE_PUSH((builder)->arena, vector, __VA_ARGS__))

// A short list of axes, sizes or strides.
typedef struct floe_integers {
  int count;
  int64_t items[2 * FLOE_MAX_RANK];
} floe_integers;

#define INTEGERS(...)                                                                              \
  ((floe_integers){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

// begin, begin + 1, ..., end - 1, which are axes.
floe_integers floe_integers_range(int begin, int end);

floe_attr_value floe_builder_ints(floe_builder *builder, floe_integers integers);
floe_attr_value floe_builder_shape(floe_builder *builder, const floe_shape *shape);

// Nodes.

// Adds a node called `name`, or with NULL one that is called after its op in the builder's scope.
// Gives its first result. For a node without results, the term's value is the control token.
floe_term *floe_builder_node(floe_builder *builder, const char *name, const char *op,
                             floe_attrs attrs, floe_term *const *operands, size_t count);

// For an op with at least one operand.
floe_term *floe_term_apply(const char *op, floe_attrs attrs, floe_term *const *operands,
                           size_t count);

#define TERMS(...)                                                                                 \
  (floe_term *[]){__VA_ARGS__}, sizeof((floe_term *[]){__VA_ARGS__}) / sizeof(void *)
#define ATTRS(...) ((floe_attrs)FLOE_ATTRS(__VA_ARGS__))
#define OP(op, ...) floe_term_apply(op, (floe_attrs){0}, TERMS(__VA_ARGS__))
#define OP_WITH(op, attrs, ...) floe_term_apply(op, attrs, TERMS(__VA_ARGS__))

// Another result of the node whose first result floe_builder_node gave.
floe_term *floe_term_result(floe_term *first, int index);

// The same value, with a shape that the caller knows better than the op's rule.
floe_term *floe_term_declare(floe_term *x, const floe_shape *shape);

// The same value with another mask, which may be NULL.
floe_term *floe_term_masked(floe_term *x, floe_term *mask);

// `x`, once the node of `earlier` has run.
floe_term *floe_term_after(floe_term *x, floe_term *earlier);

// Has the node of a term run once, when the model is loaded.
void floe_builder_initialize(floe_term *x);

// Constants.

// The tensor of a constant, borrowed and perhaps deferred; else NULL.
floe_tensor *floe_term_tensor(const floe_term *x);

floe_term *floe_builder_constant(floe_builder *builder, const char *name, floe_tensor *tensor);

// `data` has elements of type `from`, which become `dtype`.
floe_term *floe_builder_array(floe_builder *builder, floe_dtype dtype, const floe_shape *shape,
                              floe_dtype from, const void *data);

// A scalar of the type of `like`.
floe_term *floe_term_number(floe_term *like, double number);

// These make int32 and string constants. `beside` is any term of the same builder.
floe_term *floe_term_int(floe_term *beside, int64_t integer);
floe_term *floe_term_ints(floe_term *beside, floe_integers integers);
floe_term *floe_term_text(floe_term *beside, const char *text);

// An op whose second operand is a number: WITH_NUMBER("Mul", x, 0.5).
floe_term *floe_term_with_number(const char *op, floe_term *x, double number);
#define WITH_NUMBER floe_term_with_number

// Loops.

// Replaces each of the carried terms by its value in the next round. It may use no other term from
// outside the loop.
typedef void floe_loop_body(void *argument, floe_term *round, floe_term **carried);

// Adds a While that runs `body` so many `rounds`, and replaces the carried terms by their last
// values. Their shapes must not change.
void floe_term_loop(floe_term *rounds, floe_terms carried, floe_loop_body *body, void *argument);
