// From a node to a kernel: checks it against its signature, and fills the op's attribute struct.

#include "ops/call.h"
#include "ops/kernel.h"

static floe_status bind_callees(const floe_attr_value *value, floe_linker *linker,
                                floe_arena *arena, floe_callees *callees) {
  if (!linker) {
    return floe_fail(FLOE_UNSUPPORTED, "it calls functions, so it cannot be evaluated alone");
  }
  bool is_list = value->kind == FLOE_ATTR_LIST;
  size_t count = is_list ? value->list.count : 1;
  const floe_callee **items;
  FLOE_TRY(FLOE_NEW(arena, items, count));
  for (size_t i = 0; i < count; i++) {
    const floe_attr_value *item = is_list ? &value->list.items[i] : value;
    FLOE_REQUIRE(item->kind == FLOE_ATTR_FUNCTION, "a function is missing");
    FLOE_TRY(linker->link(linker, item->function, &items[i]));
  }
  *callees = (floe_callees){items, (int64_t)count};
  return FLOE_OK;
}

static floe_status bind_numbers(const floe_attr_value *value, floe_field_kind kind,
                                floe_arena *arena, void *member) {
  size_t count = value->kind == FLOE_ATTR_LIST ? value->list.count : 0;
  int64_t *integers;
  float *reals;
  FLOE_TRY(FLOE_NEW(arena, integers, kind == FLOE_FIELD_INTS ? count : 0));
  FLOE_TRY(FLOE_NEW(arena, reals, kind == FLOE_FIELD_INTS ? 0 : count));
  for (size_t i = 0; i < count; i++) {
    if (kind == FLOE_FIELD_INTS) {
      integers[i] = value->list.items[i].integer;
    } else {
      reals[i] = value->list.items[i].real;
    }
  }
  if (kind == FLOE_FIELD_INTS) {
    *(floe_ints *)member = (floe_ints){integers, (int64_t)count};
  } else {
    *(floe_floats *)member = (floe_floats){reals, (int64_t)count};
  }
  return FLOE_OK;
}

static floe_status bind_field(const floe_attr_field *field, const floe_attr_value *value,
                              floe_linker *linker, floe_arena *arena, void *member) {
  switch (field->kind) {
  case FLOE_FIELD_BOOL:
    *(bool *)member = value->flag;
    break;
  case FLOE_FIELD_INT:
    *(int64_t *)member = value->integer;
    break;
  case FLOE_FIELD_FLOAT:
    *(float *)member = value->real;
    break;
  case FLOE_FIELD_TYPE:
    *(floe_dtype *)member = value->dtype;
    break;
  case FLOE_FIELD_TEXT:
    *(const char **)member = value->string.data;
    break;
  case FLOE_FIELD_BYTES:
    *(floe_bytes *)member = value->string;
    break;
  case FLOE_FIELD_SHAPE:
    *(floe_shape *)member = floe_attr_as_shape(value);
    break;
  case FLOE_FIELD_TENSOR:
    *(floe_tensor **)member = value->tensor;
    break;
  case FLOE_FIELD_INTS:
  case FLOE_FIELD_FLOATS:
    return bind_numbers(value, field->kind, arena, member);
  case FLOE_FIELD_CALLEES:
    return bind_callees(value, linker, arena, member);
  case FLOE_FIELD_VALUE:
    *(floe_attr_value *)member = value->kind == FLOE_ATTR_NONE ? floe_attr_list(NULL, 0) : *value;
    break;
  }
  return FLOE_OK;
}

// A node whose op is a function's name refers to it as a call's "f" does.
static floe_status bind_direct_call(floe_kernel *kernel, floe_linker *linker) {
  floe_function_ref reference = {floe_node_op(kernel->node), kernel->node->attrs};
  floe_attr_value value = {FLOE_ATTR_FUNCTION, .function = &reference};
  return bind_callees(&value, linker, kernel->arena, kernel->attrs);
}

static floe_status bind_fields(floe_kernel *kernel, floe_linker *linker) {
  const floe_attr_field *field = kernel->op->fields;
  const floe_op_def *def = kernel->node->opcode->def;
  kernel->attrs = floe_arena_allocate(kernel->arena, 1, field->struct_size);
  if (!kernel->attrs) {
    return floe_no_memory();
  }
  if (kernel->node->opcode->function) {
    return bind_direct_call(kernel, linker);
  }
  for (; field->name; field++) {
    // Only what the signature names was checked. An op without one was made by floe itself.
    const floe_attr_value *value = floe_node_attr(kernel->node, field->name);
    if (value && (!def || floe_op_def_attr(def, field->name))) {
      void *member = (char *)kernel->attrs + field->offset;
      FLOE_TRY(bind_field(field, value, linker, kernel->arena, member));
    }
  }
  return FLOE_OK;
}

