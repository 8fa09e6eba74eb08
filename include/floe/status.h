// How every floe function reports failure.

#ifndef FLOE_STATUS_H
#define FLOE_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

#define FLOE_API __attribute__((visibility("default")))
#define FLOE_MUST_USE __attribute__((warn_unused_result))

// FLOE_OK, or an error that its receiver owns and frees with floe_status_free.
typedef struct floe_error *floe_status;
#define FLOE_OK ((floe_status)0)

typedef enum floe_code {
  FLOE_NO_ERROR,
  FLOE_INVALID,     // A model, a tensor or an argument breaks a rule.
  FLOE_NOT_FOUND,   // A file, a name or a checkpoint key does not exist.
  FLOE_EXISTS,      // The output is there already.
  FLOE_DAMAGED,     // A file is truncated or fails its checksum.
  FLOE_UNSUPPORTED, // The input is valid, and floe cannot do this with it.
  FLOE_LIMIT,       // The input is past one of floe's limits.
  FLOE_NO_MEMORY,
  FLOE_IO,
  FLOE_CANCELLED,
  FLOE_TIMED_OUT,    // A run passed its timeout.
  FLOE_NOT_READY,    // A variable or a table is read before anything has set it.
  FLOE_OUT_OF_RANGE, // An op has no input or result with the index that a caller gave.
} floe_code;

FLOE_API floe_code floe_status_code(floe_status status);

// One line without control characters, valid until the status is freed.
FLOE_API const char *floe_status_message(floe_status status);

// A message may end in advice that names options, as the members of floe_options are called. A
// program whose users know them by other names, or lack some, says so in a list of these.
typedef struct floe_option_name {
  const char *member; // "shapes". NULL ends the list.
  const char *name;   // "--shape"
} floe_option_name;

// The message with its options called by `names`, and without the advice that needs an option which
// is not among them. The caller frees it with free. NULL if memory is short.
FLOE_API char *floe_status_reword(floe_status status, const floe_option_name *names);

// Accepts FLOE_OK.
FLOE_API void floe_status_free(floe_status status);

#ifdef __cplusplus
}
#endif

#endif
