#include "translator/run/print_tensor.h"

#include <fmt/core.h>

namespace hdfg {
namespace {

void print_from(size_t axis, const Tensor& tensor, int64_t& offset, std::string& text) {
  if (axis == tensor.rank()) {
    text += to_string(tensor.at(offset++));
    return;
  }
  const std::string separator = axis + 1 == tensor.rank() ? ", " : ",\n" + std::string(axis + 3, ' ');
  text += '[';
  for (int64_t index = 0; index < tensor.shape()[axis]; ++index) {
    if (index > 0) text += separator;
    print_from(axis + 1, tensor, offset, text);
  }
  text += ']';
}

}  // namespace

std::string print_tensor(const std::string& name, const Tensor& tensor) {
  std::string text = fmt::format("{}: {} =", name, describe(tensor));
  if (tensor.size() == 0) return text + " []\n";
  text += tensor.rank() > 1 ? "\n  " : " ";
  int64_t offset = 0;
  print_from(0, tensor, offset, text);
  return text + '\n';
}

}  // namespace hdfg
