// Recognizing an activation, whether it is one op or written out.

#pragma once

#include "kernels/gemm/epilogue.h"
#include "rewrite/fusion/fusion.h"

// Extends the fusion over the activation that is all that reads its last node, if there is one, and
// sets the epilogue's. That node's result has at least rank `rank`.
bool floe_fusion_take_activation(floe_fusion *fusion, int rank, floe_epilogue *epilogue);
