// Which signatures are meant.

#include "analysis/inputs_outputs.h"
#include "base/listing.h"
#include "base/suggest.h"
#include "compile/interface.h"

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
      if (endpoint->form == FLOE_FORM_SPARSE && k < FLOE_COUNT(roles)) {
        FLOE_TRY(floe_arena_printf(&module->arena, key, "%s.%s", endpoint->key, roles[k]));
      } else {
        FLOE_TRY(floe_arena_printf(&module->arena, key, "%s.%zu", endpoint->key, k));
      }
    }
    floe_endpoints components = {endpoint->components, endpoint->component_count};
    FLOE_TRY(floe_endpoints_flatten(module, components, arena, dense));
  }
  return FLOE_OK;
}

// The signature that `named`, which may be NULL, stands for; or NULL.
static const floe_signature *find_signature(const floe_serving *serving, const char *named) {
  const char *key = named ? named : FLOE_DEFAULT_SIGNATURE;
  for (size_t i = 0; i < serving->signatures.count; i++) {
    const floe_signature *signature = &serving->signatures.items[i];
    if (floe_text_equal(signature->key, key) || (!named && serving->signatures.count == 1)) {
      return signature;
    }
  }
  return NULL;
}

floe_status floe_require_signature(const floe_serving *serving, const char *named) {
  if (find_signature(serving, named)) {
    return FLOE_OK;
  }
  if (!serving->signatures.count) {
    return floe_advise(floe_fail(FLOE_NOT_FOUND, "the model has no signatures"),
                       "name tensors with {outputs}");
  }
  FLOE_SCOPED_LISTING(keys);
  for (size_t i = 0; i < serving->signatures.count; i++) {
    floe_listing_add(&keys, "'%s'", serving->signatures.items[i].key);
  }
  return floe_advise(floe_fail(FLOE_NOT_FOUND, "the model has no signature '%s'; it has %s",
                               named ? named : FLOE_DEFAULT_SIGNATURE, floe_listing_finish(&keys)),
                     "pick one with {signature}");
}

static floe_status pick_signature(floe_serving *serving, const char *named) {
  FLOE_TRY(floe_require_signature(serving, named));
  serving->signatures.items[0] = *find_signature(serving, named);
  serving->signatures.count = 1;
  return FLOE_OK;
}

// The endpoint with this key, or the component of one; NULL if there is none.
static const floe_endpoint *find_key(floe_endpoints endpoints, const char *key) {
  for (size_t i = 0; i < endpoints.count; i++) {
    const floe_endpoint *endpoint = &endpoints.items[i];
    if (floe_text_equal(endpoint->key, key)) {
      return endpoint;
    }
    const floe_endpoint *part =
        find_key((floe_endpoints){endpoint->components, endpoint->component_count}, key);
    if (part) {
      return part;
    }
  }
  return NULL;
}

// A name may be a key of either side: an output can be fed, and an input fetched.
static const floe_endpoint *find_either_key(const floe_signature *keyed, bool is_input,
                                            const char *name) {
  const floe_endpoint *found = find_key(is_input ? keyed->inputs : keyed->outputs, name);
  return found ? found : find_key(is_input ? keyed->outputs : keyed->inputs, name);
}

static floe_status spell_endpoint(floe_module *module, const floe_signature *keyed, bool is_input,
                                  const char *name, floe_endpoint *endpoint) {
  const floe_endpoint *keyed_endpoint = find_either_key(keyed, is_input, name);
  if (keyed_endpoint) {
    *endpoint = *keyed_endpoint;
    return floe_endpoints_copy(&module->arena, &endpoint->components, endpoint->component_count);
  }
  *endpoint = (floe_endpoint){0};
  FLOE_TRY(floe_arena_text(&module->arena, floe_bytes_of(name), &endpoint->key));
  bool is_target = !is_input && floe_key_is_target(name);
  endpoint->tensor = endpoint->key + (is_target ? strlen(FLOE_TARGET_PREFIX) : 0);
  endpoint->is_named_by_tensor = true;
  return FLOE_OK;
}

static floe_status spell_endpoints(floe_module *module, const floe_signature *keyed,
                                   bool are_inputs, const char *const *names,
                                   floe_endpoints *endpoints) {
  FLOE_SCOPED_ARENA(scratch);
  floe_map seen = {0};
  *endpoints = (floe_endpoints){0};
  for (; *names; names++) {
    floe_endpoint endpoint;
    FLOE_REQUIRE(!floe_map_find(&seen, floe_bytes_of(*names)), "'%s' is named twice", *names);
    FLOE_TRY(floe_map_put(&scratch, &seen, floe_bytes_of(*names), module));
    FLOE_TRY(spell_endpoint(module, keyed, are_inputs, *names, &endpoint));
    FLOE_TRY(FLOE_PUSH(&module->arena, endpoints, endpoint));
  }
  return FLOE_OK;
}

