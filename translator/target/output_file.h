// A file that a translation gives.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hdfg/io/files.h"
#include "hdfg/tensor.h"

namespace hdfg {

struct OutputFile {
  std::string name;  ///< With no folder.
  std::string bytes;
  /// Tensors whose bytes follow, so that weights need no copy. Empty unless `shares_weights` was asked for.
  std::vector<Tensor> tail = {};

  void append(std::string_view more);
  /// Moves the tail into `bytes`.
  void join();
  /// It views this file's memory.
  [[nodiscard]] FileToWrite in(const std::string& folder) const;
};

}  // namespace hdfg
