// The buffers of a graph's inputs, outputs and state.
#pragma once

#include <vector>

#include "translator/loops/placement.h"

namespace hdfg::loops {

struct PortBuffer {
  const Port* port;
  BufferId buffer;
};

/// Adds a buffer for each port, puts the incoming values there, aims the outgoing ones, and fills
/// Module::reset. A state that the module has by that name keeps its buffer.
[[nodiscard]] std::vector<PortBuffer> add_ports(const Program& program, Module& module, Placement& placement,
                                                const std::set<std::string>& reset_elsewhere = {});

}  // namespace hdfg::loops
