// Making statuses, and passing them up with context.

#pragma once

#include <errno.h>

#include "floe/status.h"

#define FLOE_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define FLOE_FAILURE __attribute__((cold, returns_nonnull, warn_unused_result))

// Messages start in lower case, quote names 'so', and say what to do where that is known. If that
// takes an option, floe_advise says it.
FLOE_FAILURE FLOE_PRINTF(2) floe_status floe_fail(floe_code code, const char *format, ...);

// "message: reason", where the reason is that of the current errno.
FLOE_FAILURE FLOE_PRINTF(1) floe_status floe_fail_errno(const char *format, ...);

// Needs no memory itself.
__attribute__((cold, returns_nonnull)) floe_status floe_no_memory(void);

// Takes over the error `status`, and returns it as "context: message".
FLOE_FAILURE FLOE_PRINTF(2) floe_status floe_annotate(floe_status status, const char *format, ...);

// Takes over the error `status`, and adds what the caller can do about it. The library does not
// know whether an option is a flag, a keyword or nothing at all to its caller. So `advice`, a
// string literal, names members of floe_options in braces, and floe_status_reword fills them in:
//
//   floe_advise(floe_fail(FLOE_EXISTS, "'%s' exists already", path), "pass {force} to replace it")
//
// Separate pieces of advice with "; ". Each is left out for a caller who lacks one of its options.
FLOE_FAILURE floe_status floe_advise(floe_status status, const char *advice);

// Returns from the enclosing function if the expression fails.
#define FLOE_TRY(expression)                                                                       \
  do {                                                                                             \
    floe_status failure_ = (expression);                                                           \
    if (__builtin_expect(failure_ != FLOE_OK, 0)) {                                                \
      return failure_;                                                                             \
    }                                                                                              \
  } while (0)

// As FLOE_TRY, and puts printf-style context in front of the message.
#define FLOE_TRY_IN(expression, ...)                                                               \
  do {                                                                                             \
    floe_status failure_ = (expression);                                                           \
    if (__builtin_expect(failure_ != FLOE_OK, 0)) {                                                \
      return floe_annotate(failure_, __VA_ARGS__);                                                 \
    }                                                                                              \
  } while (0)

// Returns a FLOE_INVALID error with a printf-style message unless the condition holds.
#define FLOE_REQUIRE(condition, ...)                                                               \
  do {                                                                                             \
    if (__builtin_expect(!(condition), 0)) {                                                       \
      return floe_fail(FLOE_INVALID, __VA_ARGS__);                                                 \
    }                                                                                              \
  } while (0)

// For work that may be left undone: drops any error but a lack of memory or a cancellation.
FLOE_MUST_USE floe_status floe_status_forgive(floe_status status);
