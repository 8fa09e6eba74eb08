// Writes a module as text, one scope at a time. All effects of a run form one chain.

#include "support/random_module.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "support/check.h"
#include "support/random_recipes.h"

#define MAX_DEPTH 3
// What every function takes and returns: tensors, and then handles.
#define TENSORS "SVMILFCK"
#define PASSED TENSORS "RWT"
#define RESOURCE "!tf_type.resource"
#define PASSED_TYPES "f32, f32, f32, f32, f32, i1, i32, i1, " RESOURCE ", " RESOURCE ", " RESOURCE

typedef struct {
  floe_arena *arena;
  uint64_t seed;
  int batch; // Or 0, for any.
  int names;
  floe_buffer library;
  floe_names functions[2]; // Those that are free to be called again, without and with effects.
  bool has_writes;
  bool has_references;
  bool reads_only;
} generator;

typedef struct {
  char kind;
  const char *name;
} value;

// A graph, a function, or a TF1 branch or loop body in one of those.
typedef struct scope {
  generator *generator;
  floe_buffer *text;
  int depth;
  bool has_effects;
  bool is_in_function;
  const char *last_effect;
  FLOE_VECTOR(value) values;

  struct scope *outer;
  const char *pivot;     // Live just when the scope is.
  const char *predicate; // Of a branch.
  int side;
  const char *frame; // Of a loop.
} scope;

// One recipe on its way into a scope.
typedef struct {
  int number;
  floe_names operands;
} expansion;

static int below(scope *self, size_t bound) {
  return (int)random_below(&self->generator->seed, bound);
}

FLOE_PRINTF(2) static const char *spell(scope *self, const char *format, ...) {
  FLOE_SCOPED_BUFFER(buffer);
  const char *text;
  va_list arguments;
  va_start(arguments, format);
  floe_buffer_vprintf(&buffer, format, arguments);
  va_end(arguments);
  assert_ok(floe_arena_text(self->generator->arena, floe_buffer_bytes(&buffer), &text));
  return text;
}

static const char *fresh(scope *self, const char *role) {
  return spell(self, "%%%s%d", role, self->generator->names++);
}

static void offer(scope *self, char kind, const char *name) {
  assert_ok(FLOE_PUSH(self->generator->arena, &self->values, (value){kind, name}));
}

static const char *waiting_for(scope *self, const char *name) {
  return name ? spell(self, " [%.*s]", (int)strcspn(name, "#"), name) : "";
}

static bool is_invariant(const char *name) {
  return floe_bytes_starts_with(floe_bytes_of(name), "%invariant");
}

// Brings a value of the outer scope in, as TensorFlow's Python does.
static const char *capture(scope *self, char kind, const char *name) {
  const char *prefix = kind == 'r' || kind == 'w' ? "Ref" : "";
  const char *wait = waiting_for(self, is_invariant(name) ? self->outer->pivot : NULL);
  const char *inside = fresh(self, self->frame ? "invariant" : "switch");
  if (self->frame) {
    floe_buffer_printf(self->text,
                       "  %s = %sEnter(%s)%s {frame_name = \"%s\", is_constant = true}\n", inside,
                       prefix, name, wait, self->frame);
    return inside;
  }
  floe_buffer_printf(self->text, "  %s:2 = %sSwitch(%s, %s)%s\n", inside, prefix, name,
                     self->predicate, wait);
  return spell(self, "%s#%d", inside, self->side);
}

// Recent values are the likeliest, which makes for long chains.
static const char *pick(scope *self, char kind) {
  const char *name = NULL;
  for (size_t i = self->values.count; i-- > 0 && (!name || below(self, 2));) {
    while (i > 0 && self->values.items[i].kind != kind) {
      i--;
    }
    name = self->values.items[i].kind == kind ? self->values.items[i].name : name;
  }
  bool is_outer = !name || (self->outer && !below(self, 4));
  return is_outer ? capture(self, kind, pick(self->outer, kind)) : name;
}

