// A fast Fourier transform needs tables of sines and cosines, which depend on its length. Most
// nodes transform the same length in every call, so each keeps its tables in a cache.

#pragma once

#include "kernels/math/fft.h"
#include "ops/call.h"

// A member of an op's attrs. It keeps the tables of the first length that it is asked for.
typedef _Atomic(floe_fft *) floe_fft_cache;

FLOE_MUST_USE floe_status floe_fft_cache_prepare(floe_kernel *kernel, floe_fft_cache *cache);

// The tables are valid during the call. `is_real` must be the same in every call.
FLOE_MUST_USE floe_status floe_fft_cache_find(const floe_call *call, floe_fft_cache *cache,
                                              int64_t length, bool is_real, const floe_fft **fft);
