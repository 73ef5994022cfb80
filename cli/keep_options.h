// `--keep` and `--depth`: which calls stay closed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "hdfg/flatten/flatten.h"

namespace hdfg {

struct KeepOptions {
  std::vector<std::string> components;
  std::optional<int64_t> depth;

  void declare(Command& command);
  /// Throws Error for a component that the program never calls.
  [[nodiscard]] FlattenOptions resolve(const Program& program) const;
};

}  // namespace hdfg