static floe_status check_attrs(const floe_node *node, const floe_op_def *def) {
  for (size_t i = 0; i < def->attr_count; i++) {
    const floe_attr_value *value = floe_attrs_find(node->attrs, def->attrs[i].name);
    FLOE_REQUIRE(value || def->attrs[i].default_value, "attribute '%s' is missing",
                 def->attrs[i].name);
    if (value) {
      FLOE_TRY(floe_attr_def_check(&def->attrs[i], value));
    }
  }
  return FLOE_OK;
}

static bool names_type(floe_arg_defs args, floe_dtype dtype) {
  bool is_named = false;
  for (size_t i = 0; i < args.count; i++) {
    is_named |= args.items[i].type == dtype;
  }
  return is_named;
}

// Handles have no elements, so they must not reach an op that would move some.
static floe_status check_types(floe_kernel *kernel, const floe_op_def *def, floe_dtype *types) {
  for (size_t i = 0; !(kernel->op->traits & FLOE_OP_ANY_TYPE) && i < kernel->node->attrs.count;
       i++) {
    const floe_attr *attr = &kernel->node->attrs.items[i];
    FLOE_REQUIRE(attr->value.kind != FLOE_ATTR_TYPE || !floe_dtype_is_reference(attr->value.dtype),
                 "attribute '%s' cannot be a reference type", attr->name);
  }
  for (int i = 0; i < kernel->in_count + kernel->out_count; i++) {
    floe_dtype dtype = types[i];
    bool is_dense = floe_dtype_size(floe_dtype_base(dtype)) > 0;
    if (!is_dense && !(kernel->op->traits & FLOE_OP_ANY_TYPE) && def &&
        !names_type(i < kernel->in_count ? def->inputs : def->outputs, dtype)) {
      return floe_fail_type(dtype);
    }
    kernel->widens |=
        (kernel->op->traits & FLOE_OP_WIDENS) && (dtype == FLOE_FLOAT16 || dtype == FLOE_BFLOAT16);
  }
  return FLOE_OK;
}

static floe_status resolve_types(floe_kernel *kernel) {
  const floe_node *node = kernel->node;
  const floe_op_def *def = node->opcode->def;
  floe_dtype *types;
  FLOE_TRY(FLOE_NEW(kernel->arena, types, (size_t)(node->input_count + node->output_count)));
  kernel->in_types = types;
  kernel->out_types = types + node->input_count;
  if (def) {
    int count;
    FLOE_TRY(floe_args_expand(def, def->inputs, node->attrs, NULL, &count));
    FLOE_REQUIRE(count == node->input_count, "it has %d inputs, not %d", node->input_count, count);
    FLOE_TRY(floe_args_expand(def, def->inputs, node->attrs, types, &count));
  }
  for (int i = 0; !def && i < node->input_count; i++) {
    types[i] = floe_dtype_base(floe_node_input(node, i)->dtype);
  }
  for (int i = 0; i < node->output_count; i++) {
    types[node->input_count + i] = node->outputs[i].dtype;
  }
  return check_types(kernel, def, types);
}

floe_status floe_kernel_prepare(const floe_node *node, floe_linker *linker, floe_arena *arena,
                                floe_kernel *kernel) {
  const floe_op *op = floe_op_of(node);
  if (!op || node->ports) {
    return floe_fail(FLOE_UNSUPPORTED, "floe cannot run this op");
  }
  *kernel = (floe_kernel){op, node, NULL, arena, node->input_count, node->output_count};
  if (node->opcode->def) {
    FLOE_TRY(check_attrs(node, node->opcode->def));
  }
  FLOE_TRY(resolve_types(kernel));
  if (op->fields) {
    FLOE_TRY(bind_fields(kernel, linker));
  }
  return op->prepare ? op->prepare(kernel) : FLOE_OK;
}

const void *floe_node_decode(const floe_node *node, floe_arena *arena) {
  floe_kernel kernel;
  floe_status refusal = floe_kernel_prepare(node, NULL, arena, &kernel);
  if (refusal) {
    floe_status_free(refusal);
    return NULL;
  }
  return kernel.attrs;
}
