// Dimension aliasing: binds a component's dimensions to the shapes of the tensors that it is given.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hdfg/instantiate/elaborator.h"

namespace hdfg::instantiation {

/// The elaborator must be looking names up in `scope`, the component's own.
class ShapeSolver {
 public:
  ShapeSolver(Elaborator& elaborator, const ComponentRef& component, Scope& scope);

  /// Says that `declared` is given a tensor of this type and shape, at `at`.
  void observe(const Declaration& declared, DType type, Shape shape, const Location& at);
  /// Binds a dimension from elsewhere. `origin` ends "N = 3, from …".
  void bind(const std::string& name, List sizes, std::string origin);

  /// Binds the dimensions that stand alone. Each of the steps says whether it bound any.
  bool bind_plain();
  /// Binds one that is the only unknown of a linear size.
  bool solve_linear();
  /// Requires that every observed shape is the declared one, and gives `...` its meaning.
  void verify();
  /// The same for the shapes whose names are all bound by now.
  void verify_settled();
  /// Binds the names in the shape of a variadic argument to a list of what they are in each of its inputs.
  void bind_variadic(const Declaration& declared, const std::vector<Term>& inputs, const Location& at);

  [[nodiscard]] bool are_bound(const std::set<std::string>& names) const;
  /// The observed shape as the declaration writes it, once it is verified.
  [[nodiscard]] const Shape& verified_shape(const Declaration& declared) const;

 private:
  struct Observation {
    const Declaration* declared;
    DType type;
    Shape shape;
    Location at;
    bool is_verified = false;
  };
  /// An item of a declared shape, and the sizes that it is given.
  struct Match {
    const Syntax* item;
    Shape sizes;
  };

  /// Nothing while more than one item has an unknown number of axes.
  std::optional<std::vector<Match>> align(const Observation& seen);
  void verify(Observation& seen);
  [[nodiscard]] bool is_open(const std::string& name) const;
  [[nodiscard]] std::string mismatch(const Observation& seen, const Syntax* item) const;
  [[nodiscard]] static std::string origin_of(const Observation& seen);

  Elaborator& elaborator_;
  Builder& builder_;
  ComponentRef component_;
  const Survey& survey_;
  Scope& scope_;
  std::vector<Observation> observations_;
  std::map<std::string, std::string> origins_;
};

}  // namespace hdfg::instantiation
