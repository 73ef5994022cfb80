// Splits a design between a device and its host.
#pragma once

#include <string>
#include <vector>

#include "edit/device.h"
#include "hdfg/graph.h"

namespace hdfg::edit {

struct Partition {
  struct Part {
    std::string scope;
    bool is_on_device;
    double operations;  ///< Of the host's, without the device's parts in its loops.
    double bytes_in;    ///< Of one call, without params.
    double bytes_out;
  };
  struct HostNode {
    std::string name;  ///< Its flat name before the partition.
    std::string what;  ///< A component, or an equation.
    std::string reason;
  };

  Program program;
  std::vector<Part> parts;  ///< In the order in which they run.
  std::vector<HostNode> host_nodes;

  [[nodiscard]] double offloaded_share() const;
  [[nodiscard]] double crossing_bytes() const;
};

/// The top becomes calls of `host0`, `device0`, `host1`…, with as few for the device as its dependencies
/// allow. Loops and branches stay on the host, and call parts of their own. Work is counted at `sizes`.
[[nodiscard]] Partition partition(const Program& program, const Device& device, const SymbolValues& sizes);

}  // namespace hdfg::edit
