#include "convert/load.h"

#include "base/memory.h"
#include "convert/graph_def/import.h"
#include "convert/graph_def/signature_note.h"
#include "convert/keras/import.h"
#include "convert/mlir/mlir.h"
#include "convert/recognize.h"
#include "convert/saved_model/serving_import.h"
#include "formats/checkpoint.h"
#include "platform/path.h"
#include "proto/text.h"

static floe_status split_tags(floe_arena *arena, const char *text, floe_names *tags) {
  while (*(text += strspn(text, ", "))) {
    floe_bytes tag = {text, strcspn(text, ",")};
    const char *copy;
    text += tag.size;
    while (tag.data[tag.size - 1] == ' ') {
      tag.size--;
    }
    FLOE_TRY(floe_arena_text(arena, tag, &copy));
    FLOE_TRY(FLOE_PUSH(arena, tags, copy));
  }
  return FLOE_OK;
}

static bool includes(const floe_names *set, const floe_names *subset) {
  bool has_all = true;
  for (size_t i = 0; has_all && i < subset->count; i++) {
    has_all = !*subset->items[i];
    for (size_t j = 0; !has_all && j < set->count; j++) {
      has_all = floe_text_equal(subset->items[i], set->items[j]);
    }
  }
  return has_all;
}

static void join_tags(floe_buffer *text, const floe_names *tags) {
  for (size_t i = 0; i < tags->count; i++) {
    floe_buffer_printf(text, "%s%s", i ? "," : "", tags->items[i]);
  }
}

floe_status floe_tags_join(floe_arena *arena, const char *const *tags, const char **joined) {
  FLOE_SCOPED_BUFFER(text);
  floe_names list = {(const char **)tags};
  while (tags[list.count]) {
    list.count++;
  }
  join_tags(&text, &list);
  FLOE_TRY(floe_buffer_status(&text));
  return floe_arena_text(arena, floe_buffer_bytes(&text), joined);
}

static void list_tags(floe_buffer *list, const floe_names *tags) {
  floe_buffer_append_text(list, list->size ? ", '" : "'");
  join_tags(list, tags);
  floe_buffer_append_char(list, '\'');
}

// As TensorFlow does, takes the first graph that has exactly these tags.
static floe_status select_graph(floe_bytes saved_model, const char *given, floe_field *graph) {
  FLOE_SCOPED_ARENA(scratch);
  FLOE_SCOPED_BUFFER(candidates);
  floe_repeated_field repeated;
  floe_names wanted = {0};
  FLOE_TRY(floe_repeated_field_find(saved_model, FLOE_PB_SAVED_MODEL_META_GRAPHS, &repeated));
  FLOE_REQUIRE(repeated.count, "the SavedModel holds no graph");
  FLOE_TRY(split_tags(&scratch, given ? given : "serve", &wanted));
  floe_wire_reader reader = floe_wire_read(repeated.span);
  while (floe_wire_next_of(&reader, FLOE_PB_SAVED_MODEL_META_GRAPHS, graph)) {
    floe_names tags;
    FLOE_TRY(floe_import_tags(&scratch, graph->bytes, &tags));
    if ((!given && repeated.count == 1) || (includes(&tags, &wanted) && includes(&wanted, &tags))) {
      return FLOE_OK;
    }
    list_tags(&candidates, &tags);
  }
  return floe_advise(floe_fail(FLOE_NOT_FOUND, "no graph has the tags '%s'; the model has %s",
                               given ? given : "serve", floe_buffer_text(&candidates)),
                     "pick one with {tags}");
}

// An empty graph keeps the place of the one that was taken.
static floe_status keep_other_graphs(floe_importer *importer, floe_bytes saved_model,
                                     const floe_field *taken) {
  FLOE_SCOPED_BUFFER(others);
  floe_wire_reader reader = floe_wire_read(saved_model);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.raw.data == taken->raw.data) {
      floe_buffer_append(&others, (char[]){FLOE_PB_SAVED_MODEL_META_GRAPHS, 0},
                         others.size ? 2 : 0);
    } else if (field.tag != FLOE_PB_SAVED_MODEL_SAVED_MODEL_SCHEMA_VERSION) {
      floe_import_keep_unknown(&others, &field);
    }
  }
  return floe_import_finish(importer, &reader, &others, &importer->module->serving.other_graphs);
}

