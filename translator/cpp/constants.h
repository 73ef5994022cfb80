// Where a module's constants go: small ones into the source, large ones into the weights file.
#pragma once

#include <string>
#include <vector>

#include "translator/cpp/expressions.h"
#include "translator/cpp/text.h"
#include "translator/loops/memory_plan.h"

namespace hdfg::cpp {

struct Constants {
  /// One that only setup reads. It is loaded just before that, and its memory is soon used again.
  struct Passing {
    loops::BufferId buffer;
    size_t step;  ///< The first statement of Module::setup that reads it.
    int64_t bytes;
    uint64_t checksum;
  };

  std::vector<loops::BufferId> in_source;
  loops::Region in_file;         ///< Those that stay in memory.
  uint64_t checksum = 0;         ///< Of those.
  std::vector<Passing> passing;  ///< They follow in the file.
  std::vector<Tensor> file;      ///< Its parts, which share the module's memory.

  [[nodiscard]] bool has_file() const { return !file.empty(); }
};

/// Leaves out those that nothing uses.
[[nodiscard]] Constants place_constants(const loops::Module& module);

/// A 16-bit float has no literal, so the source holds its bits.
[[nodiscard]] inline bool is_stored_as_bits(DType type) { return info(type).computed_in != type; }

[[nodiscard]] Code array_definition(const std::string& name, const Tensor& data, ExprPrinter& exprs);

}  // namespace hdfg::cpp