// Whether one of the names makes sense only through the signature: it is a key, other than the
// name of that very tensor, or it is no node of the main graph.
static bool needs_signature(const floe_module *module, const floe_signature *keyed,
                            const char *const *names) {
  for (; *names; names++) {
    const floe_endpoint *endpoint = find_either_key(keyed, false, *names);
    const char *name = *names + (floe_key_is_target(*names) ? strlen(FLOE_TARGET_PREFIX) : 0);
    if (!floe_graph_find_named(module->main, name) ||
        (endpoint && !(endpoint->tensor && floe_tensor_names_match(endpoint->tensor, name)))) {
      return true;
    }
  }
  return false;
}

static floe_status guess_output(floe_module *module, floe_endpoints *outputs) {
  FLOE_SCOPED_ARENA(scratch);
  FLOE_SCOPED_LISTING(names);
  floe_nodes likely;
  FLOE_TRY(floe_likely_outputs(module->main, &scratch, &likely));
  if (likely.count == 1) {
    return spell_endpoints(module, &(floe_signature){0}, false,
                           (const char *[]){likely.items[0]->name, NULL}, outputs);
  }
  for (size_t i = 0; i < likely.count; i++) {
    floe_listing_add(&names, "'%s' (%s)", likely.items[i]->name, floe_node_op(likely.items[i]));
  }
  return floe_advise(floe_fail(FLOE_INVALID, "the model has no signature to name its outputs%s%s",
                               likely.count ? "; likely ones are " : "",
                               floe_listing_finish(&names)),
                     "name them with {outputs}");
}

// Iterators and queues bring the data in training, and afterwards the caller does. Placeholders are
// found later, when it is known which of them are needed.
static floe_status guess_pipeline_inputs(floe_module *module, floe_signature *signature) {
  FLOE_SCOPED_ARENA(scratch);
  floe_values outputs = {0};
  for (size_t i = 0; i < signature->outputs.count; i++) {
    const char *name = signature->outputs.items[i].tensor;
    if (!name) {
      continue;
    }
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

// A copy of the signature that keys refer to, which choosing and extracting will not change.
static floe_status keep_keyed(floe_module *module, const char *named, floe_signature *keyed) {
  const floe_signature *found = find_signature(&module->serving, named);
  if (!found) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_dense_endpoints dense = {0};
  FLOE_TRY(floe_signature_copy(&module->arena, found, keyed));
  // This gives the components their keys.
  FLOE_TRY(floe_endpoints_flatten(module, keyed->inputs, &scratch, &dense));
  return floe_endpoints_flatten(module, keyed->outputs, &scratch, &dense);
}

floe_status floe_choose_signatures(floe_module *module, const floe_selection *selection,
                                   floe_interface *interface) {
  floe_serving *serving = &module->serving;
  drop_internal_signatures(serving);
  bool uses_signature = selection->outputs
                            ? selection->signature && !selection->takes_only_needed_inputs
                            : selection->signature || serving->signatures.count;
  *interface = (floe_interface){
      .finds_inputs = !uses_signature && !selection->inputs,
      .inputs_are_guessed = !uses_signature && !selection->inputs,
      .fixes_shapes = selection->shapes != NULL,
  };
  const floe_signature *keyed = &interface->keyed;
  FLOE_TRY(keep_keyed(module, selection->signature, &interface->keyed));
  if (selection->signature && !keyed->key) {
    return pick_signature(serving, selection->signature);
  }
  if (!uses_signature) {
    serving->signatures.count = 0;
    FLOE_TRY(FLOE_PUSH(&module->arena, &serving->signatures,
                       (floe_signature){FLOE_DEFAULT_SIGNATURE, FLOE_PREDICT_METHOD}));
  } else if (selection->signature || selection->inputs || !selection->keeps_all_signatures) {
    FLOE_TRY(pick_signature(serving, selection->signature));
  }
  floe_signature *signature = serving->signatures.items;
  if (selection->inputs) {
    FLOE_TRY(spell_endpoints(module, keyed, true, selection->inputs, &signature->inputs));
  }
  if (selection->outputs) {
    FLOE_REQUIRE(selection->outputs[0], "the list of outputs names no tensor");
    FLOE_TRY(spell_endpoints(module, keyed, false, selection->outputs, &signature->outputs));
  } else if (!uses_signature) {
    FLOE_TRY(guess_output(module, &signature->outputs));
  }
  // Outputs that are named through a signature are fed through it too, as far as they need.
  if (interface->inputs_are_guessed && keyed->key &&
      (selection->signature || needs_signature(module, keyed, selection->outputs))) {
    signature->inputs =
        (floe_endpoints){keyed->inputs.items, keyed->inputs.count, keyed->inputs.count};
    FLOE_TRY(
        floe_endpoints_copy(&module->arena, &signature->inputs.items, signature->inputs.count));
  }
  return FLOE_OK;
}

floe_status floe_select(floe_compilation *compilation, const floe_selection *selection,
                        floe_interface *interface) {
  floe_module *module = compilation->module;
  FLOE_TRY(floe_choose_signatures(module, selection, interface));
  compilation->state.graph = module->main;
  compilation->state.serving = module->serving;
  FLOE_TRY(floe_expose_inner_nodes(compilation, selection, interface));
  floe_signature *signature = module->serving.signatures.items;
  if (interface->inputs_are_guessed && !signature->inputs.count) {
    FLOE_TRY(guess_pipeline_inputs(module, signature));
  }
  return floe_extract_signatures(compilation, selection, interface);
}
