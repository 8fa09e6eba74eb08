// The functions of floe._native. floe/_native.pyi has their signatures.

#pragma once

#include "work.h"

// Those that open sessions.
extern PyMethodDef session_functions[];

// Those on the calls of a session.
extern PyMethodDef model_functions[];

// Those that go from files to files or to values.
extern PyMethodDef file_functions[];

// Those that score rows.
extern PyMethodDef row_functions[];
