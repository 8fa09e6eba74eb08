// Non-max suppression: picks boxes by their scores, and drops or weakens those that overlap one
// that was picked. Of equal scores, the earlier box wins.

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "ops/array/region.h"

typedef struct {
  float iou_threshold;
  bool pad_to_max_output_size;
  bool pad_per_class;
  bool clip_boxes;
} suppression_attrs;

static const floe_attr_field suppression_fields[] = {
    FLOE_FIELD(suppression_attrs, iou_threshold),
    FLOE_FIELD(suppression_attrs, pad_to_max_output_size),
    FLOE_FIELD(suppression_attrs, pad_per_class),
    FLOE_FIELD(suppression_attrs, clip_boxes),
    {0}};

enum {
  BOXES,
  SCORES,
  LIMIT
};

typedef struct {
  float score;
  int32_t box;
  int32_t class;
  int32_t compared; // With how many of the picked boxes.
} candidate;

typedef struct {
  int64_t count;
  const float *boxes;
  int64_t box_stride;
  const float *scores;
  int64_t score_stride;
  int64_t limit;
  float iou_threshold;
  float score_threshold;
  float sigma;       // Suppression is soft if this is positive.
  bool has_overlaps; // In place of its corners, a box has its overlap with each other box.
  candidate *heap;   // With room for all boxes.
} selection;

static bool precedes(const candidate *a, const candidate *b) {
  if (a->score != b->score) {
    return a->score > b->score;
  }
  return a->class != b->class ? a->class < b->class : a->box < b->box;
}

static void sift_down(candidate *heap, int64_t count, int64_t at) {
  candidate moving = heap[at];
  for (int64_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
    if (!precedes(&heap[child], &moving)) {
      break;
    }
    heap[at] = heap[child];
  }
  heap[at] = moving;
}

// A box is any two opposite corners.
static float intersection_over_union(const float *a, const float *b) {
  float areas[2] = {1, 1};
  float shared = 1;
  for (int axis = 0; axis < 2; axis++) {
    float a_low = FLOE_MIN(a[axis], a[axis + 2]);
    float a_high = FLOE_MAX(a[axis], a[axis + 2]);
    float b_low = FLOE_MIN(b[axis], b[axis + 2]);
    float b_high = FLOE_MAX(b[axis], b[axis + 2]);
    float overlap = FLOE_MIN(a_high, b_high) - FLOE_MAX(a_low, b_low);
    areas[0] *= a_high - a_low;
    areas[1] *= b_high - b_low;
    shared *= FLOE_MAX(overlap, 0);
  }
  return areas[0] <= 0 || areas[1] <= 0 ? 0 : shared / (areas[0] + areas[1] - shared);
}

// Lets the boxes picked since it was last looked at act on a candidate. Returns whether it remains.
static bool withstands(const selection *job, candidate *next, const candidate *picked,
                       int64_t count) {
  const float *box = job->boxes + next->box * job->box_stride;
  for (int64_t i = count - 1; i >= next->compared; i--) {
    float overlap =
        job->has_overlaps
            ? box[picked[i].box]
            : intersection_over_union(box, job->boxes + picked[i].box * job->box_stride);
    if (job->sigma > 0) {
      next->score *= expf(-0.5F / job->sigma * overlap * overlap);
    }
    if (job->sigma > 0 ? !(next->score > job->score_threshold) : !(overlap <= job->iou_threshold)) {
      return false;
    }
  }
  next->compared = (int32_t)count;
  return true;
}

// Returns how many it put into `picked`.
static int64_t pick(const selection *job, int32_t class, candidate *picked) {
  candidate *heap = job->heap;
  int64_t waiting = 0;
  for (int32_t i = 0; i < job->count; i++) {
    heap[waiting] = (candidate){job->scores[i * job->score_stride], i, class};
    waiting += heap[waiting].score > job->score_threshold;
  }
  for (int64_t i = waiting / 2 - 1; i >= 0; i--) {
    sift_down(heap, waiting, i);
  }
  int64_t count = 0;
  while (waiting && count < job->limit) {
    float score = heap[0].score;
    bool remains = withstands(job, &heap[0], picked, count);
    if (remains && heap[0].score == score) {
      picked[count++] = heap[0];
      remains = false;
    }
    if (!remains) {
      heap[0] = heap[--waiting];
    }
    sift_down(heap, waiting, 0);
  }
  return count;
}

