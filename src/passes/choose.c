// Which signatures are meant.

#include "analysis/ends.h"
#include "base/suggest.h"
#include "passes/interface.h"

#define PREDICT_METHOD "tensorflow/serving/predict"

// How many candidates an error lists.
#define LISTED 12

floe_status floe_endpoints_flatten(floe_module *module, floe_endpoints endpoints, floe_arena *arena,
                                   floe_dense_endpoints *dense) {
  static const char *const roles[] = {"values", "indices", "dense_shape"};
  for (size_t i = 0; i < endpoints.count; i++) {
    floe_endpoint *endpoint = &endpoints.items[i];
    if (endpoint->form == FLOE_FORM_DENSE) {
      FLOE_TRY(FLOE_PUSH(arena, dense, endpoint));
      continue;
    }
    for (size_t k = 0; k < endpoint->component_count; k++) {
      const char **key = &endpoint->components[k].key;
      FLOE_TRY(endpoint->form == FLOE_FORM_SPARSE && k < FLOE_COUNT(roles)
                   ? floe_arena_printf(&module->arena, key, "%s.%s", endpoint->key, roles[k])
                   : floe_arena_printf(&module->arena, key, "%s.%zu", endpoint->key, k));
    }
    floe_endpoints components = {endpoint->components, endpoint->component_count};
    FLOE_TRY(floe_endpoints_flatten(module, components, arena, dense));
  }
  return FLOE_OK;
}

static floe_status pick_signature(floe_serving *serving, const char *named) {
  const char *key = named ? named : FLOE_DEFAULT_SIGNATURE;
  FLOE_SCOPED_BUFFER(keys);
  for (size_t i = 0; i < serving->signatures.count; i++) {
    floe_signature signature = serving->signatures.items[i];
    if (floe_text_equal(signature.key, key) || (!named && serving->signatures.count == 1)) {
      serving->signatures.items[0] = signature;
      serving->signatures.count = 1;
      return FLOE_OK;
    }
    floe_buffer_printf(&keys, "%s'%s'", i ? ", " : "", signature.key);
  }
  if (!serving->signatures.count) {
    return floe_fail(FLOE_NOT_FOUND, "the model has no signatures; name tensors with --outputs");
  }
  return floe_fail(FLOE_NOT_FOUND,
                   "the model has no signature '%s'; pick one of %s with --signature", key,
                   floe_buffer_text(&keys));
}

static floe_status spell_endpoints(floe_module *module, const char *const *names,
                                   floe_endpoints *endpoints) {
  FLOE_SCOPED_ARENA(scratch);
  floe_map seen = {0};
  *endpoints = (floe_endpoints){0};
  for (; *names; names++) {
    floe_endpoint endpoint = {0};
    FLOE_REQUIRE(!floe_map_find(&seen, floe_bytes_of(*names)), "'%s' is named twice", *names);
    FLOE_TRY(floe_map_put(&scratch, &seen, floe_bytes_of(*names), module));
    FLOE_TRY(floe_arena_text(&module->arena, floe_bytes_of(*names), &endpoint.key));
    endpoint.tensor = endpoint.key;
    FLOE_TRY(FLOE_PUSH(&module->arena, endpoints, endpoint));
  }
  return FLOE_OK;
}

static floe_status guess_output(floe_module *module, floe_endpoints *outputs) {
  FLOE_SCOPED_ARENA(scratch);
  FLOE_SCOPED_BUFFER(names);
  floe_nodes likely;
  FLOE_TRY(floe_likely_outputs(module->main, &scratch, &likely));
  if (likely.count == 1) {
    return spell_endpoints(module, (const char *[]){likely.items[0]->name, NULL}, outputs);
  }
  for (size_t i = 0; i < FLOE_MIN(likely.count, LISTED); i++) {
    floe_buffer_printf(&names, "%s'%s' (%s)", i ? ", " : "; likely ones are ",
                       likely.items[i]->name, floe_node_op(likely.items[i]));
  }
  return floe_fail(FLOE_INVALID,
                   "the model has no signature, so name its outputs with --outputs%s%s",
                   floe_buffer_text(&names), likely.count > LISTED ? ", and more" : "");
}

// Iterators and queues bring the data in training, and afterwards the caller does. Placeholders are
// found later, when it is known which of them are needed.
static floe_status guess_pipeline_inputs(floe_module *module, floe_signature *signature) {
  FLOE_SCOPED_ARENA(scratch);
  floe_values outputs = {0};
  for (size_t i = 0; i < signature->outputs.count; i++) {
    const char *name = signature->outputs.items[i].tensor;
    floe_node *node;
    floe_value *value = NULL;
    FLOE_TRY_IN(floe_graph_node(module->main, name, &node), "output '%s'", name);
    FLOE_TRY(floe_status_forgive(floe_graph_value(module->main, name, &value)));
    FLOE_TRY(FLOE_PUSH(&scratch, &outputs, value ? value : &node->control));
  }
  floe_values inputs;
  FLOE_TRY(floe_likely_inputs(module->main, outputs, &scratch, &inputs));
  for (size_t i = 0; i < inputs.count; i++) {
    if (floe_node_reads_pipeline(inputs.items[i]->node)) {
      floe_endpoint input = {0};
      FLOE_TRY(floe_value_key(&module->arena, inputs.items[i], &input.key));
      input.tensor = input.key;
      FLOE_TRY(FLOE_PUSH(&module->arena, &signature->inputs, input));
    }
  }
  return FLOE_OK;
}

static void drop_internal_signatures(floe_serving *serving) {
  size_t kept = 0;
  for (size_t i = 0; i < serving->signatures.count; i++) {
    serving->signatures.items[kept] = serving->signatures.items[i];
    kept += !floe_signature_is_internal(&serving->signatures.items[i]);
  }
  serving->signatures.count = kept;
}

floe_status floe_choose_signatures(floe_module *module, const floe_selection *selection,
                                   floe_interface *interface) {
  floe_serving *serving = &module->serving;
  drop_internal_signatures(serving);
  bool uses_signature = selection->signature || (serving->signatures.count && !selection->outputs);
  *interface = (floe_interface){
      .finds_inputs = !uses_signature && !selection->inputs,
      .inputs_are_guessed = !uses_signature && !selection->inputs,
      .outputs_are_typed = !uses_signature || selection->outputs,
      .fixes_shapes = selection->shapes != NULL,
  };
  if (!uses_signature) {
    serving->signatures.count = 0;
    FLOE_TRY(FLOE_PUSH(&module->arena, &serving->signatures,
                       (floe_signature){FLOE_DEFAULT_SIGNATURE, PREDICT_METHOD}));
  } else if (selection->signature || selection->inputs || !selection->keeps_all_signatures) {
    FLOE_TRY(pick_signature(serving, selection->signature));
  }
  floe_signature *signature = serving->signatures.items;
  if (selection->inputs) {
    FLOE_TRY(spell_endpoints(module, selection->inputs, &signature->inputs));
  }
  if (selection->outputs) {
    FLOE_REQUIRE(selection->outputs[0], "--outputs names no tensor");
    FLOE_TRY(spell_endpoints(module, selection->outputs, &signature->outputs));
  } else if (!uses_signature) {
    FLOE_TRY(guess_output(module, &signature->outputs));
  }
  return interface->inputs_are_guessed ? guess_pipeline_inputs(module, signature) : FLOE_OK;
}
