#include "kernels/gemm/contraction.h"

#include "kernels/gemm/gemm.h"
#include "kernels/math/copy.h"

// The part that an axis plays in the product.
typedef enum {
  BATCH,
  ROWS,
  DEPTH,
  COLUMNS,
  ROLE_COUNT
} role;

typedef struct {
  floe_contraction_axis axes[FLOE_MAX_RANK];
  int count;
  int64_t size;
} axis_group;

typedef struct {
  floe_dtype dtype;
  axis_group groups[ROLE_COUNT];
  void *data[3];
} product;

// Each tensor as a matrix: the roles of its rows and of its columns.
static const role matrix_roles[3][2] = {{ROWS, DEPTH}, {DEPTH, COLUMNS}, {ROWS, COLUMNS}};

// The result's innermost axis must become a column, so the operands may have to change places.
static bool should_swap(const floe_contraction *contraction) {
  for (int i = 0; i < contraction->axis_count; i++) {
    const floe_contraction_axis *axis = &contraction->axes[i];
    if (axis->size > 1 && axis->strides[FLOE_RESULT] == 1) {
      return !axis->strides[FLOE_RIGHT];
    }
  }
  return false;
}

static void assign_roles(const floe_contraction *contraction, product *plan) {
  int swap = should_swap(contraction);
  plan->dtype = contraction->dtype;
  plan->data[FLOE_LEFT] = contraction->data[swap];
  plan->data[FLOE_RIGHT] = contraction->data[!swap];
  plan->data[FLOE_RESULT] = contraction->data[FLOE_RESULT];
  for (int i = 0; i < ROLE_COUNT; i++) {
    plan->groups[i].count = 0;
    plan->groups[i].size = 1;
  }
  for (int i = 0; i < contraction->axis_count; i++) {
    const floe_contraction_axis *axis = &contraction->axes[i];
    int64_t left = axis->strides[swap];
    int64_t right = axis->strides[!swap];
    int64_t result = axis->strides[FLOE_RESULT];
    axis_group *group = &plan->groups[!result ? DEPTH : !left ? COLUMNS : !right ? ROWS : BATCH];
    if (axis->size > 1) {
      group->axes[group->count++] = (floe_contraction_axis){axis->size, {left, right, result}};
      group->size *= axis->size;
    }
  }
}

// The stride of a group as one axis of a tensor: 0 if it has no axes, and -1 if they are not one.
static int64_t merged_stride(const axis_group *group, int tensor) {
  int64_t stride = 0;
  for (int i = 0; i < group->count; i++) {
    if (i && stride != group->axes[i].strides[tensor] * group->axes[i].size) {
      return -1;
    }
    stride = group->axes[i].strides[tensor];
  }
  return stride;
}

// Whether the tensor holds matrices as a product wants them, and then how.
static bool find_matrix(const product *plan, int tensor, int64_t *stride, bool *is_transposed) {
  const axis_group *rows = &plan->groups[matrix_roles[tensor][0]];
  const axis_group *columns = &plan->groups[matrix_roles[tensor][1]];
  int64_t down = merged_stride(rows, tensor);
  int64_t across = merged_stride(columns, tensor);
  *is_transposed = across > 1;
  *stride = *is_transposed ? across : down ? down : columns->size;
  return down >= 0 && across >= 0 && (across <= 1 || (down <= 1 && tensor != FLOE_RESULT));
}

// Gives the tensor a dense place in scratch memory. The walk copies an operand there, and the
// result from there.
static floe_status relocate(const floe_machine *machine, product *plan, int tensor,
                            floe_walk *walk) {
  const role roles[] = {BATCH, matrix_roles[tensor][0], matrix_roles[tensor][1]};
  int64_t count = 1;
  for (size_t i = 0; i < FLOE_COUNT(roles); i++) {
    count *= plan->groups[roles[i]].size;
  }
  floe_walk_start(walk, floe_dtype_size(plan->dtype));
  plan->data[tensor] = floe_arena_reserve(machine->scratch, (size_t)count, (size_t)walk->size);
  for (size_t i = 0; i < FLOE_COUNT(roles); i++) {
    axis_group *group = &plan->groups[roles[i]];
    for (floe_contraction_axis *axis = group->axes; axis < group->axes + group->count; axis++) {
      int64_t old = axis->strides[tensor];
      axis->strides[tensor] = count /= axis->size;
      floe_walk_add(walk, axis->size, tensor == FLOE_RESULT ? old : count,
                    tensor == FLOE_RESULT ? count : old);
    }
  }
  return plan->data[tensor] ? FLOE_OK : floe_no_memory();
}

static void list_offsets(const axis_group *batch, floe_gemm_offsets *offsets) {
  offsets[0] = (floe_gemm_offsets){0};
  int64_t done = 1;
  for (int i = batch->count - 1; i >= 0; i--) {
    const int64_t *strides = batch->axes[i].strides;
    for (int64_t j = done; j < done * batch->axes[i].size; j++) {
      const floe_gemm_offsets *before = &offsets[j - done];
      offsets[j] =
          (floe_gemm_offsets){before->a + strides[FLOE_LEFT], before->b + strides[FLOE_RIGHT],
                              before->c + strides[FLOE_RESULT]};
    }
    done *= batch->axes[i].size;
  }
}

floe_status floe_contract(const floe_machine *machine, const floe_contraction *contraction) {
  product plan;
  assign_roles(contraction, &plan);
  int64_t strides[3];
  bool is_transposed[3];
  floe_walk walk;
  for (int tensor = FLOE_LEFT; tensor <= FLOE_RESULT; tensor++) {
    if (!find_matrix(&plan, tensor, &strides[tensor], &is_transposed[tensor])) {
      const void *source = plan.data[tensor];
      FLOE_TRY(relocate(machine, &plan, tensor, &walk));
      find_matrix(&plan, tensor, &strides[tensor], &is_transposed[tensor]);
      if (tensor != FLOE_RESULT) {
        floe_walk_copy(machine, &walk, plan.data[tensor], source);
      }
    }
  }
  floe_gemm gemm = {
      .rows = plan.groups[ROWS].size,
      .columns = plan.groups[COLUMNS].size,
      .depth = plan.groups[DEPTH].size,
      .a = plan.data[FLOE_LEFT],
      .a_stride = strides[FLOE_LEFT],
      .transpose_a = is_transposed[FLOE_LEFT],
      .b = plan.data[FLOE_RIGHT],
      .b_stride = strides[FLOE_RIGHT],
      .transpose_b = is_transposed[FLOE_RIGHT],
      .c = plan.data[FLOE_RESULT],
      .c_stride = strides[FLOE_RESULT],
  };
  floe_gemm_offsets *offsets;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, offsets, (size_t)plan.groups[BATCH].size));
  list_offsets(&plan.groups[BATCH], offsets);
  FLOE_TRY(floe_gemm_run_batch(machine, plan.dtype, &gemm, offsets, plan.groups[BATCH].size));
  if (plan.data[FLOE_RESULT] != contraction->data[FLOE_RESULT]) {
    floe_walk_copy(machine, &walk, contraction->data[FLOE_RESULT], plan.data[FLOE_RESULT]);
  }
  return FLOE_OK;
}
