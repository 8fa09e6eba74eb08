// Finite tf.data pipelines, as a signature uses them to prepare its inputs. Each stage is computed
// in full: a dataset is a sequence of elements, and an element a sequence of tensors.

#include "ops/state/dataset.h"

#include "ops/array/region.h"
#include "ops/control/function.h"
#include "ops/state/variants.h"
#include "tensor/convert.h"

#define TRAITS (FLOE_OP_OWN_RESULTS | FLOE_OP_ANY_RANK | FLOE_OP_ANY_TYPE)

static const floe_class dataset_class = {"dataset", floe_sequence_destroy};
static const floe_class element_class = {"element of a dataset", floe_sequence_destroy};

typedef struct {
  floe_callees f;
  floe_callees predicate;
} dataset_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(dataset_attrs, f), FLOE_FIELD(dataset_attrs, predicate), {0}};

static const floe_sequence *element_at(const floe_sequence *dataset, int64_t index) {
  return (const floe_sequence *)dataset->slots[index].tensor->object;
}

static floe_status start_dataset(floe_call *call, floe_sequence **dataset) {
  return floe_variant_new(&dataset_class, dataset, &call->out[0]);
}

static floe_status start_element(floe_sequence *dataset, floe_sequence **element) {
  FLOE_SCOPED_TENSOR(handle);
  FLOE_TRY(floe_variant_new(&element_class, element, &handle));
  return floe_tuple_add(dataset, handle);
}

// An element is filled after it joins its dataset, too late for what it holds to count as nested.
static floe_status add_component(floe_sequence *element, floe_tensor *tensor) {
  if (floe_dtype_is(tensor->dtype, FLOE_KIND_HANDLE)) {
    return floe_fail_type(tensor->dtype);
  }
  FLOE_TRY(floe_tensor_load(tensor));
  return floe_tuple_add(element, tensor);
}

static floe_status from_tensors(floe_call *call) {
  floe_sequence *dataset;
  floe_sequence *element;
  FLOE_TRY(start_dataset(call, &dataset));
  FLOE_TRY(start_element(dataset, &element));
  for (int i = 0; i < call->in_count; i++) {
    FLOE_TRY(add_component(element, call->in[i]));
  }
  return FLOE_OK;
}

static floe_status from_slices(floe_call *call) {
  floe_sequence *dataset;
  int64_t rows = floe_operand_dim(call, 0, 0);
  for (int i = 0; i < call->in_count; i++) {
    FLOE_REQUIRE(rows >= 0 && floe_operand_dim(call, i, 0) == rows,
                 "all components must have rows, and equally many");
  }
  FLOE_TRY(start_dataset(call, &dataset));
  for (int64_t row = 0; row < rows; row++) {
    floe_sequence *element;
    FLOE_TRY(start_element(dataset, &element));
    for (int i = 0; i < call->in_count; i++) {
      FLOE_SCOPED_TENSOR(view);
      floe_shape shape;
      FLOE_TRY(floe_shape_of_row(floe_call_shape(call, i), &shape));
      FLOE_TRY(floe_tensor_view(call->in[i], row * floe_shape_count(&shape), &shape, &view));
      FLOE_TRY(add_component(element, view));
    }
  }
  return FLOE_OK;
}

typedef struct {
  floe_attr_value output_types;
} range_attrs;

static const floe_attr_field range_fields[] = {FLOE_FIELD(range_attrs, output_types), {0}};

