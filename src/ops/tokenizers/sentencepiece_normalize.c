// SentencePiece's normalizer: it applies the longest rule at each place, and tidies the spaces.

#include "ops/text/encoding.h"
#include "ops/tokenizers/sentencepiece.h"

typedef struct {
  floe_arena *arena;
  floe_bytes space;
  floe_normalized result;
  size_t capacity;
} writer;

static floe_status grow(writer *self, size_t extra) {
  floe_normalized old = self->result;
  self->capacity = 2 * (old.size + extra);
  if (old.size + extra > 4 * (size_t)FLOE_MAX_TOKENIZED_BYTES) {
    return floe_fail(FLOE_LIMIT, "normalizing makes a string too long to tokenize");
  }
  FLOE_TRY(FLOE_RESERVE(self->arena, self->result.bytes, self->capacity));
  FLOE_TRY(FLOE_RESERVE(self->arena, self->result.origins, self->capacity + 1));
  floe_copy(self->result.bytes, old.bytes, old.size);
  floe_copy(self->result.origins, old.origins, old.size * sizeof *old.origins);
  return FLOE_OK;
}

static inline floe_status append(writer *self, floe_bytes text, size_t origin) {
  floe_normalized *result = &self->result;
  if (text.size * self->space.size > self->capacity - result->size) {
    FLOE_TRY(grow(self, text.size * self->space.size));
  }
  size_t size = result->size;
  for (size_t i = 0; i < text.size; i++) {
    floe_bytes spelling = text.data[i] == ' ' ? self->space : (floe_bytes){text.data + i, 1};
    for (size_t k = 0; k < spelling.size; k++, size++) {
      result->bytes[size] = spelling.data[k];
      result->origins[size] = (int32_t)origin;
    }
  }
  result->size = size;
  return FLOE_OK;
}

// The size of the longest text that a rule replaces at the start of `text`, or 0.
static inline size_t match_rule(const floe_piece_normalizer *self, floe_bytes text,
                                floe_bytes *replacement) {
  size_t longest = 0;
  uint32_t offset = 0;
  uint32_t node = FLOE_TRIE_ROOT;
  size_t most = FLOE_MIN(text.size, FLOE_MAX_PIECE_BYTES);
  for (size_t i = 0; i < most && floe_double_array_step(self->rules, &node, text.data[i]); i++) {
    if (floe_double_array_value(self->rules, node, &offset)) {
      longest = i + 1;
    }
  }
  if (longest) {
    floe_bytes rest =
        floe_bytes_skip(self->replacements, FLOE_MIN(offset, self->replacements.size));
    *replacement = (floe_bytes){rest.data, strnlen(rest.data, rest.size)};
  }
  return longest;
}

// Takes a piece, the text of a rule or one character off `rest`, and returns what it becomes.
static inline __attribute__((always_inline)) floe_bytes
take_normalized(const floe_piece_normalizer *self, floe_bytes *rest) {
  floe_bytes taken = {rest->data, 0};
  if (self->protected_pieces) {
    taken.size = floe_piece_trie_longest(self->protected_pieces, *rest);
  }
  size_t size = taken.size ? taken.size : match_rule(self, *rest, &taken);
  if (!size) {
    floe_bytes after = *rest;
    bool is_valid = floe_take_utf8(&after) != FLOE_MALFORMED;
    size = is_valid ? rest->size - after.size : 1;
    taken = is_valid ? (floe_bytes){rest->data, size} : floe_bytes_of("\xef\xbf\xbd");
  }
  *rest = floe_bytes_skip(*rest, size);
  return taken;
}

static floe_bytes skip_spaces(const floe_piece_normalizer *self, floe_bytes text) {
  floe_bytes after = text;
  while (after.size && floe_bytes_is(take_normalized(self, &after), " ")) {
    text = after;
  }
  return text;
}

static bool ends_with_space(const writer *self) {
  return floe_bytes_ends_with((floe_bytes){self->result.bytes, self->result.size},
                              self->space.data);
}

floe_status floe_piece_normalize(const floe_piece_normalizer *normalizer, floe_bytes text,
                                 floe_arena *arena, floe_normalized *result) {
  bool removes_spaces = normalizer->removes_extra_spaces;
  writer output = {arena, floe_bytes_of(normalizer->escapes_spaces ? FLOE_SPACE_SYMBOL : " ")};
  floe_bytes rest = removes_spaces ? skip_spaces(normalizer, text) : text;
  bool adds_space = normalizer->adds_space && rest.size;
  FLOE_TRY(grow(&output, rest.size + 2));
  if (adds_space && !normalizer->adds_space_at_end) {
    FLOE_TRY(append(&output, floe_bytes_of(" "), text.size - rest.size));
  }
  for (bool drops_spaces = removes_spaces; rest.size;) {
    size_t origin = text.size - rest.size;
    floe_bytes next = take_normalized(normalizer, &rest);
    while (drops_spaces && next.size && next.data[0] == ' ') {
      next = floe_bytes_skip(next, 1);
    }
    if (next.size) {
      FLOE_TRY(append(&output, next, origin));
      drops_spaces = removes_spaces && next.data[next.size - 1] == ' ';
    }
  }
  size_t end = text.size;
  while (removes_spaces && ends_with_space(&output)) {
    output.result.size -= output.space.size;
    end = (size_t)output.result.origins[output.result.size];
  }
  if (adds_space && normalizer->adds_space_at_end) {
    FLOE_TRY(append(&output, floe_bytes_of(" "), end));
  }
  output.result.origins[output.result.size] = (int32_t)end;
  *result = output.result;
  return FLOE_OK;
}
