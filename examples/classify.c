// Freezes a classifier with one input and one output, and prints the class of an image.
//
//   classify examples/digits/model examples/digits/in0.npy digits.pb

#include <floe/floe.h>

static floe_status print_class(floe_model *model, const char *image_path) {
  floe_tensor *image = NULL;
  floe_tensor *scores = NULL;
  floe_status status = floe_tensor_read_npy(image_path, &image);
  status = status ? status : floe_model_run(model, &image, &scores);
  if (!status) {
    const float *values = floe_tensor_data(scores);
    int best = 0;
    for (int i = 1; i < floe_tensor_count(scores); i++) {
      best = values[i] > values[best] ? i : best;
    }
    printf("class %d\n", best);
  }
  floe_tensor_release(image);
  floe_tensor_release(scores);
  return status;
}

static bool is_classifier(const floe_model *model) {
  floe_tensor_specs outputs = floe_model_outputs(model);
  return floe_model_inputs(model).count == 1 && outputs.count == 1 &&
         outputs.items[0].dtype == FLOE_FLOAT32;
}

int main(int count, char **words) {
  if (count != 4) {
    fputs("usage: classify MODEL IMAGE.npy FROZEN.pb\n", stderr);
    return 2;
  }
  floe_model *model = NULL;
  floe_status status = floe_freeze(words[1], words[3], &(floe_options){.force = true}, NULL);
  status = status ? status : floe_model_load(words[3], NULL, &model);
  bool fits = !status && is_classifier(model);
  status = fits ? print_class(model, words[2]) : status;
  bool has_failed = status || !fits;
  if (has_failed) {
    fprintf(stderr, "classify: %s\n",
            status ? floe_status_message(status) : "it needs one input, and one float32 output");
  }
  floe_status_free(status);
  floe_model_destroy(model);
  return has_failed;
}
