#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "shell.h"

typedef struct payload {
  char *key;
  char *value;
  struct payload *next;
} payload;

struct TSL_Status {
  TF_Code code;
  char *message; // NULL for none.
  payload *payloads;
};

void succeed(TF_Status *status) {
  if (!status || status->code == TF_OK) {
    return;
  }
  while (status->payloads) {
    payload *first = status->payloads;
    status->payloads = first->next;
    free(first->key);
    free(first->value);
    free(first);
  }
  free(status->message);
  *status = (TF_Status){TF_OK};
}

void fail(TF_Status *status, TF_Code code, const char *format, ...) {
  if (!status) {
    return;
  }
  // The arguments may hold the status's old message, so that is freed afterwards.
  char *message;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&message, format, arguments);
  va_end(arguments);
  succeed(status);
  *status = (TF_Status){code, size < 0 ? NULL : message};
}

static TF_Code code_of(floe_status result) {
  switch (floe_status_code(result)) {
  case FLOE_INVALID:
    return TF_INVALID_ARGUMENT;
  case FLOE_NOT_FOUND:
    return TF_NOT_FOUND;
  case FLOE_EXISTS:
    return TF_ALREADY_EXISTS;
  case FLOE_DAMAGED:
    return TF_DATA_LOSS;
  case FLOE_UNSUPPORTED:
    return TF_UNIMPLEMENTED;
  case FLOE_LIMIT:
  case FLOE_NO_MEMORY:
    return TF_RESOURCE_EXHAUSTED;
  case FLOE_CANCELLED:
    return TF_CANCELLED;
  case FLOE_TIMED_OUT:
    return TF_DEADLINE_EXCEEDED;
  case FLOE_NOT_READY:
    return TF_FAILED_PRECONDITION;
  case FLOE_OUT_OF_RANGE:
    return TF_OUT_OF_RANGE;
  default:
    return TF_UNKNOWN;
  }
}

// A caller of this library has none of floe's options, so advice that needs one is left out.
static bool report_as(TF_Status *status, floe_status result, TF_Code code) {
  char *message = floe_status_reword(result, (floe_option_name[]){{NULL}});
  fail(status, code, "%s", message ? message : floe_status_message(result));
  free(message);
  floe_status_free(result);
  return false;
}

bool report(TF_Status *status, floe_status result) {
  if (result) {
    return report_as(status, result, code_of(result));
  }
  succeed(status);
  return true;
}

bool report_parse(TF_Status *status, floe_status result) {
  if (floe_status_code(result) == FLOE_DAMAGED) {
    return report_as(status, result, TF_INVALID_ARGUMENT);
  }
  return report(status, result);
}

TF_Status *TF_NewStatus(void) {
  return calloc(1, sizeof(TF_Status));
}

void TF_DeleteStatus(TF_Status *status) {
  succeed(status);
  free(status);
}

void TF_SetStatus(TF_Status *status, TF_Code code, const char *message) {
  if (code == TF_OK) {
    succeed(status);
  } else {
    fail(status, code, "%s", message ? message : "");
  }
}

void TF_SetPayload(TF_Status *status, const char *key, const char *value) {
  if (status->code == TF_OK) {
    return;
  }
  payload **place = &status->payloads;
  while (*place && strcmp((*place)->key, key) != 0) {
    place = &(*place)->next;
  }
  payload made = {strdup(key), strdup(value), *place ? (*place)->next : NULL};
  if (made.key && made.value && !*place) {
    *place = calloc(1, sizeof **place);
  }
  if (made.key && made.value && *place) {
    payload old = **place;
    **place = made;
    made = old;
  }
  free(made.key);
  free(made.value);
}

void TF_ForEachPayload(const TF_Status *status, TSL_PayloadVisitor visitor, void *capture) {
  for (const payload *each = status->payloads; each; each = each->next) {
    visitor(each->key, each->value, capture);
  }
}

static TF_Code code_of_errno(int number) {
  static const struct {
    TF_Code code;
    int numbers[14]; // They end with 0.
  } groups[] = {
      {TF_INVALID_ARGUMENT,
       {EINVAL, ENAMETOOLONG, E2BIG, EDESTADDRREQ, EDOM, EFAULT, EILSEQ, ENOPROTOOPT, ENOTSOCK,
        ENOTTY, EPROTOTYPE, ESPIPE}},
      {TF_DEADLINE_EXCEEDED, {ETIMEDOUT, ETIME}},
      {TF_NOT_FOUND, {ENODEV, ENOENT, ENXIO, ESRCH}},
      {TF_ALREADY_EXISTS, {EEXIST, EADDRNOTAVAIL, EALREADY}},
      {TF_PERMISSION_DENIED, {EPERM, EACCES, EROFS}},
      {TF_FAILED_PRECONDITION,
       {ENOTEMPTY, EISDIR, ENOTDIR, EADDRINUSE, EBADF, EBUSY, ECHILD, EISCONN, ENOTCONN, EPIPE,
        ETXTBSY}},
      {TF_RESOURCE_EXHAUSTED, {ENOSPC, EDQUOT, EMFILE, EMLINK, ENFILE, ENOBUFS, ENOMEM}},
      {TF_OUT_OF_RANGE, {EFBIG, EOVERFLOW, ERANGE}},
      {TF_UNIMPLEMENTED, {ENOSYS, ENOTSUP, EAFNOSUPPORT, EPROTONOSUPPORT, EXDEV}},
      {TF_UNAVAILABLE,
       {EAGAIN, ECONNREFUSED, ECONNABORTED, ECONNRESET, EINTR, EHOSTDOWN, EHOSTUNREACH, ENETDOWN,
        ENETRESET, ENETUNREACH, ENOLCK}},
      {TF_ABORTED, {EDEADLK, ESTALE}},
      {TF_CANCELLED, {ECANCELED}},
  };
  for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
    for (const int *each = groups[i].numbers; *each; each++) {
      if (*each == number) {
        return groups[i].code;
      }
    }
  }
  return TF_UNKNOWN;
}

void TF_SetStatusFromIOError(TF_Status *status, int error_code, const char *context) {
  if (error_code == 0) {
    succeed(status);
  } else {
    fail(status, code_of_errno(error_code), "%s; %s", context, strerror(error_code));
  }
}

TF_Code TF_GetCode(const TF_Status *status) {
  return status->code;
}

const char *TF_Message(const TF_Status *status) {
  return status->message ? status->message : "";
}
