#include "convert/mlir/module_attrs.h"

#include "convert/mlir/attribute.h"
#include "convert/mlir/record.h"
#include "convert/mlir/type.h"
#include "convert/saved_model/signature_import.h"

#define VERSION_KEY "floe.version"

// The layout of every FLOE_VECTOR.
typedef FLOE_VECTOR(char) any_vector;

// A list of records, each on a line of its own.
typedef struct {
  floe_mlir_record record;
  size_t size;
  floe_status (*finish)(void *item); // Checks one that was read. May be NULL.
} record_list;

static floe_status print_records(floe_mlir_printer *printer, const record_list *list,
                                 const void *vector) {
  any_vector items;
  memcpy(&items, vector, sizeof items);
  floe_mlir_print_text(printer, "[");
  printer->indent++;
  for (size_t i = 0; i < items.count; i++) {
    floe_mlir_print_text(printer, i ? "," : "");
    floe_mlir_print_line(printer);
    FLOE_TRY(floe_mlir_print_record(printer, &list->record, items.items + i * list->size));
  }
  printer->indent--;
  floe_mlir_print_line(printer);
  floe_mlir_print_text(printer, "]");
  return FLOE_OK;
}

static floe_status read_records(floe_mlir_reader *reader, const record_list *list, void *vector) {
  any_vector items = {0};
  FLOE_TRY(floe_mlir_open(reader, '['));
  while (floe_mlir_has_item(reader, items.count)) {
    if (items.count == items.capacity &&
        !floe_vector_grow(reader->arena, (void *)&items.items, &items.capacity, list->size)) {
      return floe_no_memory();
    }
    const char *place = floe_mlir_position(reader);
    void *item = memset(items.items + items.count++ * list->size, 0, list->size);
    FLOE_TRY(floe_mlir_read_record(reader, &list->record, item));
    FLOE_MLIR_TRY(reader, place, list->finish ? list->finish(item) : FLOE_OK);
  }
  memcpy(vector, &items, sizeof items);
  return floe_mlir_close(reader, ']');
}

