// The classes and functions of a module: one for each component, as far as its specialisations agree.
#pragma once

#include <string>
#include <vector>

#include "translator/python/draft.h"

namespace hdfg::python {

/// A class or a function, in parts that are not yet indented.
struct Unit {
  arrays::FunctionId function;  ///< The first that it stands for.
  std::string name;
  std::vector<Code> construction_parameters = {};
  std::string constructor = {};
  std::vector<Code> parameters = {};
  std::string body = {};
};

/// Merges the specialisations of a component whose text differs only in holes. Callees come first, and the
/// top last. Fills `context.callees`.
[[nodiscard]] std::vector<Unit> write_units(Context& context);

/// The whole `class` or `def`. The decorators are those of its call, and the methods follow that.
[[nodiscard]] std::string to_source(const Unit& unit, const Context& context,
                                    const std::string& decorators = {}, const std::string& methods = {});

}  // namespace hdfg::python
