// StringFormat: tensors as tf.print shows them.

#include "base/decimal.h"
#include "ops/text/text.h"
#include "tensor/convert.h"

typedef struct {
  floe_bytes template;
  floe_bytes placeholder;
  int64_t summarize;
} format_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(format_attrs, template),
                                         FLOE_FIELD(format_attrs, placeholder),
                                         FLOE_FIELD(format_attrs, summarize),
                                         {0}};

static void show_quoted(floe_bytes string, floe_buffer *text) {
  static const char escaped[] = "\n\r\t\"'\\";
  floe_buffer_append_char(text, '"');
  for (size_t i = 0; i < string.size; i++) {
    uint8_t byte = (uint8_t)string.data[i];
    const char *special = memchr(escaped, byte, sizeof escaped - 1);
    if (special) {
      floe_buffer_printf(text, "\\%c", "nrt\"'\\"[special - escaped]);
    } else {
      floe_buffer_printf(text, byte < ' ' || byte == 0x7f ? "\\%03o" : "%c", byte);
    }
  }
  floe_buffer_append_char(text, '"');
}

// With the digits that the type always holds, or else with those that always tell its values apart.
static void show_real(double number, bool is_double, floe_buffer *text) {
  size_t start = text->size;
  double parsed = 0;
  floe_decimal_printf(text, "%.*g", is_double ? 15 : 6, number);
  if (!text->failed &&
      floe_decimal_parse(floe_bytes_skip(floe_buffer_bytes(text), start), &parsed) &&
      (is_double ? parsed : (float)parsed) != number) {
    text->size = start;
    floe_decimal_printf(text, "%.*g", is_double ? 17 : 9, number);
  }
}

static void show_element(const floe_tensor *tensor, int64_t index, floe_buffer *text) {
  if (tensor->dtype == FLOE_STRING) {
    show_quoted(((const floe_bytes *)tensor->data)[index], text);
  } else if (floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT)) {
    show_real(floe_tensor_number(tensor, index), tensor->dtype == FLOE_FLOAT64, text);
  } else {
    floe_buffer_printf(text, tensor->dtype == FLOE_UINT64 ? "%" PRIu64 : "%" PRId64,
                       floe_tensor_integer(tensor, index));
  }
}

// What comes between two items along `axis`.
static void show_spacing(int axis, int rank, floe_buffer *text) {
  for (int line = axis + 1; line < rank; line++) {
    floe_buffer_append_char(text, '\n');
  }
  floe_buffer_printf(text, "%*s", axis + 1 == rank ? 1 : axis + 1, "");
}

// Shows part `index` of those along the axes before `axis`, with `edge` items at either end.
static void show_part(const floe_tensor *tensor, int axis, int64_t index, int64_t edge,
                      floe_buffer *text) {
  int rank = tensor->shape.rank;
  if (axis == rank) {
    show_element(tensor, index, text);
    return;
  }
  int64_t count = tensor->shape.dims[axis];
  floe_buffer_append_char(text, '[');
  for (int64_t i = 0; i < count; i++) {
    bool starts_gap = i == edge && count - edge > edge;
    if (i > 0 || starts_gap) {
      show_spacing(axis, rank, text);
    }
    if (starts_gap) {
      floe_buffer_append_text(text, "...");
      i = count - edge - 1;
    } else {
      show_part(tensor, axis + 1, index * count + i, edge, text);
    }
  }
  floe_buffer_append_char(text, ']');
}

// TensorFlow cannot show complex numbers. It puts a mark for each, up to `limit`.
static void show_marks(const floe_tensor *tensor, int64_t limit, floe_buffer *text) {
  int64_t count = limit < 0 ? tensor->count : FLOE_MIN(limit, tensor->count);
  bool has_brackets = tensor->shape.rank > 0;
  floe_buffer_append_text(text, has_brackets ? "[" : "");
  for (int64_t i = 0; i < count; i++) {
    floe_buffer_append_text(text, i ? " ?" : "?");
  }
  floe_buffer_append_text(text, count < tensor->count ? "..." : "");
  floe_buffer_append_text(text, has_brackets ? "]" : "");
}

static floe_status fill_template(floe_call *call, int64_t index, void *state, floe_buffer *text) {
  (void)index;
  (void)state;
  const format_attrs *attrs = call->attrs;
  floe_bytes rest = attrs->template;
  floe_bytes mark = attrs->placeholder;
  FLOE_REQUIRE(mark.size, "'placeholder' is empty");
  for (int i = 0; i <= call->in_count; i++) {
    const char *found = memmem(rest.data, rest.size, mark.data, mark.size);
    FLOE_REQUIRE(!found == (i == call->in_count), "the template must have %d placeholders",
                 call->in_count);
    floe_buffer_append(text, rest.data, found ? (size_t)(found - rest.data) : rest.size);
    if (found) {
      const floe_tensor *tensor = call->in[i];
      if (floe_dtype_is(tensor->dtype, FLOE_KIND_COMPLEX)) {
        show_marks(tensor, attrs->summarize, text);
      } else {
        show_part(tensor, 0, 0, tensor->count ? attrs->summarize : 0, text);
      }
      rest = floe_bytes_skip(rest, (size_t)(found - rest.data) + mark.size);
    }
  }
  return FLOE_OK;
}

static floe_status format(floe_call *call) {
  return floe_text_fill(call, fill_template, NULL);
}

const floe_op floe_format_ops[] = {
    {"StringFormat", floe_shape_scalars, format, FLOE_OP_ANY_RANK, fields},
    {0},
};
