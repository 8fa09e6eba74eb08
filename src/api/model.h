// A model from the inside.

#pragma once

#include "floe/model.h"
#include "session/callable.h"

struct floe_model {
  floe_callable *callable; // It holds the session.
};
