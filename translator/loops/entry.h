// The run functions of a module.
#pragma once

#include <string>
#include <vector>

#include "translator/loops/ir.h"

namespace hdfg::loops {

/// One part of Module::run, which is called by itself. Entries share the state and the constants.
struct Entry {
  std::string name;  ///< Of its top. Empty where it is the only one.
  std::string doc;
  std::vector<std::string> symbols;
  std::vector<BufferId> ports;  ///< Inputs, then outputs.
  size_t first = 0;             ///< Its statements in Module::run.
  size_t end = 0;
};

/// For a module that was lowered from one program.
[[nodiscard]] Entry only_entry(const Module& module);

[[nodiscard]] Body statements_of(const Module& module, const Entry& entry);

}  // namespace hdfg::loops
