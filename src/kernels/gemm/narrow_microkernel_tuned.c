// The microkernels of bfloat16 and of 8 bits (see narrow.h). A tile's sums are scaled and shifted
// in registers, and go to a small buffer. One loop takes them from there through the rest of the
// epilogue, which keeps the many formats of residual and output out of the many sizes of tile.

#include "kernels/gemm/format_tuned.h"
#include "kernels/gemm/microkernel_tuned.h"

#if FLOE_LANES > 4 || defined(__aarch64__)

#define WIDTH (MAX_VECTORS * FLOE_LANES)

// The epilogue of one panel, with all constant factors multiplied out:
//
//   stored = clamp(sum * scale + bias + (stored residual - its zero point) * residual_scale)
struct panel_epilogue {
  floe_floats scales[MAX_VECTORS];
  floe_floats biases[MAX_VECTORS];
  floe_ints offsets[MAX_VECTORS]; // What integer sums start from, if all rows have one zero point.
  floe_bounds bounds;
  float residual_scale;
  floe_isa isa;
  // A costly activation needs the results as floats, and then stores them itself.
  bool is_costly;
  bool stores_from_registers; // The results are whole vectors of floats, with no residual.
  floe_storage storage;
};

FLOE_INLINE int32_t signed_zero_point(instruction kind, floe_format format) {
  return kind == SIGNED_DOT ? format.zero_point - 128 : format.zero_point;
}

static void prepare_epilogue(instruction kind, const floe_panel_product *product,
                             panel_epilogue *self) {
  const floe_epilogue *epilogue = &product->epilogue;
  const floe_dequantization *input = &product->dequantization;
  floe_format output = epilogue->output_format;
  self->isa = kind == BFLOAT16_DOT ? FLOE_ISA_AVX512_BF16 : FLOE_ISA_BASELINE;
  self->is_costly = floe_activation_is_costly(epilogue);
  self->stores_from_registers =
      !output.precision && !epilogue->residual && product->columns % FLOE_LANES == 0;
  output = self->is_costly ? (floe_format){0} : output;
  self->storage = floe_storage_for(self->isa, output.precision);
  self->bounds = floe_bounds_of(epilogue);
  float factor = 1;
  float shift = 0;
  if (output.precision == FLOE_PRECISION_INT8) {
    factor = 1 / output.scale;
    shift = (float)output.zero_point;
    self->bounds.low = floe_clamp(self->bounds.low * factor + shift, 0, 255);
    self->bounds.high = floe_clamp(self->bounds.high * factor + shift, 0, 255);
  }
  bool has_quantized_residual = epilogue->residual_format.precision == FLOE_PRECISION_INT8;
  self->residual_scale = factor * (has_quantized_residual ? epilogue->residual_format.scale : 1);
  for (int64_t j = 0; j * FLOE_LANES < product->columns; j++) {
    int64_t at = j * FLOE_LANES;
    floe_finisher plain =
        floe_finisher_of(&(floe_epilogue){epilogue->scale, epilogue->bias}, self->bounds,
                         product->c, at, FLOE_MIN(product->columns - at, FLOE_LANES));
    self->scales[j] = plain.scale * factor;
    self->biases[j] = plain.bias * factor + shift;
    if (kind != BFLOAT16_DOT) {
      self->scales[j] *=
          floe_load(input->column_scales + at) * (input->is_by_row ? 1 : input->formats->scale);
      self->offsets[j] =
          (floe_ints)floe_load(input->column_sums + at) * -signed_zero_point(kind, *input->formats);
    }
  }
}

// The rows of a tile on their way through the epilogue. Strides are in bytes.
typedef struct {
  int64_t rows;
  int64_t columns;
  const float *sums;
  const char *residual; // May be NULL.
  int64_t residual_stride;
  float residual_zero_point;
  char *output;
  int64_t output_stride;
} tile_rows;

FLOE_INLINE void finish_vector(bool has_residual, floe_precision precision, floe_storage storage,
                               const panel_epilogue *self, const tile_rows *part, int64_t j,
                               int64_t count) {
  int64_t at = j * FLOE_LANES;
  floe_floats x = floe_load(part->sums + at);
  if (has_residual) {
    floe_floats residual = floe_load_as(precision, part->residual + at * (4 >> precision), count);
    if (precision == FLOE_PRECISION_INT8) {
      residual -= part->residual_zero_point;
    }
    x = floe_multiply_add(residual, floe_splat(self->residual_scale), x);
  }
  floe_store_as(storage, part->output + at * floe_storage_size(storage),
                floe_bound(self->bounds, x), count);
}