static float scalar_or(const floe_call *call, int operand, float otherwise) {
  return operand < call->in_count ? *(const float *)call->in[operand]->data : otherwise;
}

static floe_status open_selection(const floe_call *call, selection *job) {
  FLOE_REQUIRE(job->has_overlaps || (job->iou_threshold >= 0 && job->iou_threshold <= 1),
               "'iou_threshold' must be in [0, 1], not %g", job->iou_threshold);
  FLOE_REQUIRE(job->sigma >= 0, "'soft_nms_sigma' must not be negative");
  FLOE_REQUIRE(job->count <= INT32_MAX, "there are too many boxes");
  job->limit = FLOE_MIN(floe_tensor_integer(call->in[LIMIT], 0), job->count);
  return FLOE_RESERVE(floe_call_scratch(call), job->heap, (size_t)job->count);
}

static floe_status require_scalars(const floe_call *call) {
  for (int i = LIMIT; i < call->in_count; i++) {
    FLOE_TRY(floe_call_require_rank(call, i, 0));
  }
  return FLOE_OK;
}

// From the fourth version on, the last result is the number of boxes picked.
static int list_count(const floe_call *call) {
  return FLOE_MAX(call->out_count - 1, 1);
}

// The variant of the op that is given a matrix of overlaps.
static const bool takes_overlaps = true;

static floe_status single_shape(floe_call *call) {
  const suppression_attrs *attrs = call->attrs;
  int64_t width = call->kernel->op->variant ? floe_operand_dim(call, SCORES, 0) : 4;
  floe_shape boxes = *FLOE_SHAPE(FLOE_UNKNOWN, width);
  FLOE_TRY_IN(floe_shape_merge(&boxes, floe_call_shape(call, BOXES)), "'boxes'");
  FLOE_TRY_IN(floe_shape_merge(FLOE_SHAPE(boxes.dims[0]), floe_call_shape(call, SCORES)),
              "'scores'");
  FLOE_TRY(require_scalars(call));
  int64_t limit;
  bool is_known;
  FLOE_TRY(floe_call_int(call, LIMIT, &limit, &is_known));
  FLOE_REQUIRE(limit >= 0, "'max_output_size' must not be negative");
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = (floe_shape){
        i < list_count(call), {attrs->pad_to_max_output_size && is_known ? limit : FLOE_UNKNOWN}};
  }
  return FLOE_OK;
}

static floe_status single(floe_call *call) {
  const suppression_attrs *attrs = call->attrs;
  selection job = {
      .count = call->in[SCORES]->count,
      .boxes = call->in[BOXES]->data,
      .box_stride = call->in[BOXES]->shape.dims[1],
      .has_overlaps = call->kernel->op->variant != NULL,
      .scores = call->in[SCORES]->data,
      .score_stride = 1,
      .iou_threshold = scalar_or(call, LIMIT + 1, attrs->iou_threshold),
      .score_threshold = scalar_or(call, LIMIT + 2, -FLT_MAX),
      .sigma = scalar_or(call, LIMIT + 3, 0),
  };
  candidate *picked;
  FLOE_TRY(open_selection(call, &job));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), picked, (size_t)job.limit));
  int64_t count = pick(&job, 0, picked);
  for (int i = 0; i < list_count(call); i++) {
    if (!call->out[i]) {
      FLOE_TRY(floe_call_allocate(call, i, FLOE_SHAPE(count)));
    }
    memset(call->out[i]->data, 0, floe_tensor_size(call->out[i]));
  }
  for (int64_t i = 0; i < count; i++) {
    ((int32_t *)call->out[0]->data)[i] = picked[i].box;
    if (list_count(call) > 1) {
      ((float *)call->out[1]->data)[i] = picked[i].score;
    }
  }
  if (call->out_count > 1) {
    *(int32_t *)call->out[call->out_count - 1]->data = (int32_t)count;
  }
  return FLOE_OK;
}

