// A runtime from the inside.

#pragma once

#include "base/object.h"
#include "floe/runtime.h"
#include "runtime/context_cache.h"
#include "session/op_registry.h"

struct floe_runtime {
  floe_object object;
  floe_isa isa;
  floe_threads *threads;
  floe_context_cache *contexts;
  floe_op_registry custom_ops;
};
