// The work of each thing that a diagram may show, as hdfg-report counts it.
#pragma once

#include <optional>
#include <unordered_map>

#include "visualize/diagram.h"

namespace hdfg {

struct Costs {
  SymbolValues sizes;
  std::unordered_map<std::string, report::Work> scopes = {};
  std::unordered_map<const Node*, report::Work> equations = {};
  std::vector<report::Work> kernels = {};

  [[nodiscard]] std::optional<report::Work> of(const std::string& scope) const;
  [[nodiscard]] std::optional<report::Work> of(const Node& node) const;
  [[nodiscard]] std::optional<report::Work> of(const Value& value) const;
};

/// It refers to the nodes of `program`, and flattens the calls that are left there in order to count them.
[[nodiscard]] Costs costs_of(const Program& program, const SymbolValues& sizes,
                             std::span<const FusedKernel> kernels = {});

/// Gives each loop, branch and group the sum of the steps in it.
void add_up_work(Diagram& diagram);

}  // namespace hdfg
