// The straight-line pieces that random modules are made of.
//
// A value's kind is a letter:
//
//   S scalar   V [4]   M [batch,4]   I [batch,4,4,2]   L [any]   F bool   C small int32
//   K bool that assertions check     T table
//   R, W resource variables of [4], only read and also written     r, w reference variables
//   likewise
//
// A recipe is lines of the text form with ';' between them. `$M` is some value of that kind, and
// `$0` is the recipe's first such operand again. `@a` is a name of its own, and `@` its result.
// `[1,0]:2xi32` in backquotes is a constant, whose elements are random for `?` and positive for
// `+`. A line that starts with '!' takes its place in the order of effects.
//
// No branch depends on a float, and products are squashed, so that rounding stays small.

#pragma once

#include <stddef.h>

typedef struct random_recipe {
  char kind; // Of its result, or 0.
  const char *text;
} random_recipe;

extern const random_recipe random_recipes[];
extern const size_t random_recipe_count;

// The functions that recipes call.
extern const char random_library[];
