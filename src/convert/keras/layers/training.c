// Layers that do nothing outside training.

#include "convert/keras/layer.h"

static floe_term *lower_nothing(keras_layer *self, floe_term *x) {
  (void)self;
  return x;
}

// Some models call it with training=True on purpose, to sample their predictions.
static floe_term *lower_dropout(keras_layer *self, floe_term *x) {
  if (!self->importer->is_training) {
    return x;
  }
  if (floe_keras_setting(self, "noise_shape")) {
    return KERAS_UNSUPPORTED(self, "it has a noise_shape, and is called with training=True");
  }
  double rate = floe_keras_number(self, "rate", 0);
  floe_term *noise =
      OP_WITH("RandomUniform", ATTRS({"dtype", floe_attr_type(x->dtype)}), OP("Shape", x));
  floe_term *scaled = WITH_NUMBER("RealDiv", x, 1 - rate);
  return floe_term_declare(floe_term_keep(WITH_NUMBER("GreaterEqual", noise, rate), scaled, 0),
                           &x->shape);
}

#define INERT (KERAS_KEEPS_INTEGERS | KERAS_IGNORES_SETTINGS)
#define RANDOM (KERAS_IGNORES_SETTINGS | KERAS_DIFFERS_IN_TRAINING)

const keras_kind floe_keras_training_kinds[] = {
    {"Identity", lower_nothing, KERAS_KEEPS_TYPES | KERAS_KEEPS_MASK_IN_3},
    {"ActivityRegularization", lower_nothing, INERT | KERAS_KEEPS_MASK},
    {"Dropout", lower_dropout, INERT | KERAS_KEEPS_MASK},
    {"SpatialDropout1D|SpatialDropout2D|SpatialDropout3D|AlphaDropout|GaussianDropout|"
     "GaussianNoise",
     lower_nothing, RANDOM | KERAS_KEEPS_INTEGERS | KERAS_KEEPS_MASK},
    {"StochasticDepth", lower_nothing, RANDOM | KERAS_IS_CUSTOM},
    {"AugMix|CutMix|MixUp|Mosaic|RandAugment|RandomBrightness|RandomColorDegeneration|"
     "RandomColorJitter|RandomContrast|RandomElasticTransform|RandomErasing|RandomFlip|"
     "RandomGaussianBlur|RandomGrayscale|RandomHeight|RandomHue|RandomInvert|RandomPerspective|"
     "RandomPosterization|RandomRotation|RandomSaturation|RandomSharpness|RandomShear|"
     "RandomTranslation|RandomWidth|RandomZoom|Solarization|MaxNumBoundingBoxes",
     lower_nothing, RANDOM},
    {0},
};
