#include "ops/text/code_pages.h"

#include <stdio.h>
#include <wchar.h>

// Where TensorFlow's table differs from iconv's. A list of these ends with {0}.
typedef struct {
  uint16_t code; // One byte, or two with the first on top.
  int32_t point;
} correction;

// A list of these ends with {0}.
typedef struct {
  uint16_t first;
  uint16_t last;
} range;

struct floe_code_page {
  const char *name;    // As iconv knows it.
  const char *aliases; // Each with a space before and after it.
  // A byte from 0x80 to 0x9f that has no character is the control code of the same number.
  bool fills_with_controls;
  const correction *corrections;
  // Only for pages with characters of two bytes. Such a pair that has no character is one error.
  const range *first_bytes;
  const range *second_bytes;
  const range *user_defined; // Pairs that TensorFlow maps to private use, and iconv does not.
};

// clang-format off
#define CORRECTIONS(...) .corrections = (const correction[]){__VA_ARGS__, {0}}
#define RANGES(...) (const range[]){__VA_ARGS__, {0}}
// IBM's tables for the PC rotate three control codes.
#define PC_CONTROLS {0x1a, 0x1c}, {0x1c, 0x7f}, {0x7f, 0x1a}

static const floe_code_page pages[] = {
    {"US-ASCII", " ascii usascii "},
    {"ISO-8859-1", " iso88591 latin1 l1 cp819 "},
    {"ISO-8859-2", " iso88592 latin2 l2 "},
    {"ISO-8859-3", " iso88593 latin3 l3 "},
    {"ISO-8859-4", " iso88594 latin4 l4 "},
    {"ISO-8859-5", " iso88595 cyrillic "},
    {"ISO-8859-6", " iso88596 arabic "},
    {"ISO-8859-7", " iso88597 greek "},
    {"ISO-8859-8", " iso88598 hebrew "},
    {"ISO-8859-9", " iso88599 latin5 l5 "},
    {"ISO-8859-10", " iso885910 latin6 l6 "},
    {"ISO-8859-11", " iso885911 "},
    {"ISO-8859-13", " iso885913 "},
    {"ISO-8859-14", " iso885914 latin8 l8 "},
    {"ISO-8859-15", " iso885915 latin9 l9 "},
    {"WINDOWS-1250", " windows1250 cp1250 ", true},
    {"WINDOWS-1251", " windows1251 cp1251 ", true},
    {"WINDOWS-1252", " windows1252 cp1252 ", true},
    {"WINDOWS-1253", " windows1253 cp1253 ", true, CORRECTIONS({0xaa, 0xaa})},
    {"WINDOWS-1254", " windows1254 cp1254 ", true},
    {"WINDOWS-1255", " windows1255 cp1255 ", true},
    {"WINDOWS-1256", " windows1256 cp1256 ", true},
    {"WINDOWS-1257", " windows1257 cp1257 ", true},
    {"WINDOWS-1258", " windows1258 cp1258 ", true},
    {"WINDOWS-874", " windows874 tis620 ", true,
     CORRECTIONS({0xdb, 0xf8c1}, {0xdc, 0xf8c2}, {0xdd, 0xf8c3}, {0xde, 0xf8c4},
                 {0xfc, 0xf8c5}, {0xfd, 0xf8c6}, {0xfe, 0xf8c7}, {0xff, 0xf8c8})},
    {"KOI8-R", " koi8r koi8 "},
    {"KOI8-U", " koi8u "},
    {"MACINTOSH", " macintosh macroman mac ", CORRECTIONS({0xc6, 0x2206}, {0xf0, 0xf8ff})},
    {"IBM437", " ibm437 cp437 ", CORRECTIONS(PC_CONTROLS, {0xe6, 0x3bc})},
    {"IBM850", " ibm850 cp850 ", CORRECTIONS(PC_CONTROLS)},
    {"IBM866", " ibm866 cp866 ", CORRECTIONS(PC_CONTROLS)},
    {"IBM037", " ibm037 ibm37 cp037 "},
    {"IBM500", " ibm500 cp500 "},
    {"WINDOWS-31J", " shiftjis sjis windows31j windows932 cp932 ms932 ", CORRECTIONS(PC_CONTROLS),
     .first_bytes = RANGES({0x81, 0x9f}, {0xe0, 0xfc}),
     .second_bytes = RANGES({0x40, 0x7e}, {0x80, 0xfc})},
    {"GBK", " gbk windows936 cp936 ms936 ", CORRECTIONS({0xff, 0xf8f5}),
     .first_bytes = RANGES({0x81, 0xfe}),
     .second_bytes = RANGES({0x40, 0x7e}, {0x80, 0xfe}),
     .user_defined = RANGES({0x8140, 0xfefe})},
    {"BIG5", " big5 windows950 ", CORRECTIONS({0xff, 0xf8f8}),
     .first_bytes = RANGES({0x81, 0xfe}),
     .second_bytes = RANGES({0x40, 0x7e}, {0x80, 0xfe}),
     .user_defined = RANGES({0x8140, 0xa0fe}, {0xfa40, 0xfefe})},
    {"EUC-KR", " euckr ",
     CORRECTIONS({0x8e, FLOE_MALFORMED}, {0x8f, FLOE_MALFORMED}, {0xa2e6, FLOE_MALFORMED},
                 {0xa2e7, FLOE_MALFORMED}, {0xa2e8, FLOE_MALFORMED}),
     .first_bytes = RANGES({0xa1, 0xfe}),
     .second_bytes = RANGES({0xa0, 0xff}),
     .user_defined = RANGES({0xc9a1, 0xc9fe}, {0xfea1, 0xfefe})},
};
// clang-format on

