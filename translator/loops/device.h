// What a target does whose kernels run on many threads of another processor.
#pragma once

#include "hdfg/passes/group_finder.h"
#include "translator/loops/members.h"

namespace hdfg::loops {

/// Where some equations are lowered.
struct KernelSite {
  Module& module;
  const Machine& machine;
  const Facts& facts;
  /// Adds what a builder holds to the module, as a kernel of these equations.
  std::function<Invoke(Builder&)> add_kernel;
};

/// Each gives the host's statements, which may invoke several kernels.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Body lower_nest(const KernelSite& site, Nest nest,
                                        const FailureFor& failure_for) const = 0;
  [[nodiscard]] virtual Body lower_group(const KernelSite& site, const Group& group,
                                         std::vector<Member> members) const = 0;
};

}  // namespace hdfg::loops
