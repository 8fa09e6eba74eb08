// Reads the statements of a body, and makes their nodes.

#include "convert/mlir/body.h"
#include "convert/mlir/statements.h"
#include "convert/mlir/type.h"
#include "ir/fused_ops.h"

// "%name", or "%name:2" for two results.
typedef struct {
  floe_bytes name;
  int count;
} definition;

typedef FLOE_VECTOR(definition) definitions;
typedef FLOE_VECTOR(floe_mlir_use) use_list;
typedef FLOE_VECTOR(floe_dtype) type_list;

static const floe_mlir_field control_fields[] = {{"tfg.name", &floe_mlir_name}, {0}};

static floe_status bind(floe_mlir_body *body, floe_bytes name, floe_mlir_binding binding,
                        floe_mlir_binding **made) {
  void **slot;
  FLOE_TRY(floe_map_slot(body->arena, &body->bindings, name, &slot));
  FLOE_MLIR_REQUIRE(body->reader, name.data - 1, !*slot, "%%%.*s is defined twice",
                    FLOE_SHOW(name));
  FLOE_TRY(FLOE_NEW(body->arena, *made, 1));
  **made = binding;
  *slot = *made;
  return FLOE_OK;
}

// floe's own spelling of a control token, or TensorFlow's: ctl, ctl_0, ctl_1.
static bool names_control(floe_bytes name) {
  return floe_bytes_ends_with(name, FLOE_MLIR_CONTROL_SUFFIX) || floe_bytes_is(name, "ctl") ||
         floe_bytes_starts_with(name, "ctl_");
}

static floe_status bind_results(floe_mlir_body *body, definitions names, floe_node *node,
                                int *result_count) {
  int first = 0;
  for (size_t i = 0; i < names.count; first += names.items[i++].count) {
    floe_bytes name = names.items[i].name;
    floe_bytes stem = names.items[0].name;
    floe_mlir_binding *binding;
    FLOE_MLIR_REQUIRE(body->reader, name.data - 1, first <= FLOE_MAX_ARITY,
                      "a node has more than the limit of %d results", FLOE_MAX_ARITY);
    // "%x.ctl" is found through "%x", which halves the table.
    if (name.size != stem.size + strlen(FLOE_MLIR_CONTROL_SUFFIX) ||
        memcmp(name.data, stem.data, stem.size) != 0 ||
        !floe_bytes_ends_with(name, FLOE_MLIR_CONTROL_SUFFIX)) {
      FLOE_TRY(bind(body, name, (floe_mlir_binding){node, first}, &binding));
    }
  }
  *result_count = first - (names.count && names_control(names.items[names.count - 1].name));
  return FLOE_OK;
}

static floe_status read_definitions(floe_mlir_reader *reader, definitions *names) {
  if (floe_mlir_peek(reader) != '%') {
    return FLOE_OK;
  }
  do {
    floe_bytes name;
    int64_t count = 1;
    FLOE_TRY(floe_mlir_read_value_name(reader, &name));
    if (floe_mlir_accept(reader, ':')) {
      FLOE_TRY(floe_mlir_read_integer(reader, 1, FLOE_MAX_ARITY, &count));
    }
    FLOE_TRY(FLOE_PUSH(&reader->scratch, names, (definition){name, (int)count}));
  } while (floe_mlir_accept(reader, ','));
  return floe_mlir_expect(reader, "=");
}

static floe_status read_use(floe_mlir_reader *reader, floe_mlir_use *use) {
  int64_t index = 0;
  FLOE_TRY(floe_mlir_read_value_name(reader, &use->name));
  if (floe_mlir_accept(reader, '#')) {
    FLOE_TRY(floe_mlir_read_integer(reader, 0, FLOE_MAX_ARITY, &index));
  }
  use->index = (int)index;
  use->dtype = FLOE_NO_TYPE;
  return FLOE_OK;
}

