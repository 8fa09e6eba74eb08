// Logic on bools, and on the bits of integers.

#include "ops/math/elementwise.h"

FLOE_LOOP(conjunction, WRAPPING(BINARY, (x & y)) BOOLS(BINARY, (x & y)))
FLOE_LOOP(disjunction, WRAPPING(BINARY, x | y) BOOLS(BINARY, x | y))
FLOE_LOOP(exclusion, WRAPPING(BINARY, x ^ y))
FLOE_LOOP(complement, WRAPPING(UNARY, ~x) BOOLS(UNARY, x ^ 1))

// A distance is held to those that the type has.
#define DISTANCE (y > 0 ? FLOE_MIN((uint64_t)y, 8 * sizeof x - 1) : 0)

FLOE_LOOP(shift_left, INTEGERS(BINARY, (uint64_t)x << DISTANCE))
FLOE_LOOP(shift_right, INTEGERS(BINARY, x >> DISTANCE))

#define TALLY(dtype, type, e) EACH(dtype, type, uint8_t, ONE_OPERAND, e)

FLOE_LOOP(count_bits, WRAPPING(TALLY, __builtin_popcountll(x)))

const floe_op floe_bitwise_ops[] = {
    FLOE_BROADCASTING("LogicalAnd", FLOE_DO_MULTIPLY, conjunction),
    FLOE_BROADCASTING("LogicalOr", FLOE_DO_MAXIMUM, disjunction),
    FLOE_UNARY("LogicalNot", FLOE_DO_NOT, complement),
    FLOE_BROADCASTING("BitwiseAnd", FLOE_DO_NOTHING, conjunction),
    FLOE_BROADCASTING("BitwiseOr", FLOE_DO_NOTHING, disjunction),
    FLOE_BROADCASTING("BitwiseXor", FLOE_DO_NOTHING, exclusion),
    FLOE_UNARY("Invert", FLOE_DO_NOTHING, complement),
    FLOE_BROADCASTING("LeftShift", FLOE_DO_NOTHING, shift_left),
    FLOE_BROADCASTING("RightShift", FLOE_DO_NOTHING, shift_right),
    FLOE_UNARY("PopulationCount", FLOE_DO_NOTHING, count_bits),
    {0},
};
