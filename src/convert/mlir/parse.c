// Reads a module. A node may call a function that comes later, so all signatures are read first,
// and the bodies after them.

#include "convert/graph_def/op_def_import.h"
#include "convert/mlir/body.h"
#include "convert/mlir/mlir.h"
#include "convert/mlir/module_attrs.h"

// That of a graph that names none: TensorFlow 2.19's. It is part of the format, and never changes.
#define DEFAULT_PRODUCER 2129

// The graph or a function.
typedef struct {
  floe_mlir_signature signature; // Its function is NULL for the graph.
  floe_bytes body;
} section;

typedef FLOE_VECTOR(section) sections;

static floe_status read_int32(floe_mlir_reader *reader, int32_t *number) {
  int64_t wide = 0;
  FLOE_TRY(floe_mlir_read_integer(reader, INT32_MIN, INT32_MAX, &wide));
  *number = (int32_t)wide;
  return FLOE_OK;
}

static floe_status expect_key(floe_mlir_reader *reader, const char *before, const char *key) {
  FLOE_TRY(floe_mlir_expect(reader, before));
  FLOE_TRY(floe_mlir_expect(reader, key));
  return floe_mlir_expect(reader, "=");
}

static floe_status read_versions(floe_mlir_reader *reader, floe_module *module) {
  FLOE_TRY(expect_key(reader, "<", "producer"));
  FLOE_TRY(read_int32(reader, &module->producer));
  FLOE_TRY(expect_key(reader, ",", "min_consumer"));
  FLOE_TRY(read_int32(reader, &module->min_consumer));
  if (floe_mlir_peek(reader) == ',') {
    FLOE_TRY(expect_key(reader, ",", "bad_consumers"));
    FLOE_TRY(floe_mlir_open(reader, '['));
    while (floe_mlir_has_item(reader, module->bad_consumers.count)) {
      int32_t consumer;
      FLOE_TRY(read_int32(reader, &consumer));
      FLOE_TRY(FLOE_PUSH(&module->arena, &module->bad_consumers, consumer));
    }
    FLOE_TRY(floe_mlir_close(reader, ']'));
  }
  return floe_mlir_expect(reader, ">");
}

// Up to its body.
static floe_status read_heading(floe_mlir_reader *reader, bool *has_graph, section *read) {
  const char *place = floe_mlir_position(reader);
  if (floe_mlir_accept_token(reader, "tfg.func")) {
    return floe_mlir_read_signature(reader, &read->signature);
  }
  if (!floe_mlir_accept_token(reader, "tfg.graph")) {
    return floe_mlir_expected(reader, "'tfg.graph' or 'tfg.func'");
  }
  FLOE_MLIR_REQUIRE(reader, place, !*has_graph, "a module has only one graph");
  *has_graph = true;
  return floe_mlir_accept_token(reader, "#tf_type.version")
             ? read_versions(reader, reader->importer.module)
             : FLOE_OK;
}

static floe_status read_outline(floe_mlir_reader *reader, int ending, sections *all) {
  bool has_graph = false;
  while (floe_mlir_peek(reader) != ending) {
    section read = {0};
    FLOE_TRY(read_heading(reader, &has_graph, &read));
    const char *body = floe_mlir_position(reader);
    FLOE_TRY(floe_mlir_expect(reader, "{"));
    floe_mlir_skip_to(reader, '{', '}');
    read.body = (floe_bytes){body, (size_t)(reader->text.next - body)};
    FLOE_TRY(FLOE_PUSH(&reader->scratch, all, read));
    FLOE_TRY(floe_mlir_expect(reader, "}"));
  }
  if (ending != FLOE_SCANNER_END) {
    FLOE_TRY(floe_mlir_expect(reader, "}"));
  }
  return floe_mlir_peek(reader) == FLOE_SCANNER_END
             ? FLOE_OK
             : floe_mlir_expected(reader, "the end of the text");
}

// A stray brace or quote in a body throws the outline off further on. Reading the bodies finds it,
// so their error is the better one.
static floe_status read_bodies(floe_mlir_reader *reader, sections all, floe_status outline) {
  floe_status status = FLOE_OK;
  reader->depth = 0;
  for (size_t i = 0; !status && i < all.count; i++) {
    const floe_mlir_signature *signature = &all.items[i].signature;
    status = floe_mlir_read_body(reader, all.items[i].body, signature->function ? signature : NULL,
                                 !outline);
  }
  if (status) {
    floe_status_free(outline);
    return status;
  }
  return outline;
}

// Those that stand with their functions come before those among the module's attributes.
static floe_status gather_gradients(floe_module *module, sections all) {
  const floe_gradient *listed = module->gradients.items;
  size_t listed_count = module->gradients.count;
  memset(&module->gradients, 0, sizeof module->gradients);
  for (size_t i = 0; i < all.count; i++) {
    const floe_mlir_signature *signature = &all.items[i].signature;
    if (signature->gradient) {
      floe_gradient gradient = {signature->function->def.name, signature->gradient};
      FLOE_TRY(FLOE_PUSH(&module->arena, &module->gradients, gradient));
    }
  }
  for (size_t i = 0; i < listed_count; i++) {
    FLOE_TRY(FLOE_PUSH(&module->arena, &module->gradients, listed[i]));
  }
  return FLOE_OK;
}

static floe_status declare_custom_ops(floe_importer *importer) {
  floe_bytes information =
      floe_wire_first(importer->module->serving.other_fields, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF);
  return floe_import_declare_ops(
      importer,
      floe_wire_first(information, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF_STRIPPED_OP_LIST));
}

static floe_status read_module(floe_mlir_reader *reader) {
  floe_module *module = reader->importer.module;
  const char *start = floe_mlir_position(reader);
  if (floe_mlir_peek(reader) == FLOE_SCANNER_END) {
    return floe_mlir_expected(reader, "a module");
  }
  module->producer = DEFAULT_PRODUCER;
  bool is_wrapped = floe_mlir_accept_token(reader, "module");
  if (is_wrapped && floe_mlir_accept_token(reader, "attributes")) {
    FLOE_TRY(floe_mlir_read_module_attrs(reader));
  }
  if (is_wrapped) {
    FLOE_TRY(floe_mlir_expect(reader, "{"));
  }
  sections all = {0};
  floe_status outline = read_outline(reader, is_wrapped ? '}' : FLOE_SCANNER_END, &all);
  if (!outline) {
    FLOE_MLIR_TRY(reader, start, declare_custom_ops(&reader->importer));
  }
  FLOE_TRY(read_bodies(reader, all, outline));
  return gather_gradients(module, all);
}

floe_status floe_mlir_parse(floe_mapping *text, const floe_map *registered_ops,
                            floe_module **module) {
  floe_module *created;
  FLOE_TRY(floe_module_create(&created));
  created->registered_ops = registered_ops;
  floe_mlir_reader reader = {
      .text = floe_scanner_over(text->bytes),
      .importer = {.module = created, .mapping = text},
      .arena = &created->arena,
  };
  floe_status status = read_module(&reader);
  floe_arena_free(&reader.scratch);
  if (status) {
    floe_module_destroy(created);
    return status;
  }
  *module = created;
  return FLOE_OK;
}
