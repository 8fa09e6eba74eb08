#include "score/read/tables.h"

#include "formats/tfrecord.h"
#include "platform/path.h"
#include "score/text.h"

typedef enum {
  UNKNOWN,
  CSV,
  TSV,
  JSON_LINES,
  JSON,
  TFRECORD,
  NPY,
  NPZ,
  IMAGES
} table_format;

// As endings, and as values of the option.
static const struct {
  const char *name;
  table_format format;
} format_names[] = {
    {"csv", CSV},   {"tsv", TSV},           {"jsonl", JSON_LINES},   {"ndjson", JSON_LINES},
    {"json", JSON}, {"tfrecord", TFRECORD}, {"tfrecords", TFRECORD}, {"npy", NPY},
    {"npz", NPZ},   {"images", IMAGES},
};

// Enough to tell any format by.
#define START_SIZE 16

static table_format format_called(floe_bytes name) {
  for (size_t i = 0; i < FLOE_COUNT(format_names); i++) {
    if (floe_text_is_word(name, format_names[i].name)) {
      return format_names[i].format;
    }
  }
  return UNKNOWN;
}

static table_format format_by_ending(const char *path) {
  floe_bytes name = floe_path_base(path);
  for (const char *dot; (dot = memrchr(name.data, '.', name.size));) {
    floe_bytes ending = floe_bytes_skip(name, (size_t)(dot - name.data) + 1);
    if (!floe_text_is_word(ending, "gz")) {
      return floe_is_image_name(path) ? IMAGES : format_called(ending);
    }
    name.size = (size_t)(dot - name.data);
  }
  return UNKNOWN;
}

static floe_status choose_format(const char *option, const char *path, table_format *format) {
  if (floe_path_kind_of(path) == FLOE_PATH_FOLDER && !floe_text_equal(path, "-")) {
    *format = IMAGES;
  } else {
    *format = option ? format_called(floe_bytes_of(option)) : format_by_ending(path);
  }
  FLOE_REQUIRE(!option || *format != UNKNOWN,
               "there is no format '%s'; there are csv, tsv, jsonl, json, tfrecord, npy, npz and "
               "images",
               option);
  return FLOE_OK;
}

floe_status floe_row_check_encoding(floe_bytes text) {
  if (floe_text_is_utf8(text)) {
    return FLOE_OK;
  }
  return floe_advise(
      floe_fail(FLOE_INVALID, "the text is not UTF-8: '%.*s'", (int)FLOE_MIN(text.size, 120),
                text.data),
      "save it as UTF-8; or name its encoding with {encoding}, such as windows-1252 for Excel in "
      "western Europe and the Americas");
}

floe_status floe_row_peek_further(floe_stream *stream, floe_bytes *text) {
  if (text->size > FLOE_MAX_DECOMPRESSED_BYTES) {
    return floe_fail(FLOE_LIMIT,
                     "a row has more than %" PRId64 " bytes, or a quote is never closed",
                     FLOE_MAX_DECOMPRESSED_BYTES);
  }
  return floe_stream_peek(stream, 2 * text->size + 1, text);
}

int64_t floe_count_line_ends(floe_bytes text) {
  int64_t count = 0;
  for (size_t i = 0; i < text.size; i++) {
    bool is_before_feed = i + 1 < text.size && text.data[i + 1] == '\n';
    count += text.data[i] == '\n' || (text.data[i] == '\r' && !is_before_feed);
  }
  return count;
}

// The encoding that a byte order mark announces, or NULL.
static const char *marked_encoding(floe_bytes start) {
  if (floe_bytes_starts_with(start, "\xef\xbb\xbf")) {
    return "UTF-8";
  }
  if (start.size >= 4 &&
      (!memcmp(start.data, "\xff\xfe\0\0", 4) || !memcmp(start.data, "\0\0\xfe\xff", 4))) {
    return "UTF-32";
  }
  bool is_marked =
      floe_bytes_starts_with(start, "\xff\xfe") || floe_bytes_starts_with(start, "\xfe\xff");
  return is_marked ? "UTF-16" : NULL;
}