// As pick, but dead whenever the scope is.
static const char *pick_inside(scope *self, char kind) {
  const char *name = pick(self, kind);
  if (!is_invariant(name)) {
    return name;
  }
  const char *inside = fresh(self, "inside");
  floe_buffer_printf(self->text, "  %s = Identity(%s) [%s]\n", inside, name, self->pivot);
  return inside;
}

static void spell_elements(scope *self, floe_buffer *text, const char *type, bool is_positive) {
  char *rest;
  long count = strtol(type, &rest, 10);
  for (long i = 0; i < count; i++) {
    floe_buffer_append_text(text, i ? "," : "[");
    spell_elements(self, text, rest + 1, is_positive);
  }
  if (count) {
    floe_buffer_append_char(text, ']');
  } else if (floe_text_equal(type, "f32")) {
    floe_buffer_printf(text, "%.2f", is_positive ? below(self, 4) + 1 : below(self, 21) / 10.0 - 1);
  } else if (floe_text_equal(type, "i1")) {
    floe_buffer_append_text(text, below(self, 2) ? "true" : "false");
  } else {
    floe_buffer_printf(text, "%d", below(self, 4));
  }
}

// `literal` is "elements:type", and ends at a backquote or a NUL.
static const char *add_constant(scope *self, const char *literal) {
  FLOE_SCOPED_BUFFER(elements);
  size_t size = strcspn(literal, ":");
  const char *type = spell(self, "%.*s", (int)strcspn(literal + size + 1, "`"), literal + size + 1);
  if (*literal == '?' || *literal == '+') {
    spell_elements(self, &elements, type, *literal == '+');
  } else {
    floe_buffer_append(&elements, literal, size);
  }
  const char *name = fresh(self, "constant");
  floe_buffer_printf(self->text, "  %s = Const%s {value = dense<%s> : tensor<%s>}\n", name,
                     waiting_for(self, self->pivot), floe_buffer_text(&elements), type);
  return name;
}

// The control inputs of a line.
static const char *choose_waits(scope *self, bool is_effect, bool needs_pivot) {
  const char *waits[] = {is_effect ? self->last_effect : NULL, needs_pivot ? self->pivot : NULL,
                         self->values.count && !below(self, 8)
                             ? self->values.items[below(self, self->values.count)].name
                             : NULL};
  const char *list = "";
  for (size_t i = 0; i < FLOE_COUNT(waits); i++) {
    if (waits[i]) {
      list =
          spell(self, "%s%s%.*s", list, *list ? ", " : "", (int)strcspn(waits[i], "#"), waits[i]);
    }
  }
  return *list ? spell(self, " [%s]", list) : "";
}

// Returns where the next line starts.
static const char *add_line(scope *self, expansion *recipe, const char *text) {
  FLOE_SCOPED_BUFFER(line);
  bool is_effect = *text == '!';
  bool needs_pivot = true;
  for (text += is_effect; *text && *text != ';'; text++) {
    if (*text == '$') {
      char kind = *++text;
      const char *name = kind <= '9' ? recipe->operands.items[kind - '0'] : pick(self, kind);
      assert_ok(FLOE_PUSH(self->generator->arena, &recipe->operands, name));
      floe_buffer_append_text(&line, name);
      needs_pivot &= is_invariant(name);
    } else if (*text == '`') {
      floe_buffer_append_text(&line, add_constant(self, text + 1));
      text = strchr(text + 1, '`');
    } else if (*text == '@' && text[1] != '@') {
      needs_pivot &= !line.size;
      floe_buffer_printf(&line, "%%n%d", recipe->number);
    } else {
      text += *text == '@';
      floe_buffer_append_char(&line, *text);
      floe_buffer_append_text(&line,
                              *text == ')' ? choose_waits(self, is_effect, needs_pivot) : "");
    }
  }
  const char *whole = floe_buffer_text(&line);
  floe_buffer_printf(self->text, "  %s\n", whole);
  if (is_effect) {
    self->last_effect = spell(self, "%.*s", (int)strcspn(whole, " :"), whole);
  }
  return text + (*text == ';');
}

// Returns the name of the result.
static const char *add_recipe(scope *self, const char *text) {
  expansion recipe = {self->generator->names++};
  while (*text) {
    text = add_line(self, &recipe, text);
  }
  return spell(self, "%%n%d", recipe.number);
}

