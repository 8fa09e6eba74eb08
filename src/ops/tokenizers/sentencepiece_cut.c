// SentencePiece's two ways to cut a text into pieces.

#include "ops/tokenizers/sentencepiece.h"

// By its first byte alone, since the text is normalized.
static size_t character_size(floe_bytes text, size_t offset) {
  uint8_t first = (uint8_t)text.data[offset];
  size_t size = 1 + (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
  return FLOE_MIN(size, text.size - offset);
}

// A unigram model takes the pieces whose scores have the highest sum, by Viterbi's algorithm.

// An unknown character scores this much less than the rarest piece.
#define UNKNOWN_PENALTY 10.0F

// The best way to cut the text up to some offset.
typedef struct {
  float score;
  int32_t last_id;
  uint32_t last_size; // 0 until a way is found.
} best_path;

// The sum is compared before it is rounded to a float. That decides near ties as SentencePiece
// does.
static inline void offer(best_path *path, double score, int32_t id, size_t size) {
  if (!path->last_size || score > path->score) {
    *path = (best_path){(float)score, id, (uint32_t)size};
  }
}

// Offers each piece that starts at `begin`, and the unknown one if the character there is none.
static void extend_path(const floe_sentencepiece *model, floe_bytes text, size_t begin,
                        best_path *paths) {
  float score_so_far = paths[begin].score;
  size_t first_size = character_size(text, begin);
  bool is_known = false;
  uint32_t parent = 0;
  for (size_t size = 1; begin + size <= text.size; size++) {
    const floe_trie_node *node =
        floe_piece_trie_child(&model->trie, parent, text.data[begin + size - 1]);
    if (!node) {
      break;
    }
    parent = node->number;
    if (node->piece == FLOE_NO_PIECE) {
      continue;
    }
    floe_piece_kind kind =
        model->has_special_pieces ? model->pieces.items[node->piece].kind : FLOE_PIECE_NORMAL;
    if (kind != FLOE_PIECE_UNUSED) {
      // A user's piece beats any other way to cut its text.
      double score =
          kind == FLOE_PIECE_USER_DEFINED ? (float)size * model->highest_score - 0.1 : node->score;
      offer(&paths[begin + size], score + score_so_far, node->piece, size);
      is_known |= size == first_size;
    }
  }
  if (!is_known) {
    float score = model->lowest_score - UNKNOWN_PENALTY + score_so_far;
    offer(&paths[begin + first_size], score, model->unknown_id, first_size);
  }
}

static floe_status cut_by_scores(const floe_sentencepiece *model, floe_bytes text,
                                 floe_arena *arena, floe_piece_matches *matches) {
  best_path *paths;
  FLOE_TRY(FLOE_NEW(arena, paths, text.size + 1));
  for (size_t begin = 0; begin < text.size; begin += character_size(text, begin)) {
    extend_path(model, text, begin, paths);
  }
  // The pieces are found from the last to the first, so the list is filled from its end.
  matches->items += text.size;
  for (size_t end = text.size; end > 0; end -= paths[end].last_size) {
    *--matches->items = (floe_piece_match){paths[end].last_id, (uint32_t)end};
    matches->count++;
  }
  return FLOE_OK;
}

// Byte-pair encoding starts from single characters. Again and again, it merges the two neighbours
// that make the piece with the highest score, and of those the leftmost.

#define NO_NODE UINT32_MAX

// Symbols are stored at the offsets where they begin.
typedef struct {
  uint32_t size; // 0 once it is merged into the one before it.
  uint32_t previous;
  uint32_t node;  // Its text's number in the trie, or NO_NODE.
  int32_t piece;  // Or FLOE_NO_PIECE.
  bool is_frozen; // A user's piece merges with nothing.
} symbol;

typedef struct {
  float score;
  uint32_t begin;
  uint32_t size;
  const floe_trie_node *node;
} merge;

typedef struct {
  const floe_sentencepiece *model;
  floe_bytes text;
  symbol *symbols;
  merge *heap; // Of the merges that were possible at some time, with the best on top.
  size_t heap_size;
} merger;

static bool comes_before(const merge *a, const merge *b) {
  return a->score > b->score || (a->score == b->score && a->begin < b->begin);
}

static void push_merge(merger *self, merge added) {
  size_t place = self->heap_size++;
  for (; place && comes_before(&added, &self->heap[(place - 1) / 2]); place = (place - 1) / 2) {
    self->heap[place] = self->heap[(place - 1) / 2];
  }
  self->heap[place] = added;
}

static merge pop_merge(merger *self) {
  merge best = self->heap[0];
  merge last = self->heap[--self->heap_size];
  size_t place = 0;
  for (size_t child; (child = 2 * place + 1) < self->heap_size; place = child) {
    child +=
        child + 1 < self->heap_size && comes_before(&self->heap[child + 1], &self->heap[child]);
    if (!comes_before(&self->heap[child], &last)) {
      break;
    }
    self->heap[place] = self->heap[child];
  }
  self->heap[place] = last;
  return best;
}

// Notes the merge of the symbol at `begin` with the next, if they make a piece.
static void consider_pair(merger *self, uint32_t begin) {
  const symbol *left = &self->symbols[begin];
  uint32_t middle = begin + left->size;
  if (middle == self->text.size || left->node == NO_NODE || left->is_frozen ||
      self->symbols[middle].is_frozen) {
    return;
  }
  floe_bytes right = {self->text.data + middle, self->symbols[middle].size};
  const floe_trie_node *node = floe_piece_trie_walk(&self->model->trie, left->node, right);
  if (node && node->piece != FLOE_NO_PIECE) {
    push_merge(self, (merge){node->score, begin, left->size + (uint32_t)right.size, node});
  }
}

static void start_symbols(merger *self) {
  const floe_sentencepiece *model = self->model;
  for (uint32_t begin = 0, previous = 0; begin < self->text.size;) {
    floe_bytes text = floe_bytes_skip(self->text, begin);
    size_t user_size = floe_piece_trie_longest(&model->user_defined, text);
    text.size = user_size ? user_size : character_size(self->text, begin);
    const floe_trie_node *node = floe_piece_trie_walk(&model->trie, 0, text);
    self->symbols[begin] = (symbol){(uint32_t)text.size, previous, node ? node->number : NO_NODE,
                                    node ? node->piece : FLOE_NO_PIECE, user_size > 0};
    if (begin) {
      consider_pair(self, previous);
    }
    previous = begin;
    begin += (uint32_t)text.size;
  }
}

// Does nothing if either symbol has changed since the merge was noted.
static void apply_merge(merger *self, merge chosen) {
  symbol *left = &self->symbols[chosen.begin];
  uint32_t middle = chosen.begin + left->size;
  if (!left->size || middle == self->text.size ||
      left->size + self->symbols[middle].size != chosen.size) {
    return;
  }
  self->symbols[middle].size = 0;
  *left = (symbol){chosen.size, left->previous, chosen.node->number, chosen.node->piece};
  if (chosen.begin + chosen.size < self->text.size) {
    self->symbols[chosen.begin + chosen.size].previous = chosen.begin;
  }
  if (chosen.begin) {
    consider_pair(self, left->previous);
  }
  consider_pair(self, chosen.begin);
}

// Appends the pieces of the text that starts at `offset` in the whole.
static void merge_pairs(merger *self, size_t offset, floe_piece_matches *matches) {
  start_symbols(self);
  while (self->heap_size) {
    apply_merge(self, pop_merge(self));
  }
  for (uint32_t begin = 0; begin < self->text.size; begin += self->symbols[begin].size) {
    const symbol *each = &self->symbols[begin];
    int32_t id = each->piece;
    if (id == FLOE_NO_PIECE) {
      id = floe_sentencepiece_id(self->model, (floe_bytes){self->text.data + begin, each->size});
    }
    matches->items[matches->count++] =
        (floe_piece_match){id, (uint32_t)offset + begin + each->size};
  }
}

// Where the word at `begin` ends: before the next space that follows something else.
static size_t end_of_word(floe_bytes text, size_t begin) {
  bool has_letters = false;
  for (size_t end = begin; end < text.size; end += character_size(text, end)) {
    bool is_space = floe_bytes_starts_with(floe_bytes_skip(text, end), FLOE_SPACE_SYMBOL);
    if (is_space && has_letters) {
      return end;
    }
    has_letters |= !is_space;
  }
  return text.size;
}

static floe_status cut_by_merging(const floe_sentencepiece *model, floe_bytes text,
                                  floe_arena *arena, floe_piece_matches *matches) {
  merger self = {model};
  FLOE_TRY(FLOE_RESERVE(arena, self.symbols, text.size));
  // Each symbol starts with one possible merge, and each merge that is done brings two more.
  FLOE_TRY(FLOE_RESERVE(arena, self.heap, 3 * text.size));
  // Where no piece spans two words, each is merged on its own, which keeps the heap small.
  for (size_t begin = 0; begin < text.size; begin += self.text.size) {
    size_t end = model->pieces_span_words ? text.size : end_of_word(text, begin);
    self.text = (floe_bytes){text.data + begin, end - begin};
    merge_pairs(&self, begin, matches);
  }
  return FLOE_OK;
}

floe_status floe_sentencepiece_cut(const floe_sentencepiece *model, floe_bytes text,
                                   floe_arena *arena, floe_piece_matches *matches) {
  matches->count = 0;
  FLOE_TRY(FLOE_RESERVE(arena, matches->items, text.size));
  return model->algorithm == FLOE_UNIGRAM ? cut_by_scores(model, text, arena, matches)
                                          : cut_by_merging(model, text, arena, matches);
}
