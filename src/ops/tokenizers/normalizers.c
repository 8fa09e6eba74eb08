// Bringing text into a normal form before it is tokenized.

#include <strings.h>
#include <utf8proc.h>

#include "ops/text/encoding.h"
#include "ops/text/letter_case.h"
#include "ops/tokenizers/double_array.h"
#include "ops/tokenizers/flat_table.h"
#include "ops/tokenizers/tokens.h"

// No character decomposes into more code points.
#define LONGEST_DECOMPOSITION 18

typedef struct {
  const char *normalization_form; // NULL for CaseFoldUTF8.
  bool get_offsets;
  utf8proc_option_t options;
} normalizer_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(normalizer_attrs, normalization_form),
                                         FLOE_FIELD(normalizer_attrs, get_offsets),
                                         {0}};

static floe_status choose_form(floe_kernel *kernel) {
  static const struct {
    const char *name;
    utf8proc_option_t options;
  } forms[] = {
      {"NFC", UTF8PROC_COMPOSE},
      {"NFD", UTF8PROC_DECOMPOSE},
      {"NFKC", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
      {"NFKD", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT},
  };
  normalizer_attrs *attrs = kernel->attrs;
  if (!attrs->normalization_form) {
    attrs->options = UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    return FLOE_OK;
  }
  for (size_t i = 0; i < FLOE_COUNT(forms); i++) {
    if (strcasecmp(attrs->normalization_form, forms[i].name) == 0) {
      attrs->options = forms[i].options;
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_INVALID, "'%s' is none of NFC, NFD, NFKC and NFKD",
                   attrs->normalization_form);
}

static int combining_class(int32_t point) {
  return utf8proc_get_property(point)->combining_class;
}

// Sorts each run of combining marks by their classes. Marks of one class keep their order.
static floe_status order_marks(int32_t *points, size_t count) {
  size_t run_length = 0;
  for (size_t i = 0; i < count; i++) {
    int32_t mark = points[i];
    int class = combining_class(mark);
    run_length = class ? run_length + 1 : 0;
    size_t place = i;
    for (; class && place > 0 && combining_class(points[place - 1]) > class; place--) {
      points[place] = points[place - 1];
    }
    points[place] = mark;
    if (place < i && run_length > FLOE_MAX_COMBINING_MARKS) {
      return floe_fail(FLOE_LIMIT, "a character has more than the limit of %d unordered marks",
                       FLOE_MAX_COMBINING_MARKS);
    }
  }
  return FLOE_OK;
}

// Appends the code points that have gathered in `decomposed`, in their normal form, and empties it.
static floe_status flush_points(utf8proc_option_t options, floe_buffer *decomposed,
                                floe_buffer *result) {
  FLOE_TRY(floe_buffer_status(decomposed));
  int32_t *points = (int32_t *)decomposed->data;
  utf8proc_ssize_t count = (utf8proc_ssize_t)(decomposed->size / sizeof *points);
  FLOE_TRY(order_marks(points, (size_t)count));
  if (count && (options & UTF8PROC_COMPOSE)) {
    count = utf8proc_normalize_utf32(points, count, UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  }
  for (utf8proc_ssize_t i = 0; i < count; i++) {
    floe_put_utf8(points[i], result);
  }
  decomposed->size = 0;
  return FLOE_OK;
}

// The ASCII at the start of `text`, but for a last character that marks may follow.
static size_t settled_ascii_size(floe_bytes text) {
  size_t size = 0;
  while (size < text.size && (uint8_t)text.data[size] < 0x80) {
    size++;
  }
  return size == text.size || size == 0 ? size : size - 1;
}

// Ranges that Unicode keeps for invisible characters. utf8proc knows only those that are assigned.
static bool is_reserved_as_ignorable(int32_t point) {
  return point == 0x2065 || (point >= 0xfff0 && point <= 0xfff8) ||
         (point >= 0xe0000 && point <= 0xe0fff);
}

// Bytes that are no UTF-8 stay as they are.
static floe_status normalize_one(floe_call *call, int64_t index, void *decomposed,
                                 floe_buffer *result) {
  utf8proc_option_t options = ((const normalizer_attrs *)call->attrs)->options;
  for (floe_bytes rest = floe_call_strings(call, 0)[index]; rest.size;) {
    floe_bytes ascii = {rest.data, settled_ascii_size(rest)};
    if (ascii.size) {
      FLOE_TRY(flush_points(options, decomposed, result));
      if (options & UTF8PROC_CASEFOLD) {
        floe_lower_ascii(ascii, result);
      } else {
        floe_buffer_append(result, ascii.data, ascii.size);
      }
      rest = floe_bytes_skip(rest, ascii.size);
      continue;
    }
    const char *start = rest.data;
    int32_t point = floe_take_utf8(&rest);
    if (point == FLOE_MALFORMED) {
      FLOE_TRY(flush_points(options, decomposed, result));
      floe_buffer_append(result, start, (size_t)(rest.data - start));
      continue;
    }
    if ((options & UTF8PROC_IGNORE) && is_reserved_as_ignorable(point)) {
      continue;
    }
    int32_t parts[LONGEST_DECOMPOSITION];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(point, parts, LONGEST_DECOMPOSITION, options, NULL);
    FLOE_REQUIRE(count >= 0 && count <= LONGEST_DECOMPOSITION, "U+%04X cannot be decomposed",
                 point);
    floe_buffer_append(decomposed, parts, (size_t)count * sizeof *parts);
  }
  return flush_points(options, decomposed, result);
}

static floe_status normalize(floe_call *call) {
  FLOE_SCOPED_BUFFER(decomposed);
  return floe_text_fill(call, normalize_one, &decomposed);
}

// The fast normalizer for BERT replaces each character on its own, as a table in its model says.

enum {
  TRIE_FIELD = 1,
  NUL_FIELD,
  REPLACEMENTS_FIELD
};

// A character's entry has this bit if it changes. Its lowest bits are then the size of the
// replacement, and those above them its offset.
#define CHANGES (UINT32_C(1) << 30)
#define SIZE_BITS 6

typedef struct {
  floe_double_array entries; // By a character's UTF-8.
  uint32_t entry_of_nul;
  floe_bytes replacements;
  uint32_t ascii_entries[0x80]; // A copy, for speed.
  // For each byte of each result and for its end, the offset in the input that it came from.
  FLOE_VECTOR(int64_t) offsets;
} character_table;

static uint32_t find_entry(const character_table *table, floe_bytes character) {
  uint32_t node = FLOE_TRIE_ROOT;
  uint32_t entry = character.data[0] ? 0 : table->entry_of_nul;
  if (character.data[0] && floe_double_array_walk(table->entries, &node, character)) {
    floe_double_array_value(table->entries, node, &entry);
  }
  return entry;
}

static floe_status replace_characters(floe_call *call, int64_t index, void *state,
                                      floe_buffer *result) {
  character_table *table = state;
  bool gives_offsets = ((const normalizer_attrs *)call->attrs)->get_offsets;
  floe_arena *scratch = floe_call_scratch(call);
  floe_bytes text = floe_call_strings(call, 0)[index];
  for (floe_bytes rest = text; rest.size;) {
    floe_bytes output = rest;
    int64_t start = (int64_t)(text.size - rest.size);
    int32_t point = floe_take_utf8(&rest);
    output.size -= rest.size;
    uint32_t entry =
        point >= 0 && point < 0x80 ? table->ascii_entries[point] : find_entry(table, output);
    if (entry & CHANGES) {
      size_t offset = (entry - CHANGES) >> SIZE_BITS;
      size_t size = entry % (1 << SIZE_BITS);
      FLOE_REQUIRE(!size || offset + size <= table->replacements.size,
                   "the normalizer's model is malformed");
      output = (floe_bytes){size ? table->replacements.data + offset : "", size};
    }
    for (size_t i = 0; i < output.size; i++) {
      floe_buffer_append_char(result, output.data[i]);
      if (gives_offsets) {
        FLOE_TRY(FLOE_PUSH(scratch, &table->offsets, entry & CHANGES ? start : start + (int64_t)i));
      }
    }
  }
  if (gives_offsets) {
    FLOE_TRY(FLOE_PUSH(scratch, &table->offsets, (int64_t)text.size));
  }
  ((int64_t *)call->out[2]->data)[index + 1] = (int64_t)table->offsets.count;
  return FLOE_OK;
}

static floe_status fast_shape(floe_call *call) {
  FLOE_TRY(floe_call_require_rank(call, 0, 1));
  int64_t count = floe_shape_count(floe_call_shape(call, 0));
  call->shapes[0] = *FLOE_SHAPE(count);
  call->shapes[1] = *FLOE_SHAPE(FLOE_UNKNOWN);
  call->shapes[2] = *FLOE_SHAPE(floe_dim_add(count, 1));
  return FLOE_OK;
}

static floe_status normalize_by_table(floe_call *call) {
  floe_flat_table model =
      floe_flat_table_open((floe_bytes){call->in[1]->data, (size_t)call->in[1]->count});
  character_table table = {{floe_flat_vector(&model, TRIE_FIELD, 4)}};
  table.entry_of_nul = floe_flat_scalar(&model, NUL_FIELD, 4);
  table.replacements = floe_flat_vector(&model, REPLACEMENTS_FIELD, 1);
  FLOE_TRY(floe_flat_table_status(&model));
  for (size_t i = 0; i < FLOE_COUNT(table.ascii_entries); i++) {
    table.ascii_entries[i] = find_entry(&table, (floe_bytes){&(char){(char)i}, 1});
  }
  *(int64_t *)call->out[2]->data = 0;
  FLOE_TRY(floe_text_fill(call, replace_characters, &table));
  return floe_text_give(call, 1, table.offsets.items, table.offsets.count);
}

const floe_op floe_normalizer_ops[] = {
    {"CaseFoldUTF8", floe_shape_of_first, normalize, 0, fields, choose_form},
    {"NormalizeUTF8", floe_shape_of_first, normalize, 0, fields, choose_form},
    {"FastBertNormalize", fast_shape, normalize_by_table, FLOE_OP_ANY_RANK, fields},
    {0},
};