FLOE_INLINE void finish_rows(bool has_residual, floe_precision precision, floe_storage storage,
                             const panel_epilogue *restrict self, tile_rows part) {
  int64_t whole = part.columns / FLOE_LANES;
  for (int64_t row = 0; row < part.rows; row++) {
    FLOE_UNROLL
    for (int j = 0; j < MAX_VECTORS; j++) {
      if (j < whole) {
        finish_vector(has_residual, precision, storage, self, &part, j, FLOE_LANES);
      }
    }
    if (part.columns % FLOE_LANES) {
      finish_vector(has_residual, precision, storage, self, &part, whole,
                    part.columns % FLOE_LANES);
    }
    part.sums += WIDTH;
    part.output += part.output_stride;
    part.residual = has_residual ? part.residual + part.residual_stride : NULL;
  }
}

static void finish_tile(const floe_panel_product *product, const panel_epilogue *restrict self,
                        int64_t row, int64_t rows, float *sums) {
  const floe_epilogue *epilogue = &product->epilogue;
  int64_t c_stride = product->c_stride * floe_format_size(epilogue->output_format);
  char *c = (char *)product->c + row * c_stride;
  tile_rows part = {rows, product->columns, sums, .output = c, .output_stride = c_stride};
  if (self->is_costly) {
    part.output = (char *)sums;
    part.output_stride = WIDTH * sizeof(float);
  }
#define WITH_RESIDUAL(precision, storage) finish_rows(true, precision, storage, self, part)
#define WITHOUT_RESIDUAL(precision, storage) finish_rows(false, precision, storage, self, part)
  if (epilogue->residual) {
    part.residual_stride = product->c_stride * floe_format_size(epilogue->residual_format);
    part.residual = (const char *)epilogue->residual + row * part.residual_stride;
    part.residual_zero_point = (float)epilogue->residual_format.zero_point;
    FLOE_SWITCH_FORMATS(WITH_RESIDUAL, epilogue->residual_format.precision, self->storage)
  } else if (!self->is_costly) {
    FLOE_SWITCH_STORAGE(WITHOUT_RESIDUAL, FLOE_PRECISION_FLOAT32, self->storage)
  }
  if (self->is_costly) {
    floe_conversion conversion = {
        rows, product->columns, sums, WIDTH, {0}, c, product->c_stride, epilogue->output_format};
    FLOE_TUNED(floe_activate_roughly)(&conversion, self->isa, epilogue);
  }
}

FLOE_INLINE void scale_and_shift(instruction kind, int rows, int vectors,
                                 const floe_panel_product *product, const cursor *at, tile sums) {
  FLOE_UNROLL
  for (int i = 0; i < rows * vectors; i++) {
    floe_floats *sum = &sums[i / vectors][i % vectors];
    *sum = kind == BFLOAT16_DOT ? *sum : __builtin_convertvector((floe_ints)*sum, floe_floats);
  }
  if (kind != BFLOAT16_DOT && product->dequantization.is_by_row) {
    FLOE_UNROLL
    for (int i = 0; i < rows * vectors; i++) {
      sums[i / vectors][i % vectors] *=
          product->dequantization.formats[at->row + i / vectors].scale;
    }
  }
  FLOE_UNROLL
  for (int j = 0; j < vectors; j++) {
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      sums[i][j] = floe_multiply_add(sums[i][j], at->epilogue->scales[j], at->epilogue->biases[j]);
    }
  }
}

FLOE_INLINE void store_floats(int rows, int vectors, const floe_panel_product *product,
                              const cursor *at, tile sums) {
  floe_bounds bounds = at->epilogue->bounds;
  int64_t stride = product->c_stride;
  float *c = (float *)product->c + at->row * stride;
  FLOE_UNROLL
  for (int i = 0; i < rows; i++, c += stride) {
    FLOE_UNROLL
    for (int j = 0; j < vectors; j++) {
      floe_store(c + j * FLOE_LANES, floe_bound(bounds, sums[i][j]));
    }
  }
}

