#include "api/report.h"

#include <jansson.h>
#include <stdlib.h>

#include "session/specs.h"

typedef struct {
  floe_report report;
  floe_arena arena;
} owned_report;

// NULL if memory is short, or if a key or a name is not UTF-8.
static json_t *names_by_key(floe_tensor_specs specs) {
  json_t *object = json_object();
  for (size_t i = 0; object && i < specs.count; i++) {
    if (json_object_set_new(object, specs.items[i].key, json_string(specs.items[i].name)) != 0) {
      json_decref(object);
      return NULL;
    }
  }
  return object;
}

static void release_json(void *value) {
  json_decref(value);
}

static floe_status fail_json(void) {
  return floe_fail(FLOE_INVALID, "cannot write the report: a key is not UTF-8, or memory is short");
}

static floe_status fill(owned_report *owned, floe_module *module) {
  floe_report *report = &owned->report;
  FLOE_SCOPED_ARENA(scratch);
  json_t *signatures = json_object();
  FLOE_TRY(floe_arena_own(&scratch, signatures, release_json));
  report->signature_count = module->serving.signatures.count;
  for (size_t i = 0; i < report->signature_count; i++) {
    const floe_signature *signature = &module->serving.signatures.items[i];
    floe_tensor_specs inputs;
    floe_tensor_specs outputs;
    FLOE_TRY(floe_specs_describe(module, signature, &owned->arena, &inputs, &outputs));
    if (i == 0 || floe_text_equal(signature->key, FLOE_DEFAULT_SIGNATURE)) {
      report->inputs = inputs;
      report->outputs = outputs;
    }
    json_t *sides =
        json_pack("{so so}", "inputs", names_by_key(inputs), "outputs", names_by_key(outputs));
    if (json_object_set_new(signatures, signature->key, sides)) {
      FLOE_TRY(fail_json());
    }
  }
  json_t *root =
      json_pack("{so so sO sI sI sI sI}", "inputs", names_by_key(report->inputs), "outputs",
                names_by_key(report->outputs), "signatures", signatures, "nodes_before",
                (json_int_t)report->nodes_before, "nodes_after", (json_int_t)report->nodes_after,
                "bytes_before", (json_int_t)report->bytes_before, "bytes_after",
                (json_int_t)report->bytes_after);
  if (report->largest_error >= 0) {
    // An error that is not finite has no JSON, and is left out.
    json_object_set_new(root, "largest_error", json_real(report->largest_error));
  }
  char *text = json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII);
  json_decref(root);
  report->json = text;
  return text ? floe_arena_own(&owned->arena, text, free) : fail_json();
}

floe_status floe_report_create(floe_module *module, const floe_report *figures,
                               floe_report **report) {
  owned_report *owned = calloc(1, sizeof *owned);
  if (!owned) {
    return floe_no_memory();
  }
  owned->report = *figures;
  floe_status status = fill(owned, module);
  if (status) {
    floe_report_free(&owned->report);
    return status;
  }
  *report = &owned->report;
  return FLOE_OK;
}

void floe_report_free(floe_report *report) {
  if (report) {
    floe_arena_free(&((owned_report *)report)->arena);
    free(report);
  }
}
