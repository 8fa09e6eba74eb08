// What the families of elementwise ops share. Such an op is an instruction for float32, if there is
// one, and a loop for the other types:
//
//   FLOE_LOOP(square, DOUBLES(UNARY, x * x) WRAPPING(UNARY, x * x))
//   FLOE_UNARY("Square", FLOE_DO_SQUARE, square),

#pragma once

#include "kernels/math/double_math.h"
#include "ops/call.h"

// Operands that lie side by side, and their result, which may be one of them.
typedef struct floe_element_span {
  int dtype; // The floe_dtype of the last operand, of which a loop need only know some.
  int64_t count;
  void *out;
  const void *in[FLOE_INSTRUCTION_OPERANDS];
  float parameter; // The op's one numeric attribute.
  floe_isa isa;
} floe_element_span;

// Returns whether it knows the type.
typedef bool floe_element_loop(floe_element_span span);

// The `variant` of these ops.
typedef struct floe_elementwise_op {
  floe_operation operation;
  floe_element_loop *loop;
  floe_status (*check)(const floe_call *call); // Of the operands' elements. May be NULL.
} floe_elementwise_op;

typedef struct floe_elementwise_attrs {
  float alpha;
  float tolerance;
  bool incompatible_shape_error;
  bool Truncate;
  const char *data_format;
  bool is_irregular;            // Whether its operands may combine otherwise than by broadcasting.
  bool has_loop;                // For its type.
  floe_element_program program; // Without steps if there is no instruction for its types.
} floe_elementwise_attrs;

extern const floe_attr_field floe_elementwise_fields[];

floe_status floe_elementwise_prepare(floe_kernel *kernel);
floe_status floe_elementwise_evaluate(floe_call *call);

// Evaluates with `in` in place of the call's operands.
floe_status floe_elementwise_apply(floe_call *call, floe_tensor *const *in, int in_count);

// The same, with a vector operand laid along `axis` of the result.
floe_status floe_elementwise_apply_along(floe_call *call, int operand, int axis);

// The rule for ops whose operands and result all have one shape.
floe_status floe_shape_same(floe_call *call);

// A program reads and writes 16-bit floats itself.
#define FLOE_ELEMENTWISE_TRAITS(operation)                                                         \
  (((operation) == FLOE_DO_NOTHING ? FLOE_OP_WIDENS : 0) | FLOE_OP_IN_PLACE | FLOE_OP_ANY_RANK)

// An entry of a family's table, which ends with the members of its floe_elementwise_op.
#define FLOE_ELEMENTWISE_WITH(name, shape, evaluate, prepare, operation, ...)                      \
  {                                                                                                \
    name, shape, evaluate, FLOE_ELEMENTWISE_TRAITS(operation), floe_elementwise_fields, prepare,   \
        &(const floe_elementwise_op) {                                                             \
      operation, __VA_ARGS__                                                                       \
    }                                                                                              \
  }
#define FLOE_ELEMENTWISE(name, shape, ...)                                                         \
  FLOE_ELEMENTWISE_WITH(name, shape, floe_elementwise_evaluate, floe_elementwise_prepare,          \
                        __VA_ARGS__)
#define FLOE_BROADCASTING(name, ...) FLOE_ELEMENTWISE(name, floe_shape_broadcasts, __VA_ARGS__)
#define FLOE_UNARY(name, ...) FLOE_ELEMENTWISE(name, floe_shape_of_first, __VA_ARGS__)

// Defines a floe_element_loop from groups of the form TYPES(FORM, expression).
#define FLOE_LOOP(name, ...)                                                                       \
  static bool name(floe_element_span span) {                                                       \
    switch (span.dtype) { __VA_ARGS__ }                                                            \
    return false;                                                                                  \
  }

// The forms. In their expression, x, y and z are the operands' elements, and `element` their type.
#define EACH(dtype, type, result_type, load, expression)                                           \
  case dtype:                                                                                      \
    for (int64_t i = 0; i < span.count; i++) {                                                     \
      typedef type element;                                                                        \
      element load;                                                                                \
      ((result_type *)span.out)[i] = (result_type)(expression);                                    \
    }                                                                                              \
    return true;
#define OPERAND(k) ((const element *)span.in[k])[i]
#define ONE_OPERAND x = OPERAND(0)
#define TWO_OPERANDS x = OPERAND(0), y = OPERAND(1)
#define THREE_OPERANDS x = OPERAND(0), y = OPERAND(1), z = OPERAND(2)
#define UNARY(dtype, type, e) EACH(dtype, type, type, ONE_OPERAND, e)
#define BINARY(dtype, type, e) EACH(dtype, type, type, TWO_OPERANDS, e)
#define TERNARY(dtype, type, e) EACH(dtype, type, type, THREE_OPERANDS, e)
#define PROPERTY(dtype, type, e) EACH(dtype, type, bool, ONE_OPERAND, e)
#define RELATION(dtype, type, e) EACH(dtype, type, bool, TWO_OPERANDS, e)
// From a complex number to a real one.
#define MEASURE(dtype, type, e) EACH(dtype, type, __typeof__(__real__ x), ONE_OPERAND, e)

// The types. An op with an instruction needs DOUBLES where another has FLOATS.
#define DOUBLES(FORM, e) FORM(FLOE_FLOAT64, double, e)
// In place of DOUBLES, for an operation that double_math.h has.
#define TUNED_DOUBLES(operation)                                                                   \
  case FLOE_FLOAT64:                                                                               \
    FLOE_PICK_TUNED(span.isa, floe_map_doubles)(operation, span.out, span.in[0], span.count);      \
    return true;
#define FLOATS(FORM, e) FORM(FLOE_FLOAT32, float, e) DOUBLES(FORM, e)
#define COMPLEXES(FORM, e)                                                                         \
  FORM(FLOE_COMPLEX64, float _Complex, e) FORM(FLOE_COMPLEX128, double _Complex, e)
#define BOOLS(FORM, e) FORM(FLOE_BOOL, uint8_t, e)
#define STRINGS(FORM, e) FORM(FLOE_STRING, floe_bytes, e)
#define SIGNED(FORM, e)                                                                            \
  FORM(FLOE_INT8, int8_t, e)                                                                       \
  FORM(FLOE_INT16, int16_t, e) FORM(FLOE_INT32, int32_t, e) FORM(FLOE_INT64, int64_t, e)
#define UNSIGNED(FORM, e)                                                                          \
  FORM(FLOE_UINT8, uint8_t, e)                                                                     \
  FORM(FLOE_UINT16, uint16_t, e) FORM(FLOE_UINT32, uint32_t, e) FORM(FLOE_UINT64, uint64_t, e)
#define INTEGERS(FORM, e) SIGNED(FORM, e) UNSIGNED(FORM, e)
// All integers, for an expression whose bits are the same with a sign and without.
#define WRAPPING(FORM, e)                                                                          \
  case FLOE_INT8:                                                                                  \
    FORM(FLOE_UINT8, uint8_t, e)                                                                   \
  case FLOE_INT16:                                                                                 \
    FORM(FLOE_UINT16, uint16_t, e)                                                                 \
  case FLOE_INT32:                                                                                 \
    FORM(FLOE_UINT32, uint32_t, e)                                                                 \
  case FLOE_INT64:                                                                                 \
    FORM(FLOE_UINT64, uint64_t, e)
