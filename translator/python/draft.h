// One specialisation as Python, with holes for what may differ between those of a component.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "translator/python/instances.h"

namespace hdfg::python {

/// A size, a list of sizes, or a literal. A whole number is both a size and a literal.
struct Hole {
  Shape sizes = {};
  bool is_list = false;
  std::optional<Code> literal = {};
  std::string hint = {};  ///< A name for it, should it become a parameter.
  /// It is the value of the keyword argument `hint`, and its placeholder stands for `, hint=VALUE`. That is
  /// left out if it has the default in every specialisation.
  bool is_keyword = false;
  bool is_default = false;
  Family family = Family::Integer;  ///< Of a number: `2` cannot stand for `2.0`.
};

/// The texts are lines that are not yet indented, with a placeholder for each hole.
struct Draft {
  std::vector<std::string> parameters;  ///< Those that pass dictionaries and tensors.
  std::map<ValueId, std::string> arguments;
  std::string constructor;
  std::string inputs;  ///< The top's treatment of its inputs, before any size is read from them.
  std::string body;
  std::vector<Hole> holes;
  bool takes_device = false;  ///< It makes tensors, and has none to tell it where.

  Code add(Hole hole) {
    holes.push_back(std::move(hole));
    return placeholder(holes.size() - 1);
  }
};

/// What a caller must know of a function that has been written.
struct Callee {
  std::string name;
  /// Keyword arguments, each named by its hint.
  std::vector<Hole> construction = {};
  std::vector<Hole> call = {};
  bool takes_device = false;
};

/// What the writers of one file's functions share.
struct Context {
  const arrays::Module& module;
  const TargetConfig& config;
  const Dialect& dialect;
  std::string name;  ///< The files' stem.
  std::vector<Outline> outlines;
  Identifiers globals;  ///< What no function or variable may be called.
  std::map<arrays::FunctionId, Callee> callees = {};
  NamedTensors constants = {};  ///< Those that are too large for the source.

  [[nodiscard]] const Outline& outline(arrays::FunctionId id) const {
    return outlines[static_cast<size_t>(id)];
  }
};

/// In a rule, `device()` is where the function's tensors are.
inline constexpr std::string_view kDevice = "device";

/// The generated function that reads one of `Context::constants`.
inline constexpr std::string_view kConstantReader = "stored_constant";

/// Whether a constant goes in that file. Nested lists would lose the axes after an empty one.
[[nodiscard]] inline bool is_stored(const Tensor& constant) {
  constexpr int64_t kMostWritten = 32;
  return constant.size() == 0 || constant.size() > kMostWritten;
}

}  // namespace hdfg::python
