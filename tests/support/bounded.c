#include "support/bounded.h"

#include <float.h>
#include <math.h>

// One rounding, as a share of the result. A running sum of n terms is within n of these of the sum
// of their magnitudes. A longer sum than LONG_SUM must do as well as one of that length.
#define ROUNDING (FLT_EPSILON / 2)
#define LONG_SUM 256
// What any op is allowed beyond that.
#define OP_ERROR (6 * ROUNDING)

// A sum of products.
typedef struct {
  bounded_number total; // With the error that the factors bring along.
  double magnitude;
  int64_t terms;
  bool has_fractions;
} sum;

static const bounded_number zero = {0};
static const bounded_number one = {1};

static bool is_integer(bounded_number x) {
  return x.error == 0 && fabs(x.value) <= 0x1p24 && x.value == (int32_t)x.value;
}

static void add_term(sum *self, bounded_number a, bounded_number b) {
  double term = a.value * b.value;
  self->total.value += term;
  self->total.error += fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error;
  self->magnitude += fabs(term);
  self->terms++;
  self->has_fractions = self->has_fractions || (term != 0 && !(is_integer(a) && is_integer(b)));
}

static double sum_error(int64_t terms) {
  return (double)FLOE_MIN(terms, LONG_SUM) * ROUNDING + OP_ERROR;
}

static bounded_number end_sum(const sum *self) {
  bounded_number result = self->total;
  if (!isfinite(result.value)) {
    return (bounded_number){result.value};
  }
  if (self->magnitude > FLT_MAX) {
    result.error = INFINITY;
  } else if (self->has_fractions || self->magnitude > 0x1p24) {
    result.error += sum_error(self->terms) * self->magnitude + FLT_MIN;
  }
  return result;
}

static bounded_number plus(bounded_number a, bounded_number b, double sign) {
  sum total = {0};
  add_term(&total, a, one);
  add_term(&total, b, (bounded_number){sign});
  return end_sum(&total);
}

static bounded_number times(bounded_number a, bounded_number b) {
  sum total = {0};
  add_term(&total, a, b);
  return end_sum(&total);
}

static bounded new_value(bounded_graph *graph, const floe_shape *shape) {
  bounded made = {.shape = *shape, .count = floe_shape_count(shape)};
  assert_ok(FLOE_NEW(graph->arena, made.items, made.count));
  return made;
}

static bounded value_of(bounded_graph *graph, const floe_tensor *tensor) {
  bounded made = new_value(graph, &tensor->shape);
  for (int64_t i = 0; i < made.count; i++) {
    made.items[i].value = ((const float *)tensor->data)[i];
  }
  return made;
}

// Starts a node's line.
static void name_node(bounded_graph *graph, bounded *value) {
  assert_ok(floe_arena_printf(graph->arena, &value->name, "%%n%03d", graph->node_count));
  floe_buffer_printf(graph->text, "%s%s = ", graph->node_count ? "\n" : "tfg.graph {\n",
                     value->name);
  graph->node_count++;
}

bounded bounded_node(bounded_graph *graph, bounded equal, const char *format, ...) {
  char line[512];
  va_list arguments;
  va_start(arguments, format);
  assert_in_range(vsnprintf(line, sizeof line, format, arguments), 0, sizeof line - 1);
  va_end(arguments);
  name_node(graph, &equal);
  floe_buffer_append_text(graph->text, line);
  return equal;
}

static void print_dims(floe_buffer *text, const floe_shape *shape) {
  for (int i = 0; i < shape->rank; i++) {
    floe_buffer_printf(text, "%s%" PRId64, i ? "x" : "", shape->dims[i]);
  }
}

bounded bounded_input(bounded_graph *graph, floe_tensor *tensor) {
  bounded made = bounded_node(graph, value_of(graph, tensor), "Placeholder");
  floe_buffer_append_text(graph->text, " {dtype = f32, shape = #tf_type.shape<");
  print_dims(graph->text, &made.shape);
  floe_buffer_append_text(graph->text, ">}");
  graph->input_names[graph->input_count] = made.name + 1;
  graph->inputs[graph->input_count++] = tensor;
  return made;
}

