#include "rewrite/fusion/precision.h"

#include <math.h>

#include "rewrite/fusion/fusion.h"

static const struct {
  const char *type;
  const char *scale;
  const char *zero_point;
} role_attrs[] = {
    [FLOE_INPUT_ROLE] = {"Tin", "input_scale", "input_zero_point"},
    [FLOE_RESIDUAL_ROLE] = {"Tresidual", "residual_scale", "residual_zero_point"},
    [FLOE_OUTPUT_ROLE] = {"Tout", "output_scale", "output_zero_point"},
};

bool floe_precision_pays(const floe_compilation *compilation, floe_precision precision) {
  return compilation->target == FLOE_TARGET_MODULE ||
         floe_precision_is_fast(compilation->context->environment->isa, precision);
}

floe_precision floe_node_precision(const floe_node *node, const char *name) {
  floe_precision precision = FLOE_PRECISION_FLOAT32;
  floe_precision_parse(floe_node_text(node, name, "float32"), &precision);
  return precision;
}

bool floe_format_covering(float low, float high, floe_format *format) {
  low = FLOE_MIN(low, 0);
  high = FLOE_MAX(high, 0);
  float scale = (high - low) / UINT8_MAX;
  if (!isnormal(scale)) {
    return false;
  }
  *format = (floe_format){FLOE_PRECISION_INT8, scale, (int32_t)roundf(-low / scale)};
  return true;
}

static bool read_fake_quant_range(const floe_node *node, double *low, double *high) {
  if (floe_node_is(node, "FakeQuantWithMinMaxVars")) {
    return floe_value_number(floe_node_input(node, 1), 0, low) &&
           floe_value_number(floe_node_input(node, 2), 0, high);
  }
  const floe_attr_value *min = floe_node_attr_of(node, "min", FLOE_ATTR_FLOAT);
  const floe_attr_value *max = floe_node_attr_of(node, "max", FLOE_ATTR_FLOAT);
  if (!floe_node_is(node, "FakeQuantWithMinMaxArgs") || !min || !max) {
    return false;
  }
  *low = min->real;
  *high = max->real;
  return true;
}

// For a range around 0, FakeQuant moves its grid just as floe_format_covering does.
bool floe_fake_quant_format(const floe_node *node, floe_format *format) {
  double low;
  double high;
  return floe_node_is_of_family(node, "FakeQuant") && floe_node_is_pure(node) &&
         floe_node_int(node, "num_bits", 0) == 8 && !floe_node_flag(node, "narrow_range", true) &&
         read_fake_quant_range(node, &low, &high) && low <= 0 && high >= 0 &&
         floe_format_covering((float)low, (float)high, format);
}

bool floe_node_input_range(const floe_node *node, floe_format *format) {
  const floe_attr_value *scale = floe_node_attr_of(node, "input_scale", FLOE_ATTR_FLOAT);
  int64_t zero_point = floe_node_int(node, "input_zero_point", 0);
  if (!scale || !(scale->real > 0) || zero_point < 0 || zero_point > UINT8_MAX) {
    return false;
  }
  *format = (floe_format){FLOE_PRECISION_INT8, scale->real, (int32_t)zero_point};
  return true;
}

floe_status floe_node_set_range(floe_node *node, floe_tensor_role role, floe_format format) {
  FLOE_TRY(floe_node_set_attr(node, role_attrs[role].scale, floe_attr_float(format.scale)));
  return floe_node_set_attr(node, role_attrs[role].zero_point, floe_attr_int(format.zero_point));
}

floe_status floe_node_set_format(floe_node *node, floe_tensor_role role, floe_format format) {
  if (format.precision == FLOE_PRECISION_INT8) {
    FLOE_TRY(floe_node_set_range(node, role, format));
  }
  node->graph->module->edits++;
  return floe_node_set_attr(node, role_attrs[role].type,
                            floe_attr_type(floe_precision_dtype(format.precision)));
}