static floe_status range(floe_call *call) {
  floe_sequence *dataset;
  int64_t start;
  int64_t stop;
  int64_t step;
  FLOE_TRY(floe_call_int(call, 0, &start, NULL));
  FLOE_TRY(floe_call_int(call, 1, &stop, NULL));
  FLOE_TRY(floe_call_int(call, 2, &step, NULL));
  FLOE_REQUIRE(step != 0, "'step' must not be 0");
  if (((double)stop - (double)start) / (double)step > FLOE_MAX_DATASET_RANGE) {
    return floe_fail(FLOE_LIMIT, "the range is longer than the limit of %d elements",
                     FLOE_MAX_DATASET_RANGE);
  }
  const floe_attr_value *types = &((const range_attrs *)call->attrs)->output_types;
  FLOE_REQUIRE(types->kind == FLOE_ATTR_LIST && types->list.count == 1,
               "'output_types' must be one type");
  FLOE_TRY(start_dataset(call, &dataset));
  for (int64_t next = start; step > 0 ? next < stop : next > stop;) {
    FLOE_SCOPED_TENSOR(number);
    FLOE_SCOPED_TENSOR(converted);
    floe_sequence *element;
    FLOE_TRY(floe_tensor_from(FLOE_INT64, FLOE_SCALAR, &next, &number));
    FLOE_TRY(floe_tensor_convert(number, types->list.items[0].dtype, &converted));
    FLOE_TRY(start_element(dataset, &element));
    FLOE_TRY(add_component(element, converted));
    if (__builtin_add_overflow(next, step, &next)) {
      break;
    }
  }
  return FLOE_OK;
}

static floe_status zip(floe_call *call) {
  floe_sequence *dataset;
  floe_sequence **sources;
  int64_t count = INT64_MAX;
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), sources, (size_t)call->in_count));
  for (int i = 0; i < call->in_count; i++) {
    FLOE_TRY(floe_call_object(call, i, &dataset_class, &sources[i]));
    count = FLOE_MIN(count, sources[i]->count);
  }
  FLOE_TRY(start_dataset(call, &dataset));
  for (int64_t index = 0; index < count; index++) {
    floe_sequence *element;
    FLOE_TRY(start_element(dataset, &element));
    for (int i = 0; i < call->in_count; i++) {
      const floe_sequence *part = element_at(sources[i], index);
      for (int64_t k = 0; k < part->count; k++) {
        FLOE_TRY(add_component(element, part->slots[k].tensor));
      }
    }
  }
  return FLOE_OK;
}

// Calls the op's function on `state`, an element and the captured operands from `captured` on. The
// results join `results`.
static floe_status apply(floe_call *call, const floe_sequence *state, const floe_sequence *element,
                         int captured, floe_sequence *results) {
  const dataset_attrs *attrs = call->attrs;
  const floe_callee *callee = (attrs->f.count ? attrs->f : attrs->predicate).items[0];
  const floe_op_def *def = &callee->function->def;
  int64_t held = state ? state->count : 0;
  int64_t given = held + element->count;
  FLOE_REQUIRE((int64_t)def->inputs.count >= given &&
                   (int64_t)def->inputs.count - given <= call->in_count - captured,
               "function '%s' does not take the dataset's elements", def->name);
  FLOE_SCOPED_ARENA(arena);
  floe_tensor **in;
  floe_tensor **out;
  FLOE_TRY(FLOE_NEW(&arena, in, def->inputs.count));
  FLOE_TRY(FLOE_NEW(&arena, out, def->outputs.count));
  for (int64_t i = 0; i < (int64_t)def->inputs.count; i++) {
    if (i < held) {
      in[i] = state->slots[i].tensor;
    } else if (i < given) {
      in[i] = element->slots[i - held].tensor;
    } else {
      in[i] = call->in[captured + i - given];
    }
  }
  FLOE_TRY(floe_call_lending(call, callee, in, out));
  floe_status status = FLOE_OK;
  for (size_t i = 0; i < def->outputs.count; i++) {
    if (!status) {
      status = add_component(results, out[i]);
    }
    floe_tensor_release(out[i]);
  }
  return status;
}

static floe_status start_stage(floe_call *call, floe_sequence **source, floe_sequence **dataset) {
  FLOE_TRY(floe_call_object(call, 0, &dataset_class, source));
  return start_dataset(call, dataset);
}

