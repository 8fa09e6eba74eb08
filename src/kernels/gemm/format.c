#include "kernels/gemm/format.h"

#include "kernels/gemm/panel.h"

// The fewest elements that are worth handing to another thread.
#define GRAIN 16384
// Dense elements are converted as rows of this length.
#define RUN 4096

bool floe_precision_is_fast(floe_isa isa, floe_precision precision) {
  return precision == FLOE_PRECISION_FLOAT32 || floe_narrow_kernels_for(isa, precision);
}

typedef struct {
  const floe_conversion *conversion;
  floe_isa isa;
} job;

static void convert_rows(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const job *self = argument;
  FLOE_PICK_TUNED(self->isa, floe_convert_rows)(self->conversion, self->isa, begin, end);
}

static void share_rows(const floe_machine *machine, const floe_conversion *conversion) {
  job self = {conversion, machine->isa};
  if (conversion->rows * conversion->columns < 2 * GRAIN) {
    convert_rows(&self, 0, conversion->rows, 0);
  } else {
    floe_parallel(machine->threads, conversion->rows, 1 + GRAIN / conversion->columns, convert_rows,
                  &self);
  }
}

void floe_convert_format(const floe_machine *machine, floe_format to, void *target,
                         floe_format from, const void *source, int64_t count) {
  floe_conversion runs = {count / RUN, RUN, source, RUN, from, target, RUN, to};
  share_rows(machine, &runs);
  int64_t done = runs.rows * RUN;
  runs.rows = 1;
  runs.columns = count - done;
  runs.source = (const char *)source + done * floe_format_size(from);
  runs.target = (char *)target + done * floe_format_size(to);
  share_rows(machine, &runs);
}

void floe_conversion_run(const floe_machine *machine, const floe_conversion *conversion) {
  bool is_dense = conversion->source_stride == conversion->columns &&
                  conversion->target_stride == conversion->columns;
  if (is_dense && !floe_format_is_dynamic(conversion->to)) {
    floe_convert_format(machine, conversion->to, conversion->target, conversion->from,
                        conversion->source, conversion->rows * conversion->columns);
  } else {
    share_rows(machine, conversion);
  }
}