bounded bounded_constant(bounded_graph *graph, const floe_tensor *tensor) {
  static const char digits[] = "0123456789ABCDEF";
  bounded made = bounded_node(graph, value_of(graph, tensor), "Const {value = dense<\"0x");
  for (size_t i = 0; i < floe_tensor_size(tensor); i++) {
    uint8_t byte = ((const uint8_t *)tensor->data)[i];
    floe_buffer_append_text(graph->text, (char[]){digits[byte / 16], digits[byte % 16], 0});
  }
  floe_buffer_append_text(graph->text, "\"> : tensor<");
  print_dims(graph->text, &made.shape);
  floe_buffer_append_text(graph->text, "xf32>}");
  return made;
}

bounded bounded_scalar(bounded_graph *graph, float value) {
  bounded made = new_value(graph, FLOE_SCALAR);
  made.items->value = value;
  return bounded_node(graph, made, "Const {value = dense<%.9e> : tensor<f32>}", value);
}

// Returns the node's name.
static const char *add_integers(bounded_graph *graph, const int64_t *items, int count) {
  bounded made = bounded_node(graph, (bounded){0}, "Const {value = dense<[");
  for (int i = 0; i < count; i++) {
    floe_buffer_printf(graph->text, "%s%" PRId64, i ? ", " : "", items[i]);
  }
  floe_buffer_printf(graph->text, "]> : tensor<%dxi32>}", count);
  return made.name;
}

// The element that `x` gives to element `index` when it is broadcast to `shape`.
static bounded_number broadcast_item(const bounded *x, const floe_shape *shape, int64_t index) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (int back = 1; back <= x->shape.rank; back++) {
    int64_t size = x->shape.dims[x->shape.rank - back];
    offset += index % size * stride;
    stride *= size;
    index /= shape->dims[shape->rank - back];
  }
  return x->items[offset];
}

bounded bounded_binary(bounded_graph *graph, const char *op, bounded a, bounded b) {
  floe_shape shape;
  assert_ok(floe_shape_broadcast(&a.shape, &b.shape, &shape));
  bounded made = new_value(graph, &shape);
  bool multiplies = floe_text_equal(op, "Mul");
  bool squares = floe_text_equal(op, "SquaredDifference");
  double sign = floe_text_equal(op, "AddV2") ? 1 : -1;
  for (int64_t i = 0; i < made.count; i++) {
    bounded_number left = broadcast_item(&a, &shape, i);
    bounded_number right = broadcast_item(&b, &shape, i);
    bounded_number result = multiplies ? times(left, right) : plus(left, right, sign);
    made.items[i] = squares ? times(result, result) : result;
  }
  return bounded_node(graph, made, "%s(%s, %s)", op, a.name, b.name);
}

static double relu(double x) {
  return x < 0 ? 0 : x;
}

static double relu6(double x) {
  return x > 6 ? 6 : relu(x);
}

static double sigmoid(double x) {
  return 1 / (1 + exp(-x));
}

static double inverse_root(double x) {
  return 1 / sqrt(x);
}

// Each is monotonic, so its error is largest at an end of its argument's range.
static const struct {
  const char *op;
  double (*function)(double);
  bool rounds;
} functions[] = {{"Relu", relu, false}, {"Relu6", relu6, false}, {"Sigmoid", sigmoid, true},
                 {"Tanh", tanh, true},  {"Erfc", erfc, true},    {"Rsqrt", inverse_root, true}};

bounded bounded_unary(bounded_graph *graph, const char *op, bounded x) {
  size_t kind = 0;
  while (!floe_text_equal(functions[kind].op, op)) {
    assert_true(++kind < FLOE_COUNT(functions));
  }
  double (*function)(double) = functions[kind].function;
  bounded made = new_value(graph, &x.shape);
  for (int64_t i = 0; i < made.count; i++) {
    bounded_number at = x.items[i];
    double value = function(at.value);
    double error = fabs(function(at.value + at.error) - function(at.value - at.error));
    if (functions[kind].rounds && at.value != 0) {
      // As if the argument were rounded too.
      error += fabs(function(at.value * (1 + OP_ERROR)) - value) + OP_ERROR * fabs(value) + FLT_MIN;
    }
    made.items[i] = (bounded_number){value, isnan(error) ? INFINITY : error};
  }
  return bounded_node(graph, made, "%s(%s)", op, x.name);
}