static void fill(scope *self, int count);

// A rewrite must mind that something else reads, or waits for, a node in the middle of its pattern.
static void expose_step(scope *self, const char *result, const char *text) {
  const char *step = NULL;
  for (int seen = 1; strchr(text, ';'); text = strchr(text, ';') + 1) {
    step = below(self, (size_t)seen++) ? step : spell(self, "%s%c", result, text[1]);
  }
  if (step && below(self, 3)) {
    const char *recipe = spell(self,
                               "@c = Cast(%s#0) {DstT = f32};@r = Reshape(@c, `-1:1xi32`);"
                               "@t = Tanh(@r);@ = ConcatV2($L, @t, `0:i32`)",
                               step);
    offer(self, 'L', add_recipe(self, recipe));
  } else if (step) {
    const char *operand = pick_inside(self, 'V');
    const char *after = fresh(self, "after");
    offer(self, 'V', after);
    floe_buffer_printf(self->text, "  %s = Neg(%s) [%s]\n", after, operand, step);
  }
}

static void add_plain_step(scope *self) {
  const generator *source = self->generator;
  bool wants_effect = self->has_effects && !below(self, 4);
  for (;;) {
    const random_recipe *recipe = &random_recipes[below(self, random_recipe_count)];
    bool uses_references = strstr(recipe->text, "$r") || strstr(recipe->text, "$w");
    bool writes = strstr(recipe->text, "Assign");
    if ((strchr(recipe->text, '!') != NULL) == wants_effect && !(writes && source->reads_only) &&
        !(uses_references && (self->is_in_function || !source->has_references))) {
      self->generator->has_writes |= writes;
      const char *name = add_recipe(self, recipe->text);
      if (recipe->kind) {
        offer(self, recipe->kind, name);
      }
      if (!wants_effect && !below(self, 3)) {
        expose_step(self, name, recipe->text);
      }
      return;
    }
  }
}

static scope nest(scope *self) {
  return (scope){self->generator,   self->text,           self->depth + 1,
                 self->has_effects, self->is_in_function, .outer = self};
}

static const char *pick_predicate(scope *self) {
  return below(self, 3) ? pick_inside(self, 'F') : add_constant(self, "?:i1");
}

static void add_branches(scope *self) {
  const char *predicate = pick_predicate(self);
  const char *split = add_recipe(self, spell(self, "@:2 = Switch(%s, %s)", predicate, predicate));
  const char kinds[] = {TENSORS[below(self, strlen(TENSORS))], "VMRW"[below(self, 4)]};
  const char *results[2][2];
  for (int side = 0; side < 2; side++) {
    scope branch = nest(self);
    branch.predicate = predicate;
    branch.side = side;
    branch.last_effect = self->last_effect;
    branch.pivot = fresh(self, "pivot");
    floe_buffer_printf(self->text, "  %s = Identity(%s#%d)\n", branch.pivot, split, side);
    fill(&branch, below(self, 5));
    results[0][side] = add_recipe(&branch, spell(self, "!@ = Identity($%c)", kinds[0]));
    results[1][side] = pick(&branch, kinds[1]);
  }
  for (int i = 0; i < 2; i++) {
    const char *merge = fresh(self, "merge");
    const char *wait = below(self, 8) ? NULL : predicate;
    floe_buffer_printf(self->text, "  %s:2 = Merge(%s, %s)%s\n", merge, results[i][0],
                       results[i][1], waiting_for(self, wait));
    offer(self, kinds[i], spell(self, "%s#0", merge));
    if (!below(self, 4)) {
      offer(self, 'C', spell(self, "%s#1", merge));
    }
    self->last_effect = i == 0 ? merge : self->last_effect;
  }
}

static const char *add_bound(scope *self) {
  return below(self, 2) ? add_recipe(self, "@ = Minimum($C, `3:i32`)")
                        : add_constant(self, "?:i32");
}