const floe_code_page *floe_code_page_find(const char *key) {
  char word[40];
  snprintf(word, sizeof word, " %s ", key);
  for (size_t i = 0; i < FLOE_COUNT(pages); i++) {
    if (strstr(pages[i].aliases, word)) {
      return &pages[i];
    }
  }
  return NULL;
}

static void close_converter(void *converter) {
  iconv_close(converter);
}

floe_status floe_code_page_open(floe_arena *arena, const floe_code_page *page, iconv_t *converter) {
  *converter = iconv_open("WCHAR_T", page->name);
  if (*converter == (iconv_t)-1) {
    return floe_fail_errno("the C library cannot read the encoding '%s'", page->name);
  }
  return floe_arena_own(arena, *converter, close_converter);
}

static bool is_within(const range *ranges, unsigned code) {
  for (; ranges && ranges->last; ranges++) {
    if (code >= ranges->first && code <= ranges->last) {
      return true;
    }
  }
  return false;
}

// The character that `code` stands for, or FLOE_MALFORMED.
static int32_t look_up(const floe_code_page *page, iconv_t converter, unsigned code) {
  for (const correction *fix = page->corrections; fix && fix->code; fix++) {
    if (fix->code == code) {
      return fix->point;
    }
  }
  char bytes[] = {(char)(code >> 8), (char)code};
  size_t in_size = code > UINT8_MAX ? 2 : 1;
  char *in = bytes + sizeof bytes - in_size;
  wchar_t point = FLOE_MALFORMED;
  size_t out_size = sizeof point;
  char *out = (char *)&point;
  iconv(converter, &in, &in_size, &out, &out_size);
  // Some converters hold a letter back, in case an accent follows.
  iconv(converter, NULL, NULL, &out, &out_size);
  if (out_size && page->fills_with_controls && code >= 0x80 && code <= 0x9f) {
    return (int32_t)code;
  }
  return (int32_t)point;
}

floe_status floe_code_page_take(const floe_code_page *page, iconv_t converter, floe_bytes *rest,
                                int32_t *point) {
  unsigned first = (uint8_t)rest->data[0];
  *rest = floe_bytes_skip(*rest, 1);
  unsigned second = rest->size ? (uint8_t)rest->data[0] : 0;
  if (!is_within(page->first_bytes, first) || !is_within(page->second_bytes, second)) {
    *point = look_up(page, converter, first);
    return FLOE_OK;
  }
  *rest = floe_bytes_skip(*rest, 1);
  unsigned code = first << 8 | second;
  *point = look_up(page, converter, code);
  if (*point == FLOE_MALFORMED && is_within(page->user_defined, code)) {
    return floe_fail(FLOE_UNSUPPORTED, "floe does not know the user-defined character 0x%x of %s",
                     code, page->name);
  }
  return FLOE_OK;
}
