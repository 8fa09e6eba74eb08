#include "ops/image/jpeg_errors.h"

static void escape(j_common_ptr state) {
  longjmp(((floe_jpeg_errors *)state->err)->escape, 1);
}

static void keep_quiet(j_common_ptr state) {
  (void)state;
}

struct jpeg_error_mgr *floe_jpeg_errors_init(floe_jpeg_errors *errors) {
  jpeg_std_error(&errors->manager);
  errors->manager.error_exit = escape;
  errors->manager.output_message = keep_quiet;
  return &errors->manager;
}