static floe_status map(floe_call *call) {
  floe_sequence *source;
  floe_sequence *dataset;
  FLOE_TRY(start_stage(call, &source, &dataset));
  for (int64_t i = 0; i < source->count; i++) {
    floe_sequence *element;
    FLOE_TRY(start_element(dataset, &element));
    FLOE_TRY(apply(call, NULL, element_at(source, i), 1, element));
  }
  return FLOE_OK;
}

static floe_status filter(floe_call *call) {
  floe_sequence *source;
  floe_sequence *dataset;
  FLOE_TRY(start_stage(call, &source, &dataset));
  for (int64_t i = 0; i < source->count; i++) {
    FLOE_SCOPED_TENSOR(handle);
    floe_sequence *verdict;
    bool is_kept;
    FLOE_TRY(floe_variant_new(&element_class, &verdict, &handle));
    FLOE_TRY(apply(call, NULL, element_at(source, i), 1, verdict));
    FLOE_REQUIRE(verdict->count == 1, "the predicate must have one result");
    FLOE_TRY(floe_tensor_truth(verdict->slots[0].tensor, &is_kept));
    if (is_kept) {
      FLOE_TRY(floe_tuple_add(dataset, source->slots[i].tensor));
    }
  }
  return FLOE_OK;
}

static floe_status take(floe_call *call) {
  floe_sequence *source;
  floe_sequence *dataset;
  int64_t count;
  FLOE_TRY(floe_call_int(call, 1, &count, NULL));
  FLOE_TRY(start_stage(call, &source, &dataset));
  for (int64_t i = 0; i < source->count && i != count; i++) {
    FLOE_TRY(floe_tuple_add(dataset, source->slots[i].tensor));
  }
  return FLOE_OK;
}

// Stacks one component of `count` elements, which must all be as `like` is.
static floe_status stack(const floe_sequence *source, int64_t begin, int64_t count,
                         int64_t component, const floe_tensor *like, floe_tensor **stacked) {
  floe_shape shape;
  FLOE_TRY(floe_shape_of_rows(count, &like->shape, &shape));
  FLOE_TRY(floe_tensor_new(like->dtype, &shape, stacked));
  for (int64_t i = 0; i < count; i++) {
    const floe_tensor *row = element_at(source, begin + i)->slots[component].tensor;
    FLOE_REQUIRE(row->dtype == like->dtype, "component %" PRId64 " is %s, not %s", component,
                 floe_dtype_name(row->dtype), floe_dtype_name(like->dtype));
    FLOE_REQUIRE(floe_shape_equal(&row->shape, &like->shape),
                 "tensors of shapes %s and %s cannot be in one batch",
                 floe_shape_show(&like->shape).text, floe_shape_show(&row->shape).text);
    floe_copy(floe_element(*stacked, i * row->count), row->data, floe_tensor_size(row));
  }
  return floe_tensor_seal(*stacked);
}

static floe_status stack_component(const floe_sequence *source, int64_t begin, int64_t count,
                                   int64_t component, floe_sequence *batch) {
  FLOE_SCOPED_TENSOR(stacked);
  const floe_tensor *first = element_at(source, begin)->slots[component].tensor;
  FLOE_TRY(stack(source, begin, count, component, first, &stacked));
  return add_component(batch, stacked);
}

floe_status floe_dataset_column(floe_call *call, int index, int component, floe_dtype dtype,
                                floe_tensor **column) {
  floe_sequence *source;
  FLOE_TRY(floe_call_object(call, index, &dataset_class, &source));
  FLOE_REQUIRE(!source->count || element_at(source, 0)->count == 2,
               "each element of the dataset must be a key and a value");
  return stack(source, 0, source->count, component, &(floe_tensor){dtype}, column);
}

