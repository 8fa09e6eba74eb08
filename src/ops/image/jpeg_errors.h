// libjpeg, with errors that jump back to its caller. By itself it would print them and exit.

#pragma once

#include <setjmp.h>
#include <stdio.h>

// After stdio.h, which it needs.
#include <jpeglib.h>

typedef struct floe_jpeg_errors {
  struct jpeg_error_mgr manager; // First, so that libjpeg's pointer to it leads here.
  jmp_buf escape;                // For the caller to fill with setjmp.
} floe_jpeg_errors;

// Returns what belongs in the `err` of a compressor or a decompressor.
struct jpeg_error_mgr *floe_jpeg_errors_init(floe_jpeg_errors *errors);
