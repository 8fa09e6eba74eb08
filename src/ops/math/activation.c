// Activation functions, and the gradients that training graphs hold.

#include <tgmath.h>

#include "ops/math/elementwise.h"

FLOE_LOOP(relu, DOUBLES(UNARY, x < 0 ? 0 : x) SIGNED(UNARY, x < 0 ? 0 : x) UNSIGNED(UNARY, x))
FLOE_LOOP(relu6,
          DOUBLES(UNARY, x < 0 ? 0 : FLOE_MIN(6, x)) INTEGERS(UNARY, x > 0 ? FLOE_MIN(6, x) : 0))
FLOE_LOOP(leaky_relu, DOUBLES(UNARY, x > 0 ? x : x * span.parameter))
FLOE_LOOP(elu, DOUBLES(UNARY, x < 0 ? expm1(x) : x))
FLOE_LOOP(selu, DOUBLES(UNARY, x < 0 ? FLOE_SELU_DEPTH * expm1(x) : FLOE_SELU_SCALE * x))
FLOE_LOOP(sigmoid, TUNED_DOUBLES(FLOE_DO_SIGMOID) COMPLEXES(UNARY, 1 / (1 + exp(-x))))
FLOE_LOOP(softplus, TUNED_DOUBLES(FLOE_DO_SOFTPLUS))
FLOE_LOOP(softsign, DOUBLES(UNARY, x / (fabs(x) + 1)))

// Here x is the gradient that arrives, and y the activation's input or, for ELU and SELU, output.
FLOE_LOOP(relu_gradient, DOUBLES(BINARY, (y > 0) * x))
FLOE_LOOP(relu6_gradient, FLOATS(BINARY, (y > 0 && y < 6) * x))
FLOE_LOOP(leaky_relu_gradient, FLOATS(BINARY, y > 0 ? x : x * span.parameter))
FLOE_LOOP(elu_gradient, FLOATS(BINARY, y < 0 ? (y + 1) * x : x))
FLOE_LOOP(selu_gradient, FLOATS(BINARY, (y < 0 ? y + FLOE_SELU_DEPTH : FLOE_SELU_SCALE) * x))
FLOE_LOOP(softplus_gradient, FLOATS(BINARY, x / (exp(-y) + 1)))
FLOE_LOOP(softsign_gradient, FLOATS(BINARY, x / ((fabs(y) + 1) * (fabs(y) + 1))))

// Here x is the function's output, and y the gradient that arrives.
FLOE_LOOP(sigmoid_gradient, FLOATS(BINARY, (1 - x) * x * y))
FLOE_LOOP(tanh_gradient, FLOATS(BINARY, (1 - x * x) * y))
FLOE_LOOP(sqrt_gradient, FLOATS(BINARY, y / 2 / x))
FLOE_LOOP(rsqrt_gradient, FLOATS(BINARY, -(y *x) * (x * x) / 2))
FLOE_LOOP(reciprocal_gradient, FLOATS(BINARY, -(x *x) * y))

#define GRADIENT(name, ...) FLOE_ELEMENTWISE(name, floe_shape_same, __VA_ARGS__)

const floe_op floe_activation_ops[] = {
    FLOE_UNARY("Relu", FLOE_DO_RELU, relu),
    FLOE_UNARY("Relu6", FLOE_DO_RELU6, relu6),
    FLOE_UNARY("LeakyRelu", FLOE_DO_LEAKY_RELU, leaky_relu),
    FLOE_UNARY("Elu", FLOE_DO_ELU, elu),
    FLOE_UNARY("Selu", FLOE_DO_SELU, selu),
    FLOE_UNARY("Sigmoid", FLOE_DO_SIGMOID, sigmoid),
    FLOE_UNARY("Softplus", FLOE_DO_SOFTPLUS, softplus),
    FLOE_UNARY("Softsign", FLOE_DO_SOFTSIGN, softsign),
    GRADIENT("ReluGrad", FLOE_DO_RELU_GRADIENT, relu_gradient),
    GRADIENT("Relu6Grad", FLOE_DO_NOTHING, relu6_gradient),
    GRADIENT("LeakyReluGrad", FLOE_DO_NOTHING, leaky_relu_gradient),
    GRADIENT("EluGrad", FLOE_DO_NOTHING, elu_gradient),
    GRADIENT("SeluGrad", FLOE_DO_NOTHING, selu_gradient),
    GRADIENT("SoftplusGrad", FLOE_DO_NOTHING, softplus_gradient),
    GRADIENT("SoftsignGrad", FLOE_DO_NOTHING, softsign_gradient),
    GRADIENT("SigmoidGrad", FLOE_DO_NOTHING, sigmoid_gradient),
    GRADIENT("TanhGrad", FLOE_DO_NOTHING, tanh_gradient),
    GRADIENT("SqrtGrad", FLOE_DO_NOTHING, sqrt_gradient),
    GRADIENT("RsqrtGrad", FLOE_DO_NOTHING, rsqrt_gradient),
    GRADIENT("InvGrad", FLOE_DO_NOTHING, reciprocal_gradient),
    GRADIENT("ReciprocalGrad", FLOE_DO_NOTHING, reciprocal_gradient),
    {0},
};
