// What the names in a component's rule stand for at one call.
#pragma once

#include <string>
#include <vector>

#include "translator/config/apply.h"

namespace hdfg {

struct ComponentNames {
  RuleArguments arguments;
  std::vector<RuleValue> inputs;   ///< As CallSite numbers them.
  std::vector<RuleValue> results;  ///< The same. A state's value is that of its input.
};

/// With `is_batched`, mapped arguments, state and outputs have the call's axes in front.
[[nodiscard]] ComponentNames component_names(const CallSite& site, bool is_batched);

}  // namespace hdfg
