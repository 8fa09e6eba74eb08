#include "ops/fused/layer.h"

static void destroy_layer(floe_object *object) {
  floe_layer *self = (floe_layer *)object;
  floe_object_release(self->weights);
  floe_tensor_release(self->scale);
  floe_tensor_release(self->bias);
}

static const floe_class layer_class = {"layer", destroy_layer};

floe_layer *floe_layer_new(void) {
  return floe_object_new(&layer_class, sizeof(floe_layer));
}

bool floe_layer_reads_pixels(const floe_layer *layer) {
  bool reads = floe_layer_filter(layer)[0] == 1 && floe_layer_filter(layer)[1] == 1;
  for (size_t i = 0; i < FLOE_COUNT(layer->paddings); i++) {
    reads &= !layer->paddings[i];
  }
  return reads;
}

bool floe_layer_is_pointwise(const floe_layer *layer) {
  return floe_layer_reads_pixels(layer) && layer->strides[1] == 1 && layer->strides[2] == 1;
}

floe_epilogue floe_layer_epilogue(const floe_layer *layer) {
  floe_epilogue epilogue = layer->epilogue;
  epilogue.scale = layer->scale ? layer->scale->data : NULL;
  epilogue.bias = layer->bias ? layer->bias->data : NULL;
  return epilogue;
}

floe_status floe_layer_describe(const floe_layer *layer, floe_shape *shape, floe_conv *conv) {
  const int64_t *filter = floe_layer_filter(layer);
  floe_window_attrs attrs = {.strides = {layer->strides, 4},
                             .dilations = {layer->dilations, 4},
                             .explicit_paddings = {layer->paddings, 8},
                             .rank = 4,
                             .is_same = layer->is_same};
  floe_window window;
  FLOE_REQUIRE(shape->rank == 4, "the input must have rank 4, not shape %s",
               floe_shape_show(shape).text);
  FLOE_TRY(floe_window_measure(&attrs, shape, filter, &window));
  int64_t channels = window.channels < 0 ? filter[2] : window.channels;
  int64_t groups = layer->is_depthwise ? channels : channels / filter[2];
  FLOE_REQUIRE(layer->is_depthwise ? channels == filter[2]
                                   : groups && channels % filter[2] == 0 && filter[3] % groups == 0,
               "the input has %" PRId64 " channels, but the filter is for %" PRId64, channels,
               filter[2]);
  *conv = (floe_conv){window.batch,
                      window.axes[FLOE_HEIGHT],
                      window.axes[FLOE_WIDTH],
                      channels,
                      layer->channels,
                      groups,
                      .epilogue = floe_layer_epilogue(layer),
                      .is_exact = layer->is_exact};
  *shape = floe_window_shape(&attrs, &window, layer->channels);
  return FLOE_OK;
}

floe_status floe_layer_multiply(const floe_layer *layer, const floe_machine *machine,
                                const floe_epilogue *epilogue, int64_t rows, const float *input,
                                float *output) {
  floe_gemm gemm = {.rows = rows,
                    .columns = layer->channels,
                    .depth = layer->depth,
                    .a = input,
                    .a_stride = layer->depth,
                    .b_stride = layer->is_transposed ? layer->depth : layer->channels,
                    .transpose_b = layer->is_transposed,
                    .c = output,
                    .c_stride = layer->channels,
                    .epilogue = *epilogue};
  return floe_layer_weights_multiply(layer->weights, machine, &gemm);
}
