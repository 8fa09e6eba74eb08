#include "convert/foreign.h"

#include <strings.h>

#include "proto/scanner.h"
#include "proto/text.h"
#include "proto/wire.h"

// How far into a file a telling word is looked for.
#define HEAD_SIZE 512
// Like a SavedModel, ONNX's ModelProto starts with a version.
#define ONNX_VERSION (1 << 3 | FLOE_WIRE_VARINT)
#define ONNX_GRAPH (7 << 3 | FLOE_WIRE_BYTES)

#define LFS_POINTER "version https://git-lfs"
#define ZIP "PK\x03\x04"

#define SOURCE "pass the TensorFlow model that it was converted from"
#define CONVERT "convert it to a TensorFlow SavedModel, and pass that"
#define UNPACK "unpack it, and pass the model inside"
#define NO_GRAPH "it holds no graph, so pass the model that it belongs to"
#define DOWNLOAD "a download may have saved it in place of the model; fetch the raw file again"

typedef struct {
  floe_foreign_format format;
  const char *ending; // NULL where only the contents tell.
  const char *magic;  // NULL where only the name does.
  size_t offset;      // Of the magic.
  const char *word;   // Unless NULL, this must be near the start too.
} known_format;

// The first that fits counts.
static const known_format known_formats[] = {
    {{"a Git LFS pointer", "run 'git lfs pull' to fetch the model itself"}, .magic = LFS_POINTER},
    {{"a PyTorch file", CONVERT}, .magic = ZIP, .word = "/data.pkl"},
    {{"a TorchScript file", CONVERT}, .magic = ZIP, .word = "/data/0"},
    {{"a NumPy (.npz) archive", NO_GRAPH}, .magic = ZIP, .word = ".npy"},
    {{"a zip archive", UNPACK}, .magic = ZIP},
    {{"a TFLite file", SOURCE}, ".tflite", "TFL3", 4},
    {{"an ONNX file", SOURCE}, ".onnx"},
    {{"an ONNX Runtime (.ort) file", SOURCE}, .magic = "ORTM", 4},
    {{"a Core ML file", SOURCE}, ".mlmodel"},
    {{"a Caffe file", CONVERT}, ".caffemodel"},
    {{"a GGUF file", CONVERT}, .magic = "GGUF"},
    {{"a safetensors file", NO_GRAPH}, ".safetensors", "{\"", 8, "\"data_offsets\""},
    {{"a NumPy (.npy) array", NO_GRAPH}, .magic = "\x93NUMPY"},
    {{"a tar archive", UNPACK}, .magic = "ustar", 257},
    {{"a gzip archive", UNPACK}, .magic = "\x1f\x8b\x08"},
    {{"a bzip2 archive", UNPACK}, .magic = "1AY&SY", 4},
    {{"an xz archive", UNPACK}, .magic = "\3757zXZ"},
    {{"a Zstandard archive", UNPACK}, .magic = "\x28\xb5\x2f\xfd"},
    {{"a 7z archive", UNPACK}, .magic = "7z\xbc\xaf"},
    {{"a RAR archive", UNPACK}, .magic = "Rar!\x1a\x07"},
};

static const floe_foreign_format pickle = {"a Python pickle (of PyTorch, say)", CONVERT};
static const floe_foreign_format web_page = {"a web page (HTML)", DOWNLOAD};
static const floe_foreign_format openvino = {"an OpenVINO file", SOURCE};
static const floe_foreign_format xml = {"an XML file", DOWNLOAD};
static const floe_foreign_format tensorflow_js = {"a TensorFlow.js model", SOURCE};
static const floe_foreign_format json = {"a JSON file", NO_GRAPH};

bool floe_has_ending(floe_bytes name, const char *ending) {
  size_t size = strlen(ending);
  return name.size >= size && strncasecmp(name.data + name.size - size, ending, size) == 0;
}

bool floe_is_lfs_pointer(floe_bytes contents) {
  return floe_bytes_starts_with(contents, LFS_POINTER);
}

const floe_foreign_format *floe_foreign_by_name(floe_bytes name) {
  for (size_t i = 0; i < FLOE_COUNT(known_formats); i++) {
    const char *ending = known_formats[i].ending;
    if (ending && floe_has_ending(name, ending)) {
      return &known_formats[i].format;
    }
  }
  return NULL;
}

static bool mentions_early(floe_bytes contents, const char *word) {
  size_t size = strlen(word);
  for (size_t i = 0; i < HEAD_SIZE && i + size <= contents.size; i++) {
    if (strncasecmp(contents.data + i, word, size) == 0) {
      return true;
    }
  }
  return false;
}

static bool has_marks(floe_bytes contents, const known_format *known) {
  // Text may hold any word anywhere, so a mark past the start counts only in a binary file.
  if (known->offset && floe_proto_is_text(contents)) {
    return false;
  }
  return known->magic && contents.size > known->offset &&
         floe_bytes_starts_with(floe_bytes_skip(contents, known->offset), known->magic) &&
         (!known->word || mentions_early(contents, known->word));
}

// From protocol 2 on, a pickle starts with the opcode PROTO and its number.
static bool is_pickle(floe_bytes contents) {
  const uint8_t *bytes = (const uint8_t *)contents.data;
  return contents.size > 2 && bytes[0] == 0x80 && bytes[1] >= 2 && bytes[1] <= 5;
}

static bool is_onnx(floe_bytes contents) {
  return contents.size && contents.data[0] == ONNX_VERSION &&
         floe_wire_first(contents, ONNX_GRAPH).data;
}

static const floe_foreign_format *find_markup(floe_bytes text) {
  text = floe_skip_byte_order_mark(text);
  while (text.size && floe_is_space(text.data[0])) {
    text = floe_bytes_skip(text, 1);
  }
  if (floe_bytes_starts_with(text, "<") && mentions_early(text, "html")) {
    return &web_page;
  }
  if (floe_bytes_starts_with(text, "<?xml")) {
    return mentions_early(text, "<net ") ? &openvino : &xml;
  }
  if (!floe_bytes_starts_with(text, "{") || !mentions_early(text, "\":")) {
    return NULL;
  }
  if (mentions_early(text, "\"modelTopology\"")) {
    return &tensorflow_js;
  }
  return &json;
}

const floe_foreign_format *floe_foreign_by_contents(floe_bytes contents) {
  for (size_t i = 0; i < FLOE_COUNT(known_formats); i++) {
    if (has_marks(contents, &known_formats[i])) {
      return &known_formats[i].format;
    }
  }
  if (is_onnx(contents)) {
    return floe_foreign_by_name(floe_bytes_of(".onnx"));
  }
  return is_pickle(contents) ? &pickle : find_markup(contents);
}

floe_status floe_foreign_refuse(const floe_foreign_format *format) {
  return floe_fail(FLOE_UNSUPPORTED, "this is %s, which floe does not read; %s", format->name,
                   format->remedy);
}
