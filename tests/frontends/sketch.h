// Small designs in few words, and their results as text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontends/load.h"

namespace hdfg {

using Texts = std::map<std::string, std::string>;

/// A component's YAML. Items are separated by `;`, and a line break inside one continues it, as in a block.
[[nodiscard]] std::string component(const std::string& name, const std::string& args, const std::string& body,
                                    const Texts& other_lists = {});
[[nodiscard]] inline std::string design(const std::string& args, const std::string& body,
                                        const std::string& others = {}) {
  return "components:\n" + component("main", args, body) + others;
}

/// Runs the design, with its sizes left as symbols where `symbols` gives them, and gives `y=[1, 2] state=3`.
/// The hierarchical and the flat graph must agree.
[[nodiscard]] std::string results(const std::string& yaml, const Texts& inputs = {},
                                  const Bindings& bindings = {}, const SymbolValues& symbols = {});

/// The rendered error of loading the design; empty if there is none.
[[nodiscard]] std::string error_of(const std::string& yaml, const Bindings& bindings = {});
[[nodiscard]] std::string warnings_of(const std::string& yaml);

}  // namespace hdfg