// May leave a module on failure.
static floe_status import_wire(floe_mapping *wire, floe_model_files *files,
                               const floe_load_options *options, floe_module **module) {
  floe_model_kind kind = files->kind;
  floe_import_options import = {options->for_execution, .registered_ops = options->registered_ops};
  if (kind == FLOE_MODEL_GRAPH_DEF) {
    FLOE_TRY(floe_import_graph_def(wire, wire->bytes, &import, module));
    return floe_signature_note_import(*module);
  }
  floe_field meta_graph = {.bytes = wire->bytes};
  floe_field graph;
  if (kind == FLOE_MODEL_SAVED_MODEL) {
    FLOE_TRY(select_graph(wire->bytes, options->tags, &meta_graph));
  }
  files->meta_graph = meta_graph.bytes;
  floe_bytes info = floe_wire_first(meta_graph.bytes, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF);
  import.op_list = floe_wire_first(info, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF_STRIPPED_OP_LIST);
  FLOE_TRY(floe_wire_find(meta_graph.bytes, FLOE_PB_META_GRAPH_DEF_GRAPH_DEF, &graph));
  FLOE_TRY(floe_import_graph_def(wire, graph.bytes, &import, module));
  floe_importer importer = {.module = *module, wire, options->for_execution};
  FLOE_TRY(floe_import_serving(&importer, meta_graph.bytes, kind == FLOE_MODEL_META_GRAPH));
  return kind == FLOE_MODEL_SAVED_MODEL && !options->for_execution
             ? keep_other_graphs(&importer, wire->bytes, &meta_graph)
             : FLOE_OK;
}

// May leave a module on failure.
static floe_status import_keras(floe_arena *scratch, const floe_load_options *options,
                                floe_model_files *files, floe_module **module) {
  if (options->keras_weights) {
    floe_file_options in_place = floe_file_options_in_place(options->files);
    FLOE_TRY(floe_mapping_open_as(options->keras_weights, &in_place, &files->keras_weights));
    FLOE_TRY(floe_arena_own(scratch, files->keras_weights, floe_object_release));
  }
  FLOE_TRY(floe_keras_import(files->contents, files->keras_weights, module));
  return floe_arena_own(&(*module)->arena, floe_object_retain(files->keras_weights),
                        floe_object_release);
}

// May leave a module on failure.
static floe_status import_file(floe_arena *scratch, floe_mapping *mapping,
                               const floe_load_options *options, floe_model_files *files,
                               floe_module **module) {
  static const floe_message messages[] = {[FLOE_MODEL_GRAPH_DEF] = FLOE_MESSAGE_GRAPH_DEF,
                                          [FLOE_MODEL_META_GRAPH] = FLOE_MESSAGE_META_GRAPH_DEF,
                                          [FLOE_MODEL_SAVED_MODEL] = FLOE_MESSAGE_SAVED_MODEL};
  bool is_text;
  FLOE_TRY(floe_recognize_model(files->model_file, mapping->bytes, &files->kind, &is_text));
  if (files->kind == FLOE_MODEL_MLIR) {
    return floe_mlir_parse(mapping, options->registered_ops, module);
  }
  if (files->kind == FLOE_MODEL_KERAS) {
    return import_keras(scratch, options, files, module);
  }
  if (!is_text) {
    return import_wire(mapping, files, options, module);
  }
  floe_mapping *wire;
  FLOE_TRY(floe_proto_from_text(messages[files->kind], mapping->bytes, &wire));
  FLOE_TRY(floe_arena_own(scratch, wire, floe_object_release));
  FLOE_TRY(import_wire(wire, files, options, module));
  return files->kind == FLOE_MODEL_GRAPH_DEF ? floe_signature_note_parse(*module, mapping->bytes)
                                             : FLOE_OK;
}

// The checkpoint of the same name; else the folder's, unless that has a graph of its own.
static floe_status find_checkpoint_beside(floe_arena *arena, floe_model_files *files) {
  floe_bytes stem = floe_bytes_of(files->model_file);
  const char *prefix = NULL;
  const char *path;
  if (floe_bytes_ends_with(stem, ".meta")) {
    stem.size -= strlen(".meta");
    FLOE_TRY(floe_arena_text(arena, stem, &path));
    bool is_folder = floe_path_kind_of(path) == FLOE_PATH_FOLDER;
    if (!is_folder) {
      FLOE_TRY(floe_status_forgive(floe_checkpoint_resolve(arena, path, &prefix)));
    }
  }
  if (!prefix) {
    FLOE_TRY(floe_status_forgive(floe_checkpoint_resolve(arena, files->folder, &prefix)));
    FLOE_TRY(floe_arena_printf(arena, &path, "%s.meta", prefix ? prefix : ""));
    bool is_taken =
        floe_path_kind_of(path) == FLOE_PATH_FILE && !floe_path_same(path, files->model_file);
    prefix = is_taken ? NULL : prefix;
  }
  files->checkpoint = prefix;
  return FLOE_OK;
}

static floe_status find_companions(floe_arena *arena, floe_model_files *files) {
  FLOE_TRY(floe_arena_text(arena, floe_bytes_of(files->model_file), &files->model_file));
  FLOE_TRY(floe_path_folder(arena, files->model_file, &files->folder));
  if (files->kind != FLOE_MODEL_SAVED_MODEL && files->kind != FLOE_MODEL_META_GRAPH) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_path_join(arena, files->folder, "assets", &files->assets));
  if (files->kind == FLOE_MODEL_META_GRAPH) {
    return find_checkpoint_beside(arena, files);
  }
  const char *prefix;
  bool exists = false;
  FLOE_TRY(floe_path_join(arena, files->folder, "variables/variables", &prefix));
  FLOE_TRY(floe_checkpoint_exists(prefix, &exists));
  files->checkpoint = exists ? prefix : NULL;
  return FLOE_OK;
}