// Reads a list in these brackets, if it is there. With `names`, each use may have one after it.
static floe_status read_uses(floe_mlir_reader *reader, const char *brackets, floe_names *names,
                             use_list *uses) {
  if (!floe_mlir_accept(reader, brackets[0])) {
    return FLOE_OK;
  }
  for (size_t i = 0; floe_mlir_has_item(reader, i); i++) {
    floe_mlir_use use;
    FLOE_TRY(read_use(reader, &use));
    FLOE_MLIR_REQUIRE(reader, use.name.data - 1, uses->count < INT32_MAX, "too many edges");
    FLOE_TRY(FLOE_PUSH(&reader->scratch, uses, use));
    if (names) {
      const char *name = NULL;
      FLOE_TRY(floe_mlir_read_optional(reader, &(floe_mlir_record){control_fields}, (void *)&name));
      FLOE_TRY(FLOE_PUSH(reader->arena, names, name));
    }
  }
  return floe_mlir_expect(reader, brackets + 1);
}

static floe_status read_edges(floe_mlir_body *body, floe_names *control_names,
                              floe_mlir_statement *statement) {
  use_list uses = {0};
  FLOE_TRY(read_uses(body->reader, "()", NULL, &uses));
  statement->input_count = (int)uses.count;
  FLOE_TRY(read_uses(body->reader, "[]", control_names, &uses));
  statement->control_count = (int)uses.count - statement->input_count;
  FLOE_TRY(FLOE_NEW(body->arena, statement->uses, uses.count));
  floe_copy(statement->uses, uses.items, uses.count * sizeof *uses.items);
  return FLOE_OK;
}

// In parentheses, or not.
static floe_status read_type_list(floe_mlir_reader *reader, type_list *types) {
  bool is_enclosed = floe_mlir_accept(reader, '(');
  while (floe_mlir_has_item(reader, types->count)) {
    floe_dtype dtype;
    FLOE_MLIR_REQUIRE(reader, reader->text.next, types->count < FLOE_MAX_ARITY,
                      "there are more types than the limit of %d", FLOE_MAX_ARITY);
    FLOE_TRY(floe_mlir_read_value_type(reader, &dtype));
    FLOE_TRY(FLOE_PUSH(&reader->scratch, types, dtype));
  }
  return is_enclosed ? floe_mlir_expect(reader, ")") : FLOE_OK;
}

static floe_status read_types(floe_mlir_body *body, floe_mlir_statement *statement) {
  floe_mlir_reader *reader = body->reader;
  if (!floe_mlir_accept(reader, ':')) {
    return FLOE_OK;
  }
  const char *place = floe_mlir_position(reader);
  type_list types = {0};
  FLOE_TRY(read_type_list(reader, &types));
  FLOE_MLIR_REQUIRE(reader, place, types.count == (size_t)statement->input_count,
                    "there are %d operands, but %zu types", statement->input_count, types.count);
  for (size_t i = 0; i < types.count; i++) {
    statement->uses[i].dtype = types.items[i];
  }
  types.count = 0;
  if (floe_mlir_accept_token(reader, "->")) {
    FLOE_TRY(read_type_list(reader, &types));
  }
  floe_dtype *kept;
  FLOE_TRY(FLOE_NEW(body->arena, kept, types.count));
  floe_copy(kept, types.items, types.count * sizeof *kept);
  statement->result_types = kept;
  statement->result_count = (int)types.count;
  return FLOE_OK;
}

// keyword("text"), if it is there.
static floe_status read_clause(floe_mlir_reader *reader, const char *keyword, const char **text) {
  if (!floe_mlir_accept_token(reader, keyword)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_mlir_expect(reader, "("));
  FLOE_TRY(floe_mlir_read_name(reader, text));
  return floe_mlir_expect(reader, ")");
}

static floe_status name_after_result(floe_mlir_reader *reader, floe_bytes spelt,
                                     const char **name) {
  if (floe_bytes_ends_with(spelt, FLOE_MLIR_CONTROL_SUFFIX)) {
    spelt.size -= strlen(FLOE_MLIR_CONTROL_SUFFIX);
  }
  return floe_mlir_unescape_name(reader, spelt, name);
}