// Variable 0 counts the rounds, and carries the chain of effects.
static void add_loop(scope *self) {
  const char kinds[] = {'C', "SVML"[below(self, 4)], TENSORS[below(self, strlen(TENSORS))]};
  const char *loop = fresh(self, "loop");
  scope body = nest(self);
  body.frame = loop + 1;
  const char *bound = capture(&body, 'C', add_bound(self));
  for (size_t i = 0; i < sizeof kinds; i++) {
    const char *start = i ? pick_inside(self, kinds[i]) : add_constant(self, "0:i32");
    floe_buffer_printf(self->text,
                       "  %s.in%zu = Enter(%s)%s {frame_name = \"%s\"}\n"
                       "  %s.now%zu:2 = Merge(%s.in%zu, %s.next%zu)\n",
                       loop, i, start, waiting_for(self, i ? NULL : self->last_effect), body.frame,
                       loop, i, loop, i, loop, i);
  }
  floe_buffer_printf(self->text, "  %s.less = Less(%s.now0#0, %s)\n  %s.more = LoopCond(%s.less)\n",
                     loop, loop, bound, loop, loop);
  for (size_t i = 0; i < sizeof kinds; i++) {
    const char *split = spell(self, "%s.switch%zu", loop, i);
    floe_buffer_printf(self->text,
                       "  %s:2 = Switch(%s.now%zu#0, %s.more)\n  %s.body%zu = Identity(%s#1)\n"
                       "  %s.out%zu = Exit(%s#0)\n",
                       split, loop, i, loop, loop, i, split, loop, i, split);
    offer(&body, kinds[i], spell(self, "%s.body%zu", loop, i));
  }
  body.pivot = body.last_effect = body.values.items[0].name;
  fill(&body, 1 + below(self, 5));
  const char *count = add_recipe(&body, spell(self, "!@ = AddV2(%s, `1:i32`)", body.pivot));
  for (size_t i = 0; i < sizeof kinds; i++) {
    const char *next = i ? pick_inside(&body, kinds[i]) : count;
    floe_buffer_printf(self->text, "  %s.next%zu = NextIteration(%s)\n", loop, i, next);
  }
  for (size_t i = 0; i < sizeof kinds; i++) {
    offer(self, kinds[i], spell(self, "%s.out%zu", loop, i));
  }
  self->last_effect = spell(self, "%s.out0", loop);
}

static const char *arguments_of(scope *self, bool is_loop) {
  const char *list = is_loop ? "%round: i32, %bound: i32, " : "";
  const char *types = PASSED_TYPES;
  for (const char *kind = PASSED; *kind; kind++) {
    int size = (int)strcspn(types, ",");
    list = spell(self, "%s%%given_%c: %.*s%s", list, *kind + 'a' - 'A', size, types,
                 kind[1] ? ", " : "");
    types += kind[1] ? size + 2 : 0;
  }
  return list;
}

// A loop's body takes a counter and its bound first, and returns its handles as they came.
static const char *add_function(scope *self, bool has_effects, bool is_loop) {
  floe_names *earlier = &self->generator->functions[has_effects];
  if (!is_loop && earlier->count && !below(self, 4)) {
    return earlier->items[below(self, earlier->count)];
  }
  FLOE_SCOPED_BUFFER(text);
  scope body = {self->generator, &text, self->depth + 1, has_effects, true};
  const char *name = fresh(self, "function") + 1;
  for (const char *kind = PASSED; *kind; kind++) {
    offer(&body, *kind, spell(self, "%%given_%c", *kind + 'a' - 'A'));
  }
  fill(&body, below(self, 6));
  const char *results =
      is_loop ? spell(self, "%s, %%bound, ", add_recipe(&body, "@ = AddV2(%round, `1:i32`)")) : "";
  for (size_t i = 0; i < strlen(PASSED); i++) {
    bool stays = is_loop && i >= strlen(TENSORS);
    results = spell(self, "%s%s%s", results, i ? ", " : "",
                    stays ? body.values.items[i].name : pick(&body, PASSED[i]));
  }
  floe_buffer_printf(&self->generator->library,
                     "tfg.func @%s(%s) -> (%s" PASSED_TYPES ")%s {\n%s  return(%s)%s\n}\n", name,
                     arguments_of(self, is_loop), is_loop ? "i32, i32, " : "",
                     has_effects ? " attributes {is_stateful}" : "", floe_buffer_text(&text),
                     results, waiting_for(self, body.last_effect));
  assert_ok(is_loop ? FLOE_OK : FLOE_PUSH(self->generator->arena, earlier, name));
  return name;
}

