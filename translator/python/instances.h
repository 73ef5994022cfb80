// The tree of instances: what each function owns, and what its members are called in Python.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "translator/arrays/ir.h"
#include "translator/python/dialect.h"

namespace hdfg::python {

/// A variable of a function, or an instance that it holds.
struct Member {
  std::string path;    ///< The design's name for it. It has scopes where the design was stored flat.
  std::string access;  ///< From its owner: `.fc1.weight` in a class, else `["fc1/weight"]`.
  arrays::FunctionId callee = kNone;
};

struct Outline {
  std::string scope = {};  ///< The path of its one instance, if it owns anything.
  /// These include what its instances own.
  bool has_params = false;
  bool has_state = false;
  bool has_consts = false;
  bool is_class = false;

  std::vector<std::string> namespaces = {};  ///< The empty owners on the members' paths, parents first.
  std::vector<Member> variables = {};        ///< One for each of the function's.
  std::vector<Member> instances = {};
  Identifiers attributes = {};  ///< The names that are taken on the object itself.

  [[nodiscard]] bool owns_variables() const { return has_params || has_state || has_consts; }
  /// The instance that a call runs; null for a plain function.
  [[nodiscard]] const Member* instance(const arrays::Node& call) const;

  /// Positions in `instances`, by path and callee.
  std::map<std::pair<std::string, arrays::FunctionId>, size_t> positions = {};
};

/// Drops the arguments of fixed size that a callee never reads, as when a rule has written in their value.
[[nodiscard]] arrays::Module drop_unread_arguments(arrays::Module module);

/// Gives each instance that owns variables a function of its own, so that a rule may name its scope. Equal
/// ones are merged again when they are written.
[[nodiscard]] arrays::Module separate_owners(arrays::Module module);

/// One for each function. Requires `separate_owners`.
[[nodiscard]] std::vector<Outline> outline(const arrays::Module& module, const Dialect& dialect);

struct FlatVariable {
  std::string name;
  std::string access;  ///< From the top.
  Kind kind;
};
[[nodiscard]] std::vector<FlatVariable> flat_variables(const arrays::Module& module,
                                                       const std::vector<Outline>& outlines);

}  // namespace hdfg::python
