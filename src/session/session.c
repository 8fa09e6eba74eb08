#include "session/session.h"

#include "session/assets.h"
#include "session/callable.h"
#include "session/specs.h"

static void destroy_session(floe_object *object) {
  floe_session *session = (floe_session *)object;
  while (session->callables) {
    floe_callable *callable = session->callables;
    session->callables = callable->next;
    floe_callable_destroy(callable);
  }
  floe_unit_destroy(session->source);
  floe_arena_free(&session->arena);
  pthread_mutex_destroy(&session->lock);
}

static const floe_class session_class = {"session", destroy_session};

static floe_status describe_signatures(floe_session *session) {
  floe_module *module = session->source->module;
  floe_signature_summary *summaries;
  FLOE_TRY(FLOE_NEW(&session->arena, summaries, module->serving.signatures.count));
  session->signatures.items = summaries;
  for (size_t i = 0; i < module->serving.signatures.count; i++) {
    const floe_signature *signature = &module->serving.signatures.items[i];
    if (floe_signature_is_internal(signature)) {
      continue;
    }
    floe_signature_summary *summary = &summaries[session->signatures.count++];
    summary->key = signature->key;
    summary->method = signature->method_name;
    FLOE_TRY(floe_specs_describe(module, signature, &session->arena, &summary->inputs,
                                 &summary->outputs));
  }
  return FLOE_OK;
}

static floe_status open_session(floe_session *session, const floe_model_origin *origin,
                                const floe_options *options) {
  floe_file_mode mode = options->map ? FLOE_FILE_MAP : FLOE_FILE_COPY;
  FLOE_TRY(floe_unit_read(origin, options, FLOE_TARGET_RUNTIME, mode, &session->source));
  if (!options->map) {
    FLOE_TRY(floe_unit_keep_assets(session->source));
  }
  if (origin->path) {
    FLOE_TRY(floe_arena_text(&session->arena, floe_bytes_of(origin->path), &session->path));
  }
  floe_selection given = floe_selection_of(options);
  FLOE_TRY(floe_selection_copy(&session->arena, &given, &session->defaults));
  return describe_signatures(session);
}

floe_status floe_session_create(const floe_model_origin *origin, const floe_options *options,
                                floe_session **session) {
  floe_session *made = floe_object_new(&session_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  pthread_mutex_init(&made->lock, NULL);
  floe_status status = open_session(made, origin, options ? options : &(floe_options){0});
  if (status) {
    floe_session_release(made);
    return status;
  }
  *session = made;
  return FLOE_OK;
}

floe_status floe_session_adopt(floe_unit *source, floe_session **session) {
  floe_session *made = floe_object_new(&session_class, sizeof *made);
  if (!made) {
    floe_unit_destroy(source);
    return floe_no_memory();
  }
  pthread_mutex_init(&made->lock, NULL);
  made->source = source;
  *session = made;
  return FLOE_OK;
}

floe_status floe_session_open(const char *path, const floe_options *options,
                              floe_session **session) {
  return floe_session_create(&(floe_model_origin){.path = path}, options, session);
}

floe_status floe_session_open_bytes(floe_bytes contents, const floe_options *options,
                                    floe_session **session) {
  return floe_session_create(&(floe_model_origin){.contents = contents}, options, session);
}

void floe_session_release(floe_session *session) {
  floe_object_release(session);
}

floe_signature_summaries floe_session_signatures(const floe_session *session) {
  return session->signatures;
}

floe_status floe_session_check_files(floe_session *session) {
  return floe_model_files_check(&session->source->files);
}