static const char *add_condition(scope *self) {
  const char *name = fresh(self, "condition") + 1;
  floe_buffer_printf(&self->generator->library,
                     "tfg.func @%s(%s) -> (i1) {\n  %%more = Less(%%round, %%bound)\n"
                     "  return(%%more)\n}\n",
                     name, arguments_of(self, true));
  return name;
}

static void add_caller(scope *self) {
  bool has_effects = self->has_effects && below(self, 3);
  int form = below(self, 5);
  bool is_loop = form == 0;
  const char *function = add_function(self, has_effects, is_loop);
  const char *pure = has_effects ? "" : "Stateless";
  const char *start = spell(self, "tfg.%s(", function);
  const char *attrs = "";
  if (is_loop) {
    start = spell(self, "%sWhile(`0:i32`, %s, ", pure, add_bound(self));
    attrs = spell(self, "{cond = @@%s, body = @@%s}", add_condition(self), function);
  } else if (form == 1) {
    start = spell(self, "%sIf(%s, ", pure, pick_predicate(self));
    attrs = spell(self, "{then_branch = @@%s, else_branch = @@%s, Tout = [" PASSED_TYPES "]}",
                  function, add_function(self, has_effects, false));
  } else if (form == 2) {
    start = spell(self, "%sCase(%s, ", pure, below(self, 2) ? "$C" : "`?:i32`");
    attrs = spell(self, "{branches = [@@%s, @@%s, @@%s], Tout = [" PASSED_TYPES "]}", function,
                  add_function(self, has_effects, false), function);
  } else if (form == 3) {
    start = has_effects ? "StatefulPartitionedCall(" : "PartitionedCall(";
    attrs = spell(self, "{f = @@%s, Tout = [" PASSED_TYPES "]}", function);
  }
  int first = is_loop ? 2 : 0;
  const char *name =
      add_recipe(self, spell(self, "%s@:%zu = %s$S, $V, $M, $I, $L, $F, $C, $K, $R, $W, $T) %s",
                             has_effects ? "!" : "", (size_t)first + strlen(PASSED), start, attrs));
  for (int i = 0; PASSED[i]; i++) {
    if (below(self, 8) < (strchr(TENSORS, PASSED[i]) ? 5 : 1)) {
      offer(self, PASSED[i], spell(self, "%s#%d", name, first + i));
    }
  }
}

static void fill(scope *self, int count) {
  static void (*const nested[])(scope *) = {add_branches, add_loop, add_caller, add_caller};
  for (int i = 0; i < count; i++) {
    bool nests = self->depth < MAX_DEPTH && !below(self, 4 + (size_t)self->depth);
    (nests ? nested[below(self, FLOE_COUNT(nested))] : add_plain_step)(self);
  }
}

// The first of the `shapes` leaves only the batch open, and the second more.
static const char *declare_shape(scope *self, const char *const shapes[2], char kind) {
  int batch = self->generator->batch;
  if (!batch) {
    return below(self, 6) ? shapes[!below(self, 4)] : "*";
  }
  bool has_batch = kind == 'I' || kind == 'M';
  return has_batch ? spell(self, "%d%s", batch, shapes[0] + 1) : shapes[0];
}

// Returns the signature's list of them.
static const char *add_inputs(scope *self) {
  static const struct {
    char kind;
    const char *name;
    const char *type;
    const char *shapes[2];
  } inputs[RANDOM_INPUTS] = {
      {'C', "count", "i32", {"", ""}},
      {'F', "flag", "i1", {"", ""}},
      {'I', "image", "f32", {"?x4x4x2", "?x?x?x2"}},
      {'M', "matrix", "f32", {"?x4", "?x?"}},
      {'S', "scalar", "f32", {"", ""}},
      {'K', "valid", "i1", {"", ""}},
      {'V', "vector", "f32", {"4", "?"}},
  };
  const char *list = "";
  for (int i = 0; i < RANDOM_INPUTS; i++) {
    const char *name = inputs[i].name;
    floe_buffer_printf(self->text,
                       "  %%%s = Placeholder {dtype = %s, shape = #tf_type.shape<%s>}\n", name,
                       inputs[i].type, declare_shape(self, inputs[i].shapes, inputs[i].kind));
    offer(self, inputs[i].kind, spell(self, "%%%s", name));
    list = spell(self, "%s%s{key = \"%s\", tensor = \"%s:0\", dtype = %s}", list, i ? ", " : "",
                 name, name, inputs[i].type);
  }
  offer(self, 'L', "%vector");
  return list;
}

