#include "kernels/gemm/packed.h"

#include <stdlib.h>

#include "base/memory.h"
#include "tensor/deferred.h"

// The fewest floats that are worth handing to another thread.
#define GRAIN 8192

// Receives a stored matrix as a stream of bytes, and copies it into panels a unit at a time. A unit
// is one stored row or, if the matrix is transposed, as many as make a vector of columns. The
// stream's chunks may end anywhere, so the start of a unit may have to wait for the next chunk.
typedef struct {
  floe_sink sink;
  const floe_machine *machine;
  floe_packed *packed;
  bool is_transposed;
  size_t row_size;
  size_t unit_size;
  char *carried; // The start of a unit that a chunk has cut.
  size_t carried_size;
  int64_t row; // The first of the stored rows at `source`.
  int64_t rows;
  const void *source;
} packer;

void floe_packed_free(void *packed) {
  if (packed) {
    free(((floe_packed *)packed)->winograd);
    free(packed);
  }
}

floe_status floe_packed_new(floe_isa isa, const floe_panels *layout, floe_packed **packed) {
  int64_t width =
      floe_dim_multiply(layout->groups, floe_whole_vectors(layout->kernels, layout->columns));
  int64_t count = floe_dim_multiply(width, layout->depth);
  floe_packed *made =
      count <= FLOE_MAX_TENSOR_BYTES ? floe_allocate(sizeof *made + count * sizeof(float)) : NULL;
  if (!made) {
    return floe_no_memory();
  }
  made->layout = *layout;
  made->isa = isa;
  made->winograd_size = 0;
  made->winograd = NULL;
  made->is_finite = false;
  made->column_scales = NULL;
  made->column_sums = NULL;
  *packed = made;
  return FLOE_OK;
}

static void fill_panels(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const packer *self = argument;
  const floe_panels *layout = &self->packed->layout;
  for (int64_t index = begin; index < end; index++) {
    floe_panel panel = floe_panel_at(layout, index);
    float *target = self->packed->data + panel.offset + self->row * panel.stride;
    layout->kernels->fill(target, panel.stride, floe_skip_floats(self->source, panel.column),
                          layout->groups * layout->columns, self->rows, panel.columns);
  }
}

static void fill_transposed(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const packer *self = argument;
  const floe_panels *layout = &self->packed->layout;
  int64_t lanes = layout->kernels->lanes;
  for (int64_t done = begin * lanes; done < end * lanes; done += lanes) {
    int64_t column = self->row + done;
    floe_panel panel = floe_panel_at(layout, column / layout->kernels->panel_width);
    layout->kernels->fill_transposed(
        self->packed->data + panel.offset + column - panel.column, panel.stride,
        floe_skip_floats(self->source, done * layout->depth), layout->depth, layout->depth,
        FLOE_MIN(self->rows - done, lanes));
  }
}

static void take_rows(packer *self, const void *source, size_t size) {
  const floe_panels *layout = &self->packed->layout;
  self->source = source;
  self->rows = (int64_t)(size / self->row_size);
  if (self->is_transposed) {
    int64_t lanes = layout->kernels->lanes;
    floe_parallel(self->machine->threads, floe_divide_up(self->rows, lanes),
                  GRAIN / (lanes * layout->depth), fill_transposed, self);
  } else if (self->rows) {
    floe_parallel(self->machine->threads, layout->groups * floe_panels_per_group(layout),
                  GRAIN / (self->rows * layout->kernels->panel_width), fill_panels, self);
  }
  self->row += self->rows;
}

static floe_status take_chunk(floe_sink *sink, const void *data, size_t size) {
  packer *self = (packer *)sink;
  floe_bytes rest = {data, size};
  while (rest.size) {
    size_t taken = self->carried_size ? 0 : rest.size - rest.size % self->unit_size;
    if (taken) {
      take_rows(self, rest.data, taken);
    } else {
      taken = FLOE_MIN(rest.size, self->unit_size - self->carried_size);
      memcpy(self->carried + self->carried_size, rest.data, taken);
      self->carried_size = (self->carried_size + taken) % self->unit_size;
      take_rows(self, self->carried, self->carried_size ? 0 : self->unit_size);
    }
    rest = floe_bytes_skip(rest, taken);
  }
  return FLOE_OK;
}

static floe_status stream_into(packer *self, const floe_tensor *weights) {
  const floe_panels *layout = &self->packed->layout;
  self->row_size =
      (self->is_transposed ? layout->depth : layout->groups * layout->columns) * sizeof(float);
  self->unit_size = self->row_size * (self->is_transposed ? layout->kernels->lanes : 1);
  FLOE_SCOPED_ARENA(arena);
  FLOE_TRY(FLOE_RESERVE(&arena, self->carried, self->unit_size));
  FLOE_TRY(floe_tensor_stream(weights, &self->sink));
  take_rows(self, self->carried, self->carried_size);
  return FLOE_OK;
}

floe_status floe_pack(const floe_machine *machine, const floe_panels *layout,
                      const floe_tensor *weights, bool is_transposed, floe_packed **packed) {
  int64_t count = floe_shape_count(FLOE_SHAPE(layout->depth, layout->groups, layout->columns));
  FLOE_REQUIRE(weights->dtype == FLOE_FLOAT32 && weights->count == count,
               "cannot pack %s weights of shape %s as %" PRId64 " floats",
               floe_dtype_name(weights->dtype), floe_shape_show(&weights->shape).text, count);
  packer self = {{take_chunk}, machine, .is_transposed = is_transposed};
  FLOE_TRY(floe_packed_new(machine->isa, layout, &self.packed));
  floe_status status = count ? stream_into(&self, weights) : FLOE_OK;
  if (status) {
    floe_packed_free(self.packed);
    return status;
  }
  *packed = self.packed;
  return FLOE_OK;
}
