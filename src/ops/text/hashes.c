#include "ops/text/hashes.h"

#define FARM_0 UINT64_C(0xc3a5c85c97cb3127)
#define FARM_1 UINT64_C(0xb492b66fbe98f273)
#define FARM_2 UINT64_C(0x9ae16a3b2f90404f)
#define MURMUR UINT64_C(0xc6a4a7935bd1e995)

static uint64_t load(const char *bytes, size_t size) {
  uint64_t word = 0;
  floe_copy(&word, bytes, size);
  return word;
}

static uint64_t rotate_right(uint64_t word, int bits) {
  return word >> bits | word << (64 - bits);
}

static uint64_t fold(uint64_t word) {
  return word ^ word >> 47;
}

static uint64_t blend(uint64_t first, uint64_t second, uint64_t factor) {
  return fold((second ^ fold((first ^ second) * factor)) * factor) * factor;
}

static uint64_t farm_up_to_16(const char *text, size_t size) {
  uint64_t factor = FARM_2 + 2 * size;
  if (size >= 8) {
    uint64_t head = load(text, 8) + FARM_2;
    uint64_t tail = load(text + size - 8, 8);
    return blend(rotate_right(tail, 37) * factor + head, (rotate_right(head, 25) + tail) * factor,
                 factor);
  }
  if (size >= 4) {
    return blend(size + (load(text, 4) << 3), load(text + size - 4, 4), factor);
  }
  if (size == 0) {
    return FARM_2;
  }
  uint64_t front = load(text, 1) + (load(text + size / 2, 1) << 8);
  uint64_t back = size + (load(text + size - 1, 1) << 2);
  return fold(front * FARM_2 ^ back * FARM_0) * FARM_2;
}

// Mixes four words into one, and gives the first of its two halves in `left`.
static uint64_t farm_four(const uint64_t words[4], uint64_t extra, uint64_t factor,
                          uint64_t *left) {
  *left = rotate_right(words[0] + words[1], 43) + rotate_right(words[2], 30) + words[3];
  return blend(*left, words[0] + rotate_right(words[1] + extra, 18) + words[2], factor);
}

static uint64_t farm_up_to_64(const char *text, size_t size) {
  const char *end = text + size;
  uint64_t factor = FARM_2 + 2 * size;
  uint64_t left;
  uint64_t outer[] = {load(text, 8) * (size <= 32 ? FARM_1 : FARM_2), load(text + 8, 8),
                      load(end - 8, 8) * factor, load(end - 16, 8) * FARM_2};
  uint64_t hash = farm_four(outer, FARM_2, factor, &left);
  if (size <= 32) {
    return hash;
  }
  uint64_t inner[] = {load(text + 16, 8) * factor, load(text + 24, 8),
                      (left + load(end - 32, 8)) * factor, (hash + load(end - 24, 8)) * factor};
  return farm_four(inner, outer[0], factor, &left);
}

typedef struct {
  uint64_t x, y, z;
  uint64_t v[2], w[2];
} farm_state;

static void farm_half_block(const char *block, uint64_t a, uint64_t b, uint64_t pair[2]) {
  uint64_t last = load(block + 24, 8);
  uint64_t start = a + load(block, 8);
  uint64_t sum = start + load(block + 8, 8) + load(block + 16, 8);
  pair[0] = sum + last;
  pair[1] = rotate_right(b + start + last, 21) + rotate_right(sum, 44) + start;
}

static void farm_block(farm_state *s, const char *block, uint64_t factor, uint64_t weight) {
  uint64_t x = rotate_right(s->x + s->y + s->v[0] + load(block + 8, 8), 37) * factor;
  x ^= s->w[1] * weight;
  s->y = rotate_right(s->y + s->v[1] + load(block + 48, 8), 42) * factor + s->v[0] * weight +
         load(block + 40, 8);
  s->x = rotate_right(s->z + s->w[0], 33) * factor;
  s->z = x;
  farm_half_block(block, s->v[1] * factor, x + s->w[0], s->v);
  farm_half_block(block + 32, s->x + s->w[1], s->y + load(block + 16, 8), s->w);
}

uint64_t floe_fingerprint(floe_bytes text) {
  if (text.size <= 64) {
    return (text.size <= 16 ? farm_up_to_16 : farm_up_to_64)(text.data, text.size);
  }
  farm_state s = {81 * FARM_2 + load(text.data, 8), 81 * FARM_1 + 113};
  s.z = fold(s.y * FARM_2 + 113) * FARM_2;
  for (size_t offset = 0; offset + 64 < text.size; offset += 64) {
    farm_block(&s, text.data + offset, FARM_1, 1);
  }
  uint64_t factor = FARM_1 + ((s.z & 0xff) << 1);
  s.w[0] += (text.size - 1) & 63;
  s.v[0] += s.w[0];
  s.w[0] += s.v[0];
  farm_block(&s, text.data + text.size - 64, factor, 9);
  return blend(blend(s.v[0], s.w[0], factor) + fold(s.y) * FARM_0 + s.z,
               blend(s.v[1], s.w[1], factor) + s.x, factor);
}

static uint64_t murmur_word(uint64_t hash, uint64_t word) {
  return (hash ^ fold(word * MURMUR) * MURMUR) * MURMUR;
}

uint64_t floe_fingerprint_join(uint64_t first, uint64_t second) {
  return fold(fold(murmur_word(first ^ MURMUR, second)) * MURMUR);
}

uint64_t floe_murmur_hash(floe_bytes text) {
  uint64_t hash = UINT64_C(0xdecafcaffe) ^ text.size * MURMUR;
  for (; text.size >= 8; text = floe_bytes_skip(text, 8)) {
    hash = murmur_word(hash, load(text.data, 8));
  }
  if (text.size) {
    hash = (hash ^ load(text.data, text.size)) * MURMUR;
  }
  return fold(fold(hash) * MURMUR);
}

static void sip_rounds(uint64_t v[4], uint64_t word, int count) {
  v[3] ^= word;
  for (int i = 0; i < count; i++) {
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate_right(v[1], 51) ^ v[0];
    v[3] = rotate_right(v[3], 48) ^ v[2];
    v[0] = rotate_right(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate_right(v[1], 47) ^ v[2];
    v[3] = rotate_right(v[3], 43) ^ v[0];
    v[2] = rotate_right(v[2], 32);
  }
  v[0] ^= word;
}

uint64_t floe_sip_hash(const int64_t key[2], floe_bytes text) {
  uint64_t v[] = {0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261, 0x7465646279746573};
  for (int i = 0; i < 4; i++) {
    v[i] ^= (uint64_t)key[i % 2];
  }
  uint64_t length = (uint64_t)text.size << 56;
  for (; text.size >= 8; text = floe_bytes_skip(text, 8)) {
    sip_rounds(v, load(text.data, 8), 2);
  }
  sip_rounds(v, load(text.data, text.size) | length, 2);
  v[2] ^= 0xff;
  sip_rounds(v, 0, 4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}