bounded bounded_reduce(bounded_graph *graph, const char *op, bounded x, int first, int end) {
  int64_t length = floe_shape_span(&x.shape, first, end);
  int64_t inner = floe_shape_span(&x.shape, end, x.shape.rank);
  int64_t axes[FLOE_MAX_RANK];
  floe_shape shape = x.shape;
  for (int axis = first; axis < end; axis++) {
    axes[axis - first] = axis;
    shape.dims[axis] = 1;
  }
  bounded made = new_value(graph, &shape);
  bounded_number share = {floe_text_equal(op, "Mean") ? 1 / (double)length : 1};
  for (int64_t i = 0; i < made.count; i++) {
    sum total = {0};
    for (int64_t k = 0; k < length; k++) {
      add_term(&total, x.items[(i / inner * length + k) * inner + i % inner], one);
    }
    made.items[i] = times(end_sum(&total), share);
  }
  return bounded_node(graph, made, "%s(%s, %s) {keep_dims = true}", op, x.name,
                      add_integers(graph, axes, end - first));
}

// A share is largest where its own logit is highest and all others are lowest, and the reverse.
static void softmax_row(const bounded_number *logits, int64_t length, bounded_number *shares) {
  double largest = -INFINITY;
  for (int64_t i = 0; i < length; i++) {
    largest = fmax(largest, logits[i].value);
  }
  double total = 0;
  double lowest = 0;
  double highest = 0;
  for (int64_t i = 0; i < length; i++) {
    bounded_number shifted = shares[i] = plus(logits[i], (bounded_number){largest}, -1);
    total += exp(shifted.value);
    lowest += exp(shifted.value - shifted.error);
    highest += exp(shifted.value + shifted.error);
  }
  for (int64_t i = 0; i < length; i++) {
    bounded_number shifted = shares[i];
    double value = exp(shifted.value) / total;
    double high = fmin(exp(shifted.value + shifted.error) / lowest, 1);
    double low = fmax(exp(shifted.value - shifted.error) / highest, 0);
    shares[i] = (bounded_number){value, high - low + sum_error(length) * value + FLT_MIN};
  }
}

bounded bounded_softmax(bounded_graph *graph, bounded x) {
  bounded made = new_value(graph, &x.shape);
  int64_t length = x.shape.dims[x.shape.rank - 1];
  for (int64_t start = 0; start < x.count; start += length) {
    softmax_row(x.items + start, length, made.items + start);
  }
  return bounded_node(graph, made, "Softmax(%s)", x.name);
}

bounded bounded_product(bounded_graph *graph, bounded a, bounded b, bool transpose_b) {
  floe_shape shape = a.shape;
  int64_t rows = shape.dims[shape.rank - 2];
  int64_t depth = shape.dims[shape.rank - 1];
  int64_t columns = shape.dims[shape.rank - 1] = b.shape.dims[shape.rank - 1 - transpose_b];
  bounded made = new_value(graph, &shape);
  for (int64_t i = 0; i < made.count; i++) {
    int64_t row = i / columns;
    int64_t column = i % columns;
    const bounded_number *matrix = b.items + row / rows * depth * columns;
    sum total = {0};
    for (int64_t k = 0; k < depth; k++) {
      add_term(&total, a.items[row * depth + k],
               matrix[transpose_b ? column * depth + k : k * columns + column]);
    }
    made.items[i] = end_sum(&total);
  }
  return bounded_node(graph, made,
                      shape.rank == 2 ? "MatMul(%s, %s) {transpose_b = %s}"
                                      : "BatchMatMulV2(%s, %s) {adj_y = %s}",
                      a.name, b.name, transpose_b ? "true" : "false");
}