// One that was edited since it was printed stays.
static void drop_defaults(floe_node *node, floe_names names) {
  const floe_op_def *def = node->opcode->def;
  for (size_t i = 0; def && i < FLOE_MIN(names.count, def->attr_count); i++) {
    const floe_attr_value *usual = floe_op_def_value(def, (floe_attrs){0}, names.items[i]);
    if (usual && floe_attr_equal(usual, floe_node_attr(node, names.items[i]))) {
      floe_node_remove_attr(node, names.items[i]);
    }
  }
}

static floe_status add_node(floe_mlir_body *body, floe_bytes op, const char *name,
                            const floe_mlir_node_attrs *read, floe_node **node) {
  floe_module *module = body->graph->module;
  floe_opcode *opcode;
  op = read->op ? floe_bytes_of(read->op) : op;
  FLOE_REQUIRE(name && (*name || body->graph->function), "a node needs a name");
  FLOE_TRY(floe_module_opcode(module, op, &opcode));
  bool is_allowed = !floe_op_is_reserved(op) || floe_fused_op_def(opcode->name);
  FLOE_REQUIRE(op.size && is_allowed, "'%.*s' is no op", FLOE_SHOW(op));
  FLOE_TRY(floe_graph_add(body->graph, name, opcode, node));
  for (size_t i = 0; body->graph->function && !body->is_generic && i < read->attrs.count; i++) {
    FLOE_REQUIRE(!floe_attr_is_generic(&read->attrs.items[i].value),
                 "only a generic function can hold a placeholder");
  }
  if (read->details.full_type.data || read->details.unknown_fields.size) {
    floe_node_details *details;
    FLOE_TRY(FLOE_NEW(&module->arena, details, 1));
    *details = read->details;
    (*node)->details = details;
  }
  FLOE_TRY(floe_node_set_attrs(*node, read->attrs));
  drop_defaults(*node, read->defaulted);
  return FLOE_OK;
}

static floe_status read_node(floe_mlir_body *body, definitions names, floe_bytes op,
                             floe_mlir_statement *statement) {
  floe_mlir_reader *reader = body->reader;
  const char *device = NULL;
  const char *assigned_device = NULL; // TensorFlow's placer sets it, and a file has no such thing.
  const char *name = NULL;
  floe_mlir_node_attrs read = {0};
  FLOE_TRY(read_edges(body, NULL, statement));
  FLOE_TRY(read_clause(reader, "device", &device));
  FLOE_TRY(read_clause(reader, "assigned_device", &assigned_device));
  FLOE_TRY(read_clause(reader, "name", &name));
  FLOE_TRY(floe_mlir_read_optional(reader, &floe_mlir_node_record, &read));
  if (!name && names.count) {
    FLOE_TRY(name_after_result(reader, names.items[0].name, &name));
  }
  FLOE_MLIR_TRY(reader, statement->place, add_node(body, op, name, &read, &statement->node));
  statement->node->device = device;
  FLOE_TRY(bind_results(body, names, statement->node, &statement->result_count));
  return read_types(body, statement);
}

static floe_status read_return(floe_mlir_body *body, floe_mlir_statement *statement) {
  floe_function *function = body->graph->function;
  FLOE_MLIR_REQUIRE(body->reader, statement->place, function, "only a function can return");
  statement->node = body->graph->returns;
  FLOE_TRY(read_edges(body, &function->control_outputs, statement));
  FLOE_MLIR_REQUIRE(body->reader, statement->place,
                    (size_t)statement->input_count == function->def.outputs.count,
                    "function '%s' returns %d results, but its signature has %zu",
                    function->def.name, statement->input_count, function->def.outputs.count);
  return read_types(body, statement);
}

static floe_status read_get_result(floe_mlir_body *body, const char *place, definitions names) {
  floe_mlir_reader *reader = body->reader;
  floe_mlir_get_result read;
  int64_t index;
  FLOE_MLIR_REQUIRE(reader, place, names.count == 1 && names.items[0].count == 1,
                    "get_result has one result");
  FLOE_TRY(bind(body, names.items[0].name, (floe_mlir_binding){.is_port = true}, &read.binding));
  FLOE_TRY(floe_mlir_expect(reader, "("));
  FLOE_TRY(read_use(reader, &read.source));
  FLOE_TRY(floe_mlir_expect(reader, ")"));
  FLOE_TRY(floe_mlir_read_name(reader, &read.port.output));
  FLOE_TRY(floe_mlir_expect(reader, ":"));
  FLOE_TRY(floe_mlir_read_integer(reader, FLOE_UNKNOWN, FLOE_MAX_ARITY - 1, &index));
  read.port.index = (int)index;
  return FLOE_PUSH(body->arena, &body->get_results, read);
}

