// Ops that are there for a graph's author: assertions, and prints, which stay silent.

#include "base/decimal.h"
#include "ops/call.h"
#include "tensor/convert.h"

// Elements of one operand that a message shows at most.
#define MAX_SHOWN 100

typedef struct {
  int64_t summarize;
} assert_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(assert_attrs, summarize), {0}};

static void show_element(floe_buffer *text, const floe_tensor *tensor, int64_t index) {
  if (tensor->dtype == FLOE_STRING) {
    floe_bytes string = ((const floe_bytes *)tensor->data)[index];
    floe_buffer_printf(text, "%.*s", FLOE_SHOW(string));
  } else if (floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX)) {
    floe_buffer_append_text(text,
                            floe_decimal_show_float((float)floe_tensor_number(tensor, index)).text);
  } else {
    floe_buffer_printf(text, "%" PRId64, floe_tensor_integer(tensor, index));
  }
}

static floe_status condition_shape(floe_call *call) {
  return floe_call_require_rank(call, 0, 0);
}

static floe_status check_condition(floe_call *call) {
  if (*(const bool *)call->in[0]->data) {
    return FLOE_OK;
  }
  int64_t limit = ((const assert_attrs *)call->attrs)->summarize;
  limit = limit < 0 ? MAX_SHOWN : FLOE_MIN(limit, MAX_SHOWN);
  FLOE_SCOPED_BUFFER(text);
  for (int i = 1; i < call->in_count; i++) {
    const floe_tensor *tensor = call->in[i];
    int64_t count = floe_dtype_size(tensor->dtype) ? FLOE_MIN(tensor->count, limit) : 0;
    floe_buffer_append_text(&text, " [");
    for (int64_t k = 0; k < count; k++) {
      floe_buffer_append_text(&text, k ? " " : "");
      show_element(&text, tensor, k);
    }
    floe_buffer_append_text(&text, count < tensor->count ? "...]" : "]");
  }
  return floe_fail(FLOE_INVALID, "assertion failed:%s", floe_buffer_text(&text));
}

static floe_status pass_on(floe_call *call) {
  if (call->out_count) {
    floe_call_forward(call, 0, call->in[0]);
  }
  return FLOE_OK;
}

const floe_op floe_check_ops[] = {
    {"Assert", condition_shape, check_condition, FLOE_OP_CHECKS | FLOE_OP_ANY_TYPE, fields},
    {"Print", floe_shape_of_first, pass_on,
     FLOE_OP_OWN_RESULTS | FLOE_OP_LAZY | FLOE_OP_ANY_TYPE | FLOE_OP_ANY_RANK},
    {"PrintV2", condition_shape, pass_on, FLOE_OP_CHECKS},
    {0},
};
