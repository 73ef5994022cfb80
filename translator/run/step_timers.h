// Makes a kernel measure where its time goes.
#pragma once

#include <string>
#include <vector>

#include "translator/loops/ir.h"

namespace hdfg {

/// Has each step of the run add its time to the timer of its scope in `graph`, which the module was lowered
/// from. Gives the scope of each timer. Copies and calls of C functions count for the top.
[[nodiscard]] std::vector<std::string> add_step_timers(loops::Module& module, const Graph& graph);

/// The source of a C function of this name, which gives the seconds on each of so many timers.
inline constexpr const char* kTimersEntry = "hdfg_timers";
[[nodiscard]] std::string timers_source(size_t count);

}  // namespace hdfg
