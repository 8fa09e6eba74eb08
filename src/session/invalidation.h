// Keeps folded variables up to date.
//
// A callable that only reads a variable treats it as a constant, with the value that it has when
// the callable is compiled. Once another callable writes the variable, that executable is stale. So
// after each run that may have written variables, the executables that folded one of them are
// dropped, and their next run compiles anew. A model that is restored once and then only read is
// thus as fast as a frozen one.
//
// A variable that keeps changing would cost a compilation each time. After a few, it is marked as
// volatile, and from then on every executable reads it at run time.
//
// The search is needed only if something was compiled since the writer last searched, which the
// session's count of compilations tells. That count rises before a compilation reads any variable,
// and the writer looks at it after it has written. So one of the two always sees the other.

#pragma once

#include "session/executable.h"
#include "session/session.h"

// Call after each run of `writer`, whether or not it succeeded, without the session's lock.
void floe_invalidate_readers(floe_session *session, floe_executable *writer);
