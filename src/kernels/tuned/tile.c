// The microkernel of products and convolutions.

#include "kernels/simd.h"