FLOE_INLINE void multiply_tiles(instruction kind, int rows, int vectors,
                                const floe_panel_product *product, cursor *at, int64_t count) {
  const floe_dequantization *input = &product->dequantization;
  for (; count > 0; count--, at->row += rows, at->ahead += at->tile_step) {
    tile sums;
    FLOE_UNROLL
    for (int i = 0; i < rows; i++) {
      FLOE_UNROLL
      for (int j = 0; j < vectors; j++) {
        sums[i][j] = kind == BFLOAT16_DOT ? floe_splat(0) : (floe_floats)at->epilogue->offsets[j];
      }
    }
    if (kind != BFLOAT16_DOT && input->is_by_row) {
      FLOE_UNROLL
      for (int i = 0; i < rows; i++) {
        int32_t zero_point = signed_zero_point(kind, input->formats[at->row + i]);
        FLOE_UNROLL
        for (int j = 0; j < vectors; j++) {
          sums[i][j] = (floe_floats)((floe_ints)floe_load(input->column_sums + j * FLOE_LANES) *
                                     -zero_point);
        }
      }
    }
    accumulate(kind, rows, vectors, product, at, sums);
    scale_and_shift(kind, rows, vectors, product, at, sums);
    if (at->epilogue->stores_from_registers) {
      store_floats(rows, vectors, product, at, sums);
      continue;
    }
    floe_floats floats[MAX_ROWS][MAX_VECTORS];
    FLOE_UNROLL
    for (int i = 0; i < rows * vectors; i++) {
      floats[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
    }
    finish_tile(product, at->epilogue, at->row, rows, (float *)floats);
  }
}

// A costly activation of results that were stored from registers, for the whole panel at once.
static void activate_stored(const floe_panel_product *product, const panel_epilogue *self) {
  if (self->is_costly && self->stores_from_registers) {
    floe_conversion rows = {product->rows, product->columns, product->c,       product->c_stride,
                            {0},           product->c,       product->c_stride};
    FLOE_TUNED(floe_activate_roughly)(&rows, self->isa, &product->epilogue);
  }
}

#define DEFINE_KERNELS(kind, precision_of_kind)                                                    \
  EACH_TILE(DEFINE_TILE, kind)                                                                     \
  static void multiply_##kind(const floe_panel_product *product) {                                 \
    static const tile_loops loops = {EACH_TILE(LIST_TILE, kind)};                                  \
    panel_epilogue self;                                                                           \
    prepare_epilogue(kind, product, &self);                                                        \
    multiply_panel(kind, loops, product, &self);                                                   \
    activate_stored(product, &self);                                                               \
  }                                                                                                \
  static const floe_gemm_kernels kernels_##kind = {                                                \
      .operand_size = 4,                                                                           \
      .lanes = FLOE_LANES,                                                                         \
      .panel_width = WIDTH,                                                                        \
      .multiply = multiply_##kind,                                                                 \
      .precision = (precision_of_kind),                                                            \
      .adds_pairs = (kind) == BYTE_PAIRS,                                                          \
  };

#endif

#if defined(FLOE_TUNED_AVX512)
DEFINE_KERNELS(BFLOAT16_DOT, FLOE_PRECISION_BFLOAT16)
#endif
#if FLOE_LANES > 4
DEFINE_KERNELS(BYTE_DOT, FLOE_PRECISION_INT8)
DEFINE_KERNELS(BYTE_PAIRS, FLOE_PRECISION_INT8)
#elif defined(__aarch64__)
DEFINE_KERNELS(SIGNED_DOT, FLOE_PRECISION_INT8)
#endif

const floe_gemm_kernels *FLOE_TUNED(floe_find_narrow_kernels)(floe_isa isa,
                                                              floe_precision precision) {
#if defined(FLOE_TUNED_AVX512)
  if (precision == FLOE_PRECISION_BFLOAT16 && (isa & FLOE_ISA_AVX512_BF16)) {
    return &kernels_BFLOAT16_DOT;
  }
#endif
  if (precision != FLOE_PRECISION_INT8) {
    return NULL;
  }
#if FLOE_LANES > 4
  floe_isa needed = FLOE_LANES == 16 ? FLOE_ISA_AVX512_VNNI : FLOE_ISA_AVX_VNNI;
  return isa & needed ? &kernels_BYTE_DOT : &kernels_BYTE_PAIRS;
#elif defined(__aarch64__)
  return isa & FLOE_ISA_NEON_DOT ? &kernels_SIGNED_DOT : NULL;
#else
  (void)isa;
  return NULL;
#endif
}
