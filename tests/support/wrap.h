// Making a function fail, in a program that is linked with --wrap=NAME.

#pragma once

// Defines the wrapper, which returns `failure` while `condition` holds.
#define FAIL_WHEN(condition, failure, type, name, parameters, arguments)                           \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters {                                                                  \
    return (condition) ? (failure) : __real_##name arguments;                                      \
  }