static floe_status batch(floe_call *call) {
  floe_sequence *source;
  floe_sequence *dataset;
  int64_t size;
  FLOE_TRY(floe_call_int(call, 1, &size, NULL));
  FLOE_REQUIRE(size > 0, "'batch_size' must be positive");
  if (call->in_count > 2) {
    FLOE_TRY(floe_call_require_rank(call, 2, 0));
  }
  int64_t least = call->in_count > 2 && floe_tensor_integer(call->in[2], 0) ? size : 1;
  FLOE_TRY(start_stage(call, &source, &dataset));
  for (int64_t begin = 0, count; (count = FLOE_MIN(size, source->count - begin)) >= least;
       begin += count) {
    floe_sequence *element;
    FLOE_TRY(start_element(dataset, &element));
    for (int64_t k = 0; k < element_at(source, begin)->count; k++) {
      FLOE_TRY(stack_component(source, begin, count, k, element));
    }
  }
  return FLOE_OK;
}

static floe_status pass_on(floe_call *call) {
  floe_call_forward(call, 0, call->in[0]);
  return FLOE_OK;
}

static floe_status give_element(floe_call *call, const floe_sequence *element) {
  FLOE_REQUIRE(element->count == call->out_count, "the element has %" PRId64 " components, not %d",
               element->count, call->out_count);
  for (int i = 0; i < call->out_count; i++) {
    floe_tensor *tensor = element->slots[i].tensor;
    FLOE_REQUIRE(tensor->dtype == call->out_types[i], "component %d is %s, not %s", i,
                 floe_dtype_name(tensor->dtype), floe_dtype_name(call->out_types[i]));
    floe_call_forward(call, i, tensor);
  }
  return FLOE_OK;
}

static floe_status only_element(floe_call *call) {
  floe_sequence *source;
  FLOE_TRY(floe_call_object(call, 0, &dataset_class, &source));
  FLOE_REQUIRE(source->count == 1, "the dataset has %" PRId64 " elements, not one", source->count);
  return give_element(call, element_at(source, 0));
}

static floe_status reduce(floe_call *call) {
  FLOE_SCOPED_TENSOR(handle);
  floe_sequence *source;
  floe_sequence *state;
  FLOE_REQUIRE(call->out_count < call->in_count, "the state has too few tensors");
  FLOE_TRY(floe_call_object(call, 0, &dataset_class, &source));
  FLOE_TRY(floe_variant_new(&element_class, &state, &handle));
  for (int i = 0; i < call->out_count; i++) {
    FLOE_TRY(add_component(state, call->in[1 + i]));
  }
  for (int64_t i = 0; i < source->count; i++) {
    FLOE_SCOPED_TENSOR(previous);
    const floe_sequence *before = state;
    previous = handle;
    handle = NULL;
    FLOE_TRY(floe_variant_new(&element_class, &state, &handle));
    FLOE_TRY(apply(call, before, element_at(source, i), 1 + call->out_count, state));
  }
  return give_element(call, state);
}

const floe_op floe_dataset_ops[] = {
    {"TensorDataset", floe_shape_scalars, from_tensors, TRAITS},
    {"TensorSliceDataset", floe_shape_scalars, from_slices, TRAITS},
    {"RangeDataset", floe_shape_scalars, range, TRAITS, range_fields},
    {"ZipDataset", floe_shape_scalars, zip, TRAITS},
    {"MapDataset", floe_shape_scalars, map, TRAITS, fields},
    {"ParallelMapDatasetV2", floe_shape_scalars, map, TRAITS, fields},
    {"FilterDataset", floe_shape_scalars, filter, TRAITS, fields},
    {"TakeDataset", floe_shape_scalars, take, TRAITS},
    {"BatchDataset", floe_shape_scalars, batch, TRAITS},
    {"BatchDatasetV2", floe_shape_scalars, batch, TRAITS},
    {"PrefetchDataset", floe_shape_scalars, pass_on, TRAITS},
    {"OptionsDataset", floe_shape_scalars, pass_on, TRAITS},
    {"DatasetToSingleElement", NULL, only_element, TRAITS},
    {"ReduceDataset", NULL, reduce, TRAITS, fields},
    {0},
};
