#include <memory>
#include <new>
#include <re2/re2.h>
#include <string>

extern "C" {
#include "base/limits.h"
#include "ops/text/pattern.h"
}

struct floe_pattern : RE2 {
  using RE2::RE2;
  bool is_one_group = false; // Then finding a match finds its group, which is much faster.
};

static re2::StringPiece view(floe_bytes bytes) {
  return {bytes.size ? bytes.data : "", bytes.size};
}

static bool is_one_group(floe_bytes source, const RE2::Options &options) {
  if (!floe_bytes_starts_with(source, "(") || floe_bytes_starts_with(source, "(?") ||
      !floe_bytes_ends_with(source, ")")) {
    return false;
  }
  // The two parentheses belong together if what is between them is balanced.
  return RE2(view({source.data + 1, source.size - 2}), options).ok();
}

floe_status floe_pattern_compile(floe_bytes source, floe_pattern **pattern) try {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_max_mem(FLOE_MAX_REGEX_BYTES);
  auto compiled = std::make_unique<floe_pattern>(view(source), options);
  if (compiled->error_code() == RE2::ErrorPatternTooLarge) {
    return floe_fail(FLOE_LIMIT, "the pattern '%.*s' needs more than %d bytes", FLOE_SHOW(source),
                     FLOE_MAX_REGEX_BYTES);
  }
  FLOE_REQUIRE(compiled->ok(), "the pattern '%.*s' is invalid: %.500s", FLOE_SHOW(source),
               compiled->error().c_str());
  compiled->is_one_group = is_one_group(source, options);
  *pattern = compiled.release();
  return FLOE_OK;
} catch (const std::bad_alloc &) {
  return floe_no_memory();
}

void floe_pattern_free(floe_pattern *pattern) {
  delete pattern;
}

floe_bytes floe_pattern_source(const floe_pattern *pattern) {
  return {pattern->pattern().data(), pattern->pattern().size()};
}

int floe_pattern_size(const floe_pattern *pattern) {
  return pattern->ProgramSize();
}

floe_status floe_pattern_matches_whole(const floe_pattern *pattern, floe_bytes text,
                                       bool *matches) try {
  *matches = RE2::FullMatch(view(text), *pattern);
  return FLOE_OK;
} catch (const std::bad_alloc &) {
  return floe_no_memory();
}

floe_status floe_pattern_find(const floe_pattern *pattern, floe_bytes text, floe_match *match) try {
  re2::StringPiece groups[2];
  int count = pattern->is_one_group ? 1 : 2;
  *match = {};
  if (pattern->Match(view(text), 0, text.size, RE2::UNANCHORED, groups, count)) {
    match->group = {groups[count - 1].data(), groups[count - 1].size()};
    match->end = static_cast<size_t>(groups[0].data() - text.data) + groups[0].size();
  }
  return FLOE_OK;
} catch (const std::bad_alloc &) {
  return floe_no_memory();
}

floe_status floe_pattern_replace(const floe_pattern *pattern, floe_bytes text, floe_bytes rewrite,
                                 bool replaces_all, floe_buffer *result) try {
  std::string edited(view(text));
  if (replaces_all) {
    RE2::GlobalReplace(&edited, *pattern, view(rewrite));
  } else {
    RE2::Replace(&edited, *pattern, view(rewrite));
  }
  floe_buffer_append(result, edited.data(), edited.size());
  return FLOE_OK;
} catch (const std::bad_alloc &) {
  return floe_no_memory();
}