// The pixel of the `large` images that `tap` joins to a pixel of the `small` ones, which are those
// that the stride has thinned out. -1 for padding.
static int64_t pixel_under_tap(const floe_shape *large, const floe_shape *small,
                               const floe_shape *filter, int stride, int64_t pixel, int64_t tap) {
  const int64_t places[] = {pixel / small->dims[2] % small->dims[1], pixel % small->dims[2]};
  const int64_t taps[] = {tap / filter->dims[1], tap % filter->dims[1]};
  int64_t found = pixel / (small->dims[1] * small->dims[2]);
  for (int axis = 0; axis < 2; axis++) {
    int64_t size = large->dims[axis + 1];
    int64_t padding = FLOE_MAX((small->dims[axis + 1] - 1) * stride + filter->dims[axis] - size, 0);
    int64_t place = places[axis] * stride + taps[axis] - padding / 2;
    if (place < 0 || place >= size) {
      return -1;
    }
    found = found * size + place;
  }
  return found;
}

bounded bounded_convolution(bounded_graph *graph, const char *op, bounded x, bounded filter,
                            int stride) {
  bool is_transposed = floe_text_equal(op, "Conv2DBackpropInput");
  bool is_depthwise = floe_text_equal(op, "DepthwiseConv2dNative");
  int64_t rows = filter.shape.dims[2];
  int64_t columns = filter.shape.dims[3];
  floe_shape shape = x.shape;
  for (int axis = 1; axis <= 2; axis++) {
    shape.dims[axis] =
        is_transposed ? shape.dims[axis] * stride : floe_divide_up(shape.dims[axis], stride);
  }
  shape.dims[3] = is_transposed || is_depthwise ? rows : columns;
  const floe_shape *large = is_transposed ? &shape : &x.shape;
  const floe_shape *small = is_transposed ? &x.shape : &shape;
  bounded made = new_value(graph, &shape);
  sum *sums;
  assert_ok(FLOE_NEW(graph->arena, sums, made.count));
  for (int64_t pixel = 0; pixel < floe_shape_span(small, 0, 3); pixel++) {
    for (int64_t tap = 0; tap < floe_shape_span(&filter.shape, 0, 2); tap++) {
      int64_t under = pixel_under_tap(large, small, &filter.shape, stride, pixel, tap);
      // A convolution multiplies its padding, and its transpose drops what falls there.
      if (under < 0 && is_transposed) {
        continue;
      }
      for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
          int64_t in_large = under * rows + row;
          int64_t in_small = pixel * small->dims[3] + (is_depthwise ? row : column);
          int64_t source = is_transposed ? in_small : in_large;
          add_term(&sums[is_transposed ? in_large : in_small], under < 0 ? zero : x.items[source],
                   filter.items[(tap * rows + row) * columns + column]);
        }
      }
    }
  }
  for (int64_t i = 0; i < made.count; i++) {
    made.items[i] = end_sum(&sums[i]);
  }
  if (is_transposed) {
    made = bounded_node(graph, made, "%s(%s, %s, %s)", op, add_integers(graph, shape.dims, 4),
                        filter.name, x.name);
  } else {
    made = bounded_node(graph, made, "%s(%s, %s)", op, x.name, filter.name);
  }
  floe_buffer_printf(graph->text, " {padding = \"SAME\", strides = [1, %d, %d, 1]}", stride,
                     stride);
  return made;
}

const char *bounded_finish(bounded_graph *graph, bounded result) {
  floe_buffer_printf(graph->text, "\n%%y = Identity(%s)\n}\n", result.name);
  return floe_buffer_text(graph->text);
}

static bool is_within(float got, bounded_number wanted) {
  if (isnan(wanted.value)) {
    return isnan(got);
  }
  if (isinf(wanted.value)) {
    return got == wanted.value;
  }
  return !(wanted.error < INFINITY) || fabs(got - wanted.value) <= wanted.error;
}

int64_t bounded_find_stray(bounded wanted, const floe_tensor *got) {
  assert_true(floe_shape_equal(&wanted.shape, &got->shape));
  for (int64_t i = 0; i < wanted.count; i++) {
    if (!is_within(((const float *)got->data)[i], wanted.items[i])) {
      return i;
    }
  }
  return -1;
}