static void add_state(scope *self) {
  const char *waits = "%table.import";
  floe_buffer_append_text(
      self->text,
      "  %table = HashTableV2 {key_dtype = i32, value_dtype = i32, shared_name = \"table\"}\n"
      "  %table.keys = Const {value = dense<[0, 1, 2]> : tensor<3xi32>}\n"
      "  %table.values = Const {value = dense<[2, 3, 1]> : tensor<3xi32>}\n"
      "  %table.import = LookupTableImportV2(%table, %table.keys, %table.values)\n");
  offer(self, 'T', "%table");
  for (const char *kind = self->generator->has_references ? "RRWWrrww" : "RRWW"; *kind; kind++) {
    bool is_resource = *kind < 'a';
    const char *name = fresh(self, "variable");
    const char *start = add_constant(self, "?:4xf32");
    floe_buffer_printf(self->text,
                       "  %s = %s {dtype = f32, shape = #tf_type.shape<4>, shared_name = \"%s\"}\n"
                       "  %s.start = %s(%s, %s)\n",
                       name, is_resource ? "VarHandleOp" : "VariableV2",
                       is_resource || below(self, 2) ? name + 1 : "", name,
                       is_resource ? "AssignVariableOp" : "Assign", name, start);
    offer(self, *kind, name);
    offer(self, 'V', start);
    waits = spell(self, "%s, %s.start", waits, name);
  }
  floe_buffer_printf(self->text, "  %%start = NoOp [%s]\n", waits);
}

// Returns the signature's list of them. The first comes after all effects.
static const char *add_outputs(scope *self) {
  const char *list = "";
  const char *total = add_recipe(
      self, "@a = Mean($I, `[1,3]:2xi32`);@b = AddV2(@a, $V);@c = Mean($L, `0:i32`);"
            "@d = Cast($C) {DstT = f32};@e = AddN(@c, @d, $S);@f = AddV2(@b, @e);!@ = Sub(@f, $M)");
  for (int i = 0; i < RANDOM_OUTPUTS; i++) {
    floe_buffer_printf(self->text, "  %%y%d = %s(%s)\n", i, below(self, 2) ? "Identity" : "Neg",
                       i ? pick(self, "SVVMMIL"[below(self, 7)]) : total);
    list = spell(self, "%s%s{key = \"y%d\", tensor = \"y%d:0\", dtype = f32}", list, i ? ", " : "",
                 i, i);
  }
  return list;
}

random_module random_module_make(floe_arena *arena, uint64_t seed, int batch) {
  FLOE_SCOPED_BUFFER(text);
  generator source = {arena, seed, batch};
  scope graph = {&source, &text, .has_effects = true};
  source.has_references = below(&graph, 2);
  source.reads_only = !below(&graph, 3);
  const char *inputs = add_inputs(&graph);
  add_state(&graph);
  fill(&graph, 2 + below(&graph, 20));
  const char *outputs = add_outputs(&graph);
  random_module made = {
      spell(&graph,
            "module attributes {floe.tags = [\"serve\"], floe.initializers = [\"start\"],\n"
            "  floe.signatures = [{key = \"serving_default\", method = \"predict\",\n"
            "    inputs = [%s],\n    outputs = [%s]}]} {\ntfg.graph {\n%s}\n%s%s}\n",
            inputs, outputs, floe_buffer_text(&text), floe_buffer_text(&source.library),
            random_library),
      source.has_writes};
  floe_buffer_free(&source.library);
  return made;
}