static floe_status combined_shape(floe_call *call) {
  const suppression_attrs *attrs = call->attrs;
  floe_shape boxes = *FLOE_SHAPE(FLOE_UNKNOWN, FLOE_UNKNOWN, FLOE_UNKNOWN, 4);
  FLOE_TRY_IN(floe_shape_merge(&boxes, floe_call_shape(call, BOXES)), "'boxes'");
  floe_shape scores =
      *FLOE_SHAPE(boxes.dims[0], boxes.dims[1], boxes.dims[2] == 1 ? FLOE_UNKNOWN : boxes.dims[2]);
  FLOE_TRY_IN(floe_shape_merge(&scores, floe_call_shape(call, SCORES)), "'scores'");
  FLOE_TRY(require_scalars(call));
  int64_t limits[2];
  for (int i = 0; i < 2; i++) {
    bool is_known;
    FLOE_TRY(floe_call_int(call, LIMIT + i, &limits[i], &is_known));
    FLOE_REQUIRE(!is_known || limits[i] > 0, "the limits on the number of boxes must be positive");
    limits[i] = is_known ? limits[i] : FLOE_UNKNOWN;
  }
  int64_t by_class = floe_dim_multiply(limits[0], scores.dims[2]);
  int64_t count = attrs->pad_per_class ? FLOE_MIN(limits[1], by_class) : limits[1];
  call->shapes[0] = *FLOE_SHAPE(scores.dims[0], count, 4);
  call->shapes[1] = call->shapes[2] = *FLOE_SHAPE(scores.dims[0], count);
  call->shapes[3] = *FLOE_SHAPE(scores.dims[0]);
  return FLOE_OK;
}

static int compare_candidates(const void *a, const void *b) {
  return precedes(b, a) - precedes(a, b);
}

// Picks for each class of an image, and then keeps the best of all.
static void combine_image(floe_call *call, selection *job, int64_t image, candidate *picked) {
  const suppression_attrs *attrs = call->attrs;
  const float *boxes = (const float *)call->in[BOXES]->data + image * job->count * job->box_stride;
  int64_t class_stride = job->box_stride > 4 ? 4 : 0;
  int64_t count = 0;
  for (int32_t class = 0; job->count && class < job->score_stride; class ++) {
    job->boxes = boxes + class * class_stride;
    job->scores =
        (const float *)call->in[SCORES]->data + image * job->count * job->score_stride + class;
    count += pick(job, class, picked + count);
  }
  qsort(picked, (size_t)count, sizeof *picked, compare_candidates);
  int64_t room = call->out[1]->shape.dims[1];
  count = FLOE_MIN(count, room);
  for (int64_t i = 0, at = image * room; i < count; i++, at++) {
    for (int side = 0; side < 4; side++) {
      float edge = boxes[picked[i].box * job->box_stride + picked[i].class * class_stride + side];
      ((float *)call->out[0]->data)[4 * at + side] =
          attrs->clip_boxes ? FLOE_MAX(0, FLOE_MIN(1, edge)) : edge;
    }
    ((float *)call->out[1]->data)[at] = picked[i].score;
    ((float *)call->out[2]->data)[at] = (float)picked[i].class;
  }
  ((int32_t *)call->out[3]->data)[image] = (int32_t)count;
}

static floe_status combined(floe_call *call) {
  const int64_t *dims = call->in[SCORES]->shape.dims;
  selection job = {
      .count = dims[1],
      .box_stride = 4 * call->in[BOXES]->shape.dims[2],
      .score_stride = dims[2],
      .iou_threshold = scalar_or(call, LIMIT + 2, 0),
      .score_threshold = scalar_or(call, LIMIT + 3, 0),
  };
  candidate *picked;
  FLOE_REQUIRE(dims[2] <= INT32_MAX, "there are too many classes");
  FLOE_TRY(open_selection(call, &job));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), picked, (size_t)(job.limit * dims[2])));
  for (int i = 0; i < call->out_count; i++) {
    memset(call->out[i]->data, 0, floe_tensor_size(call->out[i]));
  }
  for (int64_t image = 0; image < dims[0]; image++) {
    combine_image(call, &job, image, picked);
  }
  return FLOE_OK;
}

#define TRAITS (FLOE_OP_WIDENS | FLOE_OP_ANY_RANK)

const floe_op floe_suppression_ops[] = {
    {"NonMaxSuppression", single_shape, single, TRAITS, suppression_fields},
    {"NonMaxSuppressionV2", single_shape, single, TRAITS, suppression_fields},
    {"NonMaxSuppressionV3", single_shape, single, TRAITS, suppression_fields},
    {"NonMaxSuppressionV4", single_shape, single, TRAITS, suppression_fields},
    {"NonMaxSuppressionV5", single_shape, single, TRAITS, suppression_fields},
    {"NonMaxSuppressionWithOverlaps", single_shape, single, FLOE_OP_ANY_RANK, suppression_fields,
     NULL, &takes_overlaps},
    {"CombinedNonMaxSuppression", combined_shape, combined, TRAITS, suppression_fields},
    {0},
};