// Defines `name`, the codec of a vector of the records that `list` describes.
#define VECTOR_CODEC(name, list)                                                                   \
  static floe_status print_##name(floe_mlir_printer *printer, const void *member) {                \
    return print_records(printer, &(list), member);                                                \
  }                                                                                                \
  static floe_status read_##name(floe_mlir_reader *reader, void *member) {                         \
    return read_records(reader, &(list), member);                                                  \
  }                                                                                                \
  static const floe_mlir_codec name = {floe_mlir_has_items, print_##name, read_##name}

static bool has_shape(const void *member) {
  return ((const floe_attr_value *)member)->kind == FLOE_ATTR_SHAPE;
}

static floe_status print_shape(floe_mlir_printer *printer, const void *member) {
  return floe_mlir_print_value(printer, member);
}

static floe_status read_shape(floe_mlir_reader *reader, void *member) {
  FLOE_TRY(floe_mlir_expect(reader, "#tf_type.shape"));
  return floe_mlir_read_shape(reader, member);
}

static const floe_mlir_codec shape = {has_shape, print_shape, read_shape};

static const record_list component_list;

static floe_status print_components(floe_mlir_printer *printer, const void *member) {
  const floe_endpoint *endpoint = member;
  floe_endpoints components = {endpoint->components, endpoint->component_count};
  return print_records(printer, &component_list, &components);
}

static floe_status read_components(floe_mlir_reader *reader, floe_endpoint *endpoint,
                                   floe_tensor_form form) {
  floe_endpoints components;
  FLOE_MLIR_REQUIRE(reader, floe_mlir_position(reader), endpoint->form == FLOE_FORM_DENSE,
                    "a tensor cannot be both sparse and composite");
  FLOE_TRY(read_records(reader, &component_list, &components));
  endpoint->form = form;
  endpoint->components = components.items;
  endpoint->component_count = components.count;
  return FLOE_OK;
}

static bool is_sparse(const void *member) {
  return ((const floe_endpoint *)member)->form == FLOE_FORM_SPARSE;
}

static floe_status read_sparse(floe_mlir_reader *reader, void *member) {
  return read_components(reader, member, FLOE_FORM_SPARSE);
}

static bool is_composite(const void *member) {
  return ((const floe_endpoint *)member)->form == FLOE_FORM_COMPOSITE;
}

static floe_status read_composite(floe_mlir_reader *reader, void *member) {
  return read_components(reader, member, FLOE_FORM_COMPOSITE);
}

static const floe_mlir_codec sparse = {is_sparse, print_components, read_sparse};
static const floe_mlir_codec composite = {is_composite, print_components, read_composite};

// A component has all but the first.
static const floe_mlir_field endpoint_fields[] = {
    {"key", &floe_mlir_name, offsetof(floe_endpoint, key), true},
    {"tensor", &floe_mlir_name, offsetof(floe_endpoint, tensor)},
    {"dtype", &floe_mlir_dtype, offsetof(floe_endpoint, dtype)},
    {"shape", &shape, offsetof(floe_endpoint, shape)},
    {"sparse", &sparse},
    {"composite", &composite},
    {"type_spec", &floe_mlir_wire, offsetof(floe_endpoint, type_spec)},
    {"default", &floe_mlir_wire, offsetof(floe_endpoint, default_value)},
    {0},
};

static void inherit_key(floe_endpoint *endpoint) {
  for (size_t i = 0; i < endpoint->component_count; i++) {
    endpoint->components[i].key = endpoint->key;
    inherit_key(&endpoint->components[i]);
  }
}

static floe_status finish_endpoint(void *item) {
  floe_endpoint *endpoint = item;
  if (endpoint->key) {
    inherit_key(endpoint);
  }
  FLOE_REQUIRE(endpoint->tensor || endpoint->form != FLOE_FORM_DENSE, "'tensor' is missing");
  const floe_endpoint *parts = endpoint->components;
  FLOE_REQUIRE(!is_sparse(endpoint) || (endpoint->component_count == 3 && !parts[0].form &&
                                        !parts[1].form && !parts[2].form),
               "a sparse tensor is three dense ones: its values, indices and shape");
  return FLOE_OK;
}

static const record_list component_list = {
    {endpoint_fields + 1}, sizeof(floe_endpoint), finish_endpoint};
static const record_list endpoint_list = {
    {endpoint_fields}, sizeof(floe_endpoint), finish_endpoint};
VECTOR_CODEC(endpoints, endpoint_list);

static const floe_mlir_field signature_fields[] = {
    {"key", &floe_mlir_name, offsetof(floe_signature, key), true},
    {"method", &floe_mlir_name, offsetof(floe_signature, method_name)},
    {"inputs", &endpoints, offsetof(floe_signature, inputs)},
    {"outputs", &endpoints, offsetof(floe_signature, outputs)},
    {"other_fields", &floe_mlir_wire, offsetof(floe_signature, unknown_fields)},
    {0},
};

static floe_status finish_signature(void *item) {
  floe_signature *signature = item;
  signature->method_name = signature->method_name ? signature->method_name : "";
  return FLOE_OK;
}

static const record_list signature_list = {
    {signature_fields}, sizeof(floe_signature), finish_signature};
VECTOR_CODEC(signatures, signature_list);

static const floe_mlir_field asset_fields[] = {
    {"tensor", &floe_mlir_name, offsetof(floe_asset, tensor), true},
    {"filename", &floe_mlir_name, offsetof(floe_asset, filename), true},
    {0},
};

static const record_list asset_list = {{asset_fields}, sizeof(floe_asset)};
VECTOR_CODEC(assets, asset_list);

static const floe_mlir_field gradient_fields[] = {
    {"function", &floe_mlir_name, offsetof(floe_gradient, function), true},
    {"gradient", &floe_mlir_name, offsetof(floe_gradient, gradient), true},
    {0},
};

static const record_list gradient_list = {{gradient_fields}, sizeof(floe_gradient)};
VECTOR_CODEC(gradients, gradient_list);

static const floe_mlir_field saver_fields[] = {
    {"filename_tensor", &floe_mlir_name, offsetof(floe_saver, filename_tensor), true},
    {"save_tensor", &floe_mlir_name, offsetof(floe_saver, save_tensor)},
    {"restore_op", &floe_mlir_name, offsetof(floe_saver, restore_op), true},
    {"other_fields", &floe_mlir_wire, offsetof(floe_saver, unknown_fields)},
    {0},
};

static const floe_mlir_record saver_record = {saver_fields};

static bool has_saver(const void *member) {
  return ((const floe_saver *)member)->restore_op != NULL;
}

static floe_status print_saver(floe_mlir_printer *printer, const void *member) {
  return floe_mlir_print_record(printer, &saver_record, member);
}

static floe_status read_saver(floe_mlir_reader *reader, void *member) {
  ((floe_saver *)member)->save_tensor = "";
  return floe_mlir_read_record(reader, &saver_record, member);
}

static const floe_mlir_codec saver = {has_saver, print_saver, read_saver};

// Tags are printed even if there are none, to tell the module from a bare graph.
static bool is_served(const void *member) {
  return ((const floe_serving *)member)->is_present;
}

static floe_status print_tags(floe_mlir_printer *printer, const void *member) {
  return floe_mlir_names.print(printer, &((const floe_serving *)member)->tags);
}

static floe_status read_tags(floe_mlir_reader *reader, void *member) {
  floe_serving *serving = member;
  serving->is_present = true;
  return floe_mlir_names.read(reader, &serving->tags);
}

static const floe_mlir_codec tags = {is_served, print_tags, read_tags};

static const floe_mlir_field module_fields[] = {
    {VERSION_KEY, &floe_mlir_ignored},
    {"floe.tags", &tags, offsetof(floe_module, serving)},
    {"floe.signatures", &signatures, offsetof(floe_module, serving.signatures)},
    {"floe.saver", &saver, offsetof(floe_module, serving.saver)},
    {"floe.initializers", &floe_mlir_names, offsetof(floe_module, serving.initializers)},
    {"floe.assets", &assets, offsetof(floe_module, serving.assets)},
    {"floe.gradients", &gradients, offsetof(floe_module, gradients)},
    {"floe.graph_fields", &floe_mlir_wire, offsetof(floe_module, unknown_graph_fields)},
    {"floe.library_fields", &floe_mlir_wire, offsetof(floe_module, unknown_library_fields)},
    {"floe.meta_graph_fields", &floe_mlir_wire, offsetof(floe_module, serving.other_fields)},
    {"floe.saved_model_fields", &floe_mlir_wire, offsetof(floe_module, serving.other_graphs)},
    {0},
};

floe_status floe_mlir_print_module_attrs(floe_mlir_printer *printer, const floe_module *module,
                                         size_t placed_gradients) {
  floe_module shown = *module;
  if (placed_gradients) {
    shown.gradients.items += placed_gradients;
    shown.gradients.count -= placed_gradients;
  }
  floe_buffer_printf(&printer->text, "{" VERSION_KEY " = %d", FLOE_MLIR_VERSION);
  printer->indent += 2;
  for (const floe_mlir_field *field = module_fields + 1; field->key; field++) {
    const void *member = (const char *)&shown + field->offset;
    if (field->codec->is_set(member)) {
      floe_mlir_print_text(printer, ",");
      floe_mlir_print_line(printer);
      floe_buffer_printf(&printer->text, "%s = ", field->key);
      FLOE_TRY(field->codec->print(printer, member));
    }
  }
  printer->indent -= 2;
  floe_mlir_print_text(printer, "}");
  return FLOE_OK;
}

// Looks ahead for the version, since TensorFlow sorts it behind keys that may be too new to read.
static floe_status check_version(floe_mlir_reader *reader) {
  const char *start = reader->text.next;
  FLOE_TRY(floe_mlir_expect(reader, "{"));
  for (size_t i = 0; floe_mlir_has_item(reader, i); i++) {
    if (floe_mlir_accept_token(reader, VERSION_KEY)) {
      int64_t version;
      FLOE_TRY(floe_mlir_expect(reader, "="));
      const char *place = floe_mlir_position(reader);
      FLOE_TRY(floe_mlir_read_integer(reader, 1, INT64_MAX, &version));
      if (version > FLOE_MLIR_VERSION) {
        floe_status refusal = floe_fail(FLOE_UNSUPPORTED,
                                        "this is version %" PRId64 " of floe's text form, and this "
                                        "floe reads up to version %d; use a newer floe",
                                        version, FLOE_MLIR_VERSION);
        return floe_scanner_locate(&reader->text, place, refusal);
      }
    }
    floe_mlir_skip_value(reader);
  }
  reader->text.next = start;
  return FLOE_OK;
}

floe_status floe_mlir_read_module_attrs(floe_mlir_reader *reader) {
  floe_serving *serving = &reader->importer.module->serving;
  const char *place = floe_mlir_position(reader);
  FLOE_TRY(check_version(reader));
  FLOE_TRY(
      floe_mlir_read_record(reader, &(floe_mlir_record){module_fields}, reader->importer.module));
  // A bare graph that was frozen has one signature.
  serving->is_present |= serving->signatures.count > 1 || serving->saver.restore_op ||
                         serving->initializers.count || serving->assets.count ||
                         serving->other_fields.size;
  FLOE_MLIR_TRY(reader, place, floe_sort_signatures(serving));
  return FLOE_OK;
}
