// Prints the Euclidean norm of each float32 tensor in a checkpoint. Shows floe from C++.
//
//   weights examples/digits/model

#include <floe/floe.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <stdexcept>

namespace {

using Tensor = std::unique_ptr<floe_tensor, decltype(&floe_tensor_release)>;
using Reader = std::unique_ptr<floe_checkpoint_reader, decltype(&floe_checkpoint_reader_destroy)>;

void check(floe_status status) {
  std::unique_ptr<floe_error, decltype(&floe_status_free)> error(status, floe_status_free);
  if (error) {
    throw std::runtime_error(floe_status_message(status));
  }
}

double norm_of(const Reader &reader, const char *key) {
  floe_tensor *weights;
  check(floe_checkpoint_reader_read(reader.get(), key, &weights));
  Tensor owned_weights(weights, floe_tensor_release);
  floe_tensor *half_of_squares;
  check(floe_op_evaluate("L2Loss", nullptr, &weights, 1, &half_of_squares, 1));
  Tensor owned_result(half_of_squares, floe_tensor_release);
  return std::sqrt(2 * *static_cast<const float *>(floe_tensor_data(half_of_squares)));
}

} // namespace

int main(int count, char **words) try {
  if (count != 2) {
    throw std::runtime_error("give it one checkpoint");
  }
  floe_checkpoint_reader *opened;
  check(floe_checkpoint_reader_open(words[1], &opened));
  Reader reader(opened, floe_checkpoint_reader_destroy);
  floe_tensor_specs specs = floe_checkpoint_reader_list(opened);
  for (size_t i = 0; i < specs.count; i++) {
    if (specs.items[i].dtype == FLOE_FLOAT32) {
      floe_print_text(stdout, specs.items[i].key);
      std::cout << ' ' << norm_of(reader, specs.items[i].key) << '\n';
    }
  }
} catch (const std::exception &error) {
  std::cerr << "weights: " << error.what() << '\n';
  return 1;
}
