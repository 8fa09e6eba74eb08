// The functions of floe._native. floe/_native.pyi has their signatures.

#pragma once

#include "work.h"

// Those on loaded models.
extern PyMethodDef model_functions[];

// Those that go from files to files or to values.
extern PyMethodDef file_functions[];
