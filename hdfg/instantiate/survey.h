// What can be read off a component's text, whatever it is called with.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hdfg/instantiate/scope.h"

namespace hdfg::instantiation {

struct Survey {
  std::vector<std::string> dimensions;  ///< Packs too, in order of first appearance.
  std::set<std::string> packs;
  std::vector<std::string> type_variables;
  /// The dimensions, params and `let` names that each declaration's shape mentions, and that its default
  /// does.
  std::map<const Declaration*, std::set<std::string>> shape_needs;
  std::map<const Declaration*, std::set<std::string>> default_needs;
  /// Scopes that are taken: labels outside unrolled loops, and those in declared names such as
  /// `dense0/weight`.
  std::vector<std::string> taken_scopes;
  std::set<std::string> names_read;
};

/// Throws Error for a shape or default that mentions what it cannot know.
[[nodiscard]] Survey survey(const Template& component);

struct Writes {
  int count = 0;
  Location first = {};
};

/// The tensors that statements name as targets or pass as state, in dropped branches too.
using WrittenNames = std::map<std::string, Writes>;
void collect_writes(const std::vector<Statement>& body, const Scope& scope, WrittenNames& written);

/// Visits the calls of components in the order in which they are counted: that of the text, inner calls
/// first.
void for_each_call(const Syntax& syntax, const Scope& scope,
                   const std::function<void(const Syntax&, const ComponentRef&)>& visitor);

}  // namespace hdfg::instantiation
