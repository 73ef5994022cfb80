// Matches a call's arguments with its callee's declarations, and settles types, dimensions and defaults.
#pragma once

#include <map>
#include <vector>

#include "hdfg/instantiate/elaborator.h"

namespace hdfg::instantiation {

/// Which syntax goes with which declaration.
struct MatchedArguments {
  /// One expression each, or for a variadic argument any number. Omitted arguments are absent.
  std::map<const Declaration*, std::vector<const Syntax*>> declared;
  std::vector<const Syntax*> dimensions;  ///< Keywords
  std::vector<const Syntax*> types;       ///< Keywords
};

/// Throws Error for an argument that is missing, unknown or given twice.
[[nodiscard]] MatchedArguments match_arguments(const Syntax& call, const ComponentRef& callee,
                                               const Survey& survey);

/// A call's arguments, elaborated in the caller's scope.
struct Actuals {
  struct Tensors {
    std::vector<Term> terms;
    Location at;
  };
  /// By position among the callee's declarations, since a map of pointers into one vector is in that order.
  std::map<const Declaration*, Tensors> tensors;
  Scope scope;  ///< The callee's, with the strings, components, dimensions and types that the call gives.
};

struct BoundCall {
  Request request;
  std::vector<Term> terms;  ///< One for each of the request's arguments, of its type and shape.
};

[[nodiscard]] BoundCall bind_call(Elaborator& elaborator, const ComponentRef& callee, Actuals actuals,
                                  const Location& at);

}  // namespace hdfg::instantiation
