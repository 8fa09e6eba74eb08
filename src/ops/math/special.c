// The special functions behind probability distributions and signal windows.

#include <math.h>

#include "kernels/math/special.h"
#include "ops/math/elementwise.h"

FLOE_LOOP(lower_gamma, FLOATS(BINARY, floe_gamma_share(x, y, false)))
FLOE_LOOP(upper_gamma, FLOATS(BINARY, floe_gamma_share(x, y, true)))
FLOE_LOOP(beta, FLOATS(TERNARY, floe_beta_share(x, y, z)))
FLOE_LOOP(scaled_bessel0, FLOATS(UNARY, floe_scaled_bessel(0, x)))
FLOE_LOOP(scaled_bessel1, FLOATS(UNARY, floe_scaled_bessel(1, x)))
FLOE_LOOP(bessel0, FLOATS(UNARY, floe_scaled_bessel(0, x) * exp(fabs((double)x))))
FLOE_LOOP(bessel1, FLOATS(UNARY, floe_scaled_bessel(1, x) * exp(fabs((double)x))))
FLOE_LOOP(zeta, FLOATS(BINARY, floe_zeta(x, y)))
FLOE_LOOP(polygamma, FLOATS(BINARY, floe_polygamma(x, y)))
FLOE_LOOP(bessel_j0, FLOATS(UNARY, j0(x)))
FLOE_LOOP(bessel_j1, FLOATS(UNARY, j1(x)))
FLOE_LOOP(bessel_y0, FLOATS(UNARY, y0(x)))
FLOE_LOOP(bessel_y1, FLOATS(UNARY, y1(x)))

const floe_op floe_special_ops[] = {
    FLOE_BROADCASTING("Igamma", FLOE_DO_NOTHING, lower_gamma),
    FLOE_BROADCASTING("Igammac", FLOE_DO_NOTHING, upper_gamma),
    FLOE_BROADCASTING("Betainc", FLOE_DO_NOTHING, beta),
    FLOE_UNARY("BesselI0e", FLOE_DO_NOTHING, scaled_bessel0),
    FLOE_UNARY("BesselI1e", FLOE_DO_NOTHING, scaled_bessel1),
    FLOE_UNARY("BesselI0", FLOE_DO_NOTHING, bessel0),
    FLOE_UNARY("BesselI1", FLOE_DO_NOTHING, bessel1),
    FLOE_UNARY("BesselJ0", FLOE_DO_NOTHING, bessel_j0),
    FLOE_UNARY("BesselJ1", FLOE_DO_NOTHING, bessel_j1),
    FLOE_UNARY("BesselY0", FLOE_DO_NOTHING, bessel_y0),
    FLOE_UNARY("BesselY1", FLOE_DO_NOTHING, bessel_y1),
    FLOE_BROADCASTING("Zeta", FLOE_DO_NOTHING, zeta),
    FLOE_BROADCASTING("Polygamma", FLOE_DO_NOTHING, polygamma),
    {0},
};