static floe_status read_statement(floe_mlir_body *body, bool *has_returned) {
  floe_mlir_reader *reader = body->reader;
  floe_mlir_statement statement = {.place = floe_mlir_position(reader)};
  definitions names = {0};
  FLOE_TRY(read_definitions(reader, &names));
  floe_bytes op = floe_mlir_word(reader);
  if (!op.size) {
    return floe_mlir_expected(reader, names.count ? "an op" : "a node or '}'");
  }
  if (floe_bytes_starts_with(op, FLOE_MLIR_DIALECT)) {
    op = floe_bytes_skip(op, strlen(FLOE_MLIR_DIALECT));
  }
  if (floe_bytes_is(op, "get_result")) {
    return read_get_result(body, statement.place, names);
  }
  FLOE_MLIR_REQUIRE(reader, statement.place, !floe_bytes_is(op, "func"),
                    "a '}' is missing before this function");
  *has_returned = floe_bytes_is(op, "return");
  if (*has_returned) {
    FLOE_TRY(read_return(body, &statement));
  } else {
    FLOE_TRY(read_node(body, names, op, &statement));
  }
  return FLOE_PUSH(body->arena, &body->statements, statement);
}

static floe_status start_function(floe_mlir_body *body, const floe_mlir_signature *signature) {
  floe_function *function = signature->function;
  FLOE_MLIR_TRY(body->reader, body->reader->text.next, floe_function_start_body(function));
  body->graph = function->body;
  body->is_generic = floe_function_is_generic(function);
  for (size_t i = 0; i < signature->arguments.count; i++) {
    floe_mlir_binding *binding;
    FLOE_TRY(bind(body, signature->arguments.items[i],
                  (floe_mlir_binding){body->graph->arguments.items[i]}, &binding));
  }
  return FLOE_OK;
}

// Most nodes are a line. Tables that need not grow take half the memory.
static floe_status reserve_tables(floe_mlir_body *body, floe_bytes text) {
  size_t lines = 0;
  const char *end = text.data + text.size;
  for (const char *next = text.data; (next = memchr(next, '\n', (size_t)(end - next))); next++) {
    lines++;
  }
  size_t count = FLOE_MIN(lines, text.size / sizeof "%a = NoOp") + body->graph->node_count;
  FLOE_TRY(floe_map_reserve(body->reader->arena, &body->graph->names, count));
  FLOE_TRY(floe_map_reserve(body->arena, &body->bindings, count));
  body->statements.capacity = count;
  return FLOE_RESERVE(body->arena, body->statements.items, count);
}

floe_status floe_mlir_read_body(floe_mlir_reader *reader, floe_bytes text,
                                const floe_mlir_signature *signature, bool links) {
  FLOE_SCOPED_ARENA(arena);
  floe_mlir_body body = {reader, reader->importer.module->main, &arena};
  reader->text.next = text.data;
  if (signature) {
    FLOE_TRY(start_function(&body, signature));
  }
  FLOE_TRY(reserve_tables(&body, text));
  FLOE_TRY(floe_mlir_open(reader, '{'));
  bool has_returned = false;
  while (!has_returned && floe_mlir_peek(reader) != '}') {
    floe_arena mark = reader->scratch;
    FLOE_TRY(read_statement(&body, &has_returned));
    floe_arena_rewind(&reader->scratch, &mark);
  }
  if (signature && !has_returned) {
    return floe_mlir_expected(reader, "'return'");
  }
  FLOE_TRY(floe_mlir_close(reader, '}'));
  return links ? floe_mlir_link(&body) : FLOE_OK;
}
