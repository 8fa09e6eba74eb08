#include "score/job.h"

void floe_tally_skip(floe_tally *tally, floe_status error) {
  if (tally->skipped_rows < FLOE_EXPLAINED_ROWS) {
    tally->errors[tally->skipped_rows] = error;
  } else {
    floe_status_free(error);
  }
  tally->skipped_rows++;
}

void floe_tally_merge(floe_tally *tally, floe_tally *part) {
  uint64_t skipped_rows = tally->skipped_rows + part->skipped_rows;
  for (size_t i = 0; i < FLOE_EXPLAINED_ROWS && part->errors[i]; i++) {
    floe_tally_skip(tally, part->errors[i]);
  }
  tally->rows += part->rows;
  tally->skipped_rows = skipped_rows;
  *part = (floe_tally){0};
}

void floe_tally_clear(floe_tally *tally) {
  for (size_t i = 0; i < FLOE_EXPLAINED_ROWS; i++) {
    floe_status_free(tally->errors[i]);
  }
  *tally = (floe_tally){0};
}