static floe_status open_model_file(floe_arena *scratch, const floe_model_origin *origin,
                                   floe_file_options options, floe_model_files *files) {
  if (origin->path) {
    options = floe_file_options_in_place(options);
    FLOE_TRY(floe_locate_model(scratch, origin->path, &files->model_file));
    FLOE_TRY(floe_mapping_open_as(files->model_file, &options, &files->contents));
  } else {
    void *copy = floe_allocate(origin->contents.size + 1);
    if (!copy) {
      return floe_no_memory();
    }
    floe_copy(copy, origin->contents.data, origin->contents.size);
    files->model_file = FLOE_NAMELESS_MODEL;
    FLOE_TRY(floe_mapping_adopt(copy, origin->contents.size, &files->contents));
  }
  return floe_arena_own(scratch, files->contents, floe_object_release);
}

// May leave a module on failure.
static floe_status read_model(const floe_model_origin *origin, const floe_load_options *options,
                              floe_module **module, floe_model_files *files) {
  FLOE_SCOPED_ARENA(scratch);
  FLOE_TRY(open_model_file(&scratch, origin, options->files, files));
  FLOE_TRY_IN(import_file(&scratch, files->contents, options, files, module), "'%s'",
              files->model_file);
  floe_arena *arena = &(*module)->arena;
  FLOE_TRY(floe_arena_own(arena, floe_object_retain(files->contents), floe_object_release));
  return origin->path ? find_companions(arena, files) : FLOE_OK;
}

floe_status floe_module_read(const floe_model_origin *origin, const floe_load_options *options,
                             floe_module **module, floe_model_files *files) {
  floe_model_files found = {0};
  floe_module *loaded = NULL;
  floe_status status = read_model(origin, options, &loaded, &found);
  if (status) {
    floe_module_destroy(loaded);
    return status;
  }
  *module = loaded;
  if (files) {
    *files = found;
  }
  return FLOE_OK;
}

floe_status floe_module_load(const char *path, const floe_load_options *options,
                             floe_module **module, floe_model_files *files) {
  return floe_module_read(&(floe_model_origin){path}, options, module, files);
}

floe_status floe_model_files_check(const floe_model_files *files) {
  FLOE_TRY(floe_mapping_check(files->contents));
  if (files->keras_weights) {
    FLOE_TRY(floe_mapping_check(files->keras_weights));
  }
  return files->opened_checkpoint ? floe_checkpoint_check_files(files->opened_checkpoint) : FLOE_OK;
}

static floe_status read_tag_sets(floe_arena *arena, floe_arena *scratch, const char *file,
                                 floe_mapping *mapping, floe_names *tag_sets) {
  floe_model_kind kind;
  bool is_text;
  floe_field graph;
  FLOE_TRY(floe_recognize_model(file, mapping->bytes, &kind, &is_text));
  if (kind != FLOE_MODEL_SAVED_MODEL) {
    return FLOE_OK;
  }
  if (is_text) {
    FLOE_TRY(floe_proto_from_text(FLOE_MESSAGE_SAVED_MODEL, mapping->bytes, &mapping));
    FLOE_TRY(floe_arena_own(scratch, mapping, floe_object_release));
  }
  floe_wire_reader reader = floe_wire_read(mapping->bytes);
  while (floe_wire_next_of(&reader, FLOE_PB_SAVED_MODEL_META_GRAPHS, &graph)) {
    FLOE_SCOPED_BUFFER(joined);
    floe_names tags;
    const char *text;
    FLOE_REQUIRE(tag_sets->count < FLOE_MAX_LISTED_GRAPHS, "the SavedModel has more than %d graphs",
                 FLOE_MAX_LISTED_GRAPHS);
    FLOE_TRY(floe_import_tags(scratch, graph.bytes, &tags));
    join_tags(&joined, &tags);
    FLOE_TRY(floe_buffer_status(&joined));
    FLOE_TRY(floe_arena_text(arena, floe_buffer_bytes(&joined), &text));
    FLOE_TRY(FLOE_PUSH(arena, tag_sets, text));
  }
  return FLOE_OK;
}

floe_status floe_model_tag_sets(floe_arena *arena, const char *path, floe_file_mode mode,
                                floe_names *tag_sets) {
  FLOE_SCOPED_ARENA(scratch);
  floe_model_files files;
  *tag_sets = (floe_names){0};
  FLOE_TRY(
      open_model_file(&scratch, &(floe_model_origin){path}, (floe_file_options){mode}, &files));
  FLOE_TRY_IN(read_tag_sets(arena, &scratch, files.model_file, files.contents, tag_sets), "'%s'",
              files.model_file);
  return FLOE_OK;
}
