// A norm over the last axis: (x - mean) / sqrt(variance + epsilon) * gain + offset.

#pragma once

// Its attributes are epsilon; is_centered, without which the mean counts as 0; and perhaps gain and
// offset, loaded float32 tensors as long as that axis.
#define FLOE_LAYER_NORM_OP "_FloeLayerNorm"
