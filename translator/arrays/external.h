// A call that the config maps.
#pragma once

#include "translator/arrays/builder.h"
#include "translator/config/apply.h"

namespace hdfg::arrays {

/// The results of all the call's instances, from its inputs; both numbered as CallSite says. A guard comes
/// after the arguments and before the variables. A rule that is not batched is made in a loop.
[[nodiscard]] Values call_external(Builder& builder, const hdfg::Call& call, const ComponentRule& rule,
                                   const Values& inputs, const std::string& name);

}  // namespace hdfg::arrays
