// A runtime from the inside.

#pragma once

#include "base/object.h"
#include "floe/runtime.h"
#include "kernels/machine.h"

struct floe_runtime {
  floe_object object;
  floe_isa isa;
  floe_threads *threads;
};