static floe_status open_text(const floe_open_request *request, floe_stream *file,
                             floe_text_file *text) {
  floe_bytes start;
  FLOE_TRY(floe_stream_peek(file, START_SIZE, &start));
  const char *marked = marked_encoding(start);
  const char *encoding = marked ? marked : request->options->encoding;
  bool is_utf8 = !encoding || floe_text_is_word(floe_bytes_of(encoding), "utf-8");
  *text = (floe_text_file){file, marked || !is_utf8};
  if (!is_utf8) {
    FLOE_TRY(floe_stream_transcode(request->opened, file, encoding, &text->stream));
  }
  FLOE_TRY(floe_stream_peek(text->stream, START_SIZE, &start));
  if (memchr(start.data, '\0', FLOE_MIN(start.size, START_SIZE))) {
    return floe_advise(
        floe_fail(FLOE_INVALID, "it is no text, or UTF-16 without a byte order mark"),
        "name its encoding with {encoding}, such as UTF-16LE");
  }
  if (floe_bytes_starts_with(start, "\xef\xbb\xbf")) {
    floe_stream_skip(text->stream, strlen("\xef\xbb\xbf"));
  }
  return FLOE_OK;
}

// Files that people take for tables, and that have to be exported first.
static floe_status refuse_other_tables(floe_bytes start) {
  if (floe_bytes_starts_with(start, "PK\3\4") || floe_bytes_starts_with(start, "\xd0\xcf\x11")) {
    return floe_fail(FLOE_UNSUPPORTED, "it is a workbook or an archive; save it as CSV");
  }
  if (floe_bytes_starts_with(start, "PAR1\x15")) {
    return floe_fail(FLOE_UNSUPPORTED, "it is a Parquet file; save it as CSV, or score it as a "
                                       "pandas frame from Python");
  }
  return FLOE_OK;
}

static floe_status open_stream(const floe_open_request *request, floe_stream *file,
                               table_format format, floe_row_table **table) {
  floe_bytes start;
  FLOE_TRY(floe_stream_peek(file, START_SIZE, &start));
  if (floe_starts_as_gzip(start) && !floe_starts_as_tfrecord(start)) {
    FLOE_TRY(floe_stream_inflate(request->opened, file, &file));
    FLOE_TRY(floe_stream_peek(file, START_SIZE, &start));
  }
  if (format == TFRECORD || floe_starts_as_tfrecord(start)) {
    return floe_open_records(request, file, table);
  }
  if (format == NPY || floe_bytes_starts_with(start, "\x93NUMPY")) {
    return floe_open_npy(request, file, table);
  }
  FLOE_TRY(refuse_other_tables(start));
  if (format == UNKNOWN) {
    return floe_advise(floe_fail(FLOE_INVALID, "its name does not tell its format"),
                       "give one of csv, tsv, jsonl, json and tfrecord with {format}");
  }
  floe_text_file text;
  FLOE_TRY(open_text(request, file, &text));
  if (format == CSV || format == TSV) {
    return floe_open_csv(request, text, format == TSV, table);
  }
  return floe_open_json(request, text.stream, format == JSON_LINES, table);
}

floe_status floe_open_table(const floe_open_request *request, const char *path,
                            floe_row_table **table) {
  bool is_piped = floe_text_equal(path, "-");
  const char *name = is_piped ? "standard input" : path;
  table_format format;
  FLOE_TRY(choose_format(request->options->format, path, &format));
  FLOE_REQUIRE(!is_piped || (format != IMAGES && format != NPZ),
               "images and .npz archives cannot come from standard input");
  if (format == IMAGES) {
    FLOE_TRY(floe_open_images(request, path, table));
  } else if (format == NPZ) {
    FLOE_TRY(floe_open_npz(request, path, table));
  } else {
    floe_stream *file;
    FLOE_TRY(floe_stream_open(request->opened, is_piped ? NULL : path, &request->reading, &file));
    FLOE_TRY_IN(open_stream(request, file, format, table), "'%s'", name);
  }
  (*table)->name = name;
  return FLOE_OK;
}
