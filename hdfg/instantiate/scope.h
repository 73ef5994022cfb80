// What each name of a component stands for at one point of its body.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>

#include "hdfg/graph.h"
#include "hdfg/instantiate/term.h"
#include "hdfg/syntax/template.h"

namespace hdfg::instantiation {

struct ComponentRef {
  const Template* definition;
  const Module* module;

  /// With its library: `nn.conv`.
  [[nodiscard]] std::string name() const;
};

/// The current version of a tensor.
struct TensorBinding {
  ValueId value;  ///< kNone while it is all zeros, never written.
  DType type;
  Shape shape;
  Kind kind = Kind::Local;
  bool is_declared = true;
  bool untyped = false;
  bool was_untyped = false;  ///< Its type is only the one that untyped values settle in.
};

/// Numbers that need no tensor: a dimension, a pack, a setting, an index, an untyped local.
struct StaticBinding {
  List list;
  bool untyped;
  std::string_view role;  ///< For messages: "dimension".
};

struct TextBinding {
  std::string text;
};

struct VariadicBinding {
  std::vector<ValueId> values;
};

/// A Term is a param of a call that is being bound, in the terms of its caller.
using Binding = std::variant<TensorBinding, StaticBinding, TextBinding, ComponentRef, VariadicBinding, Term>;

inline constexpr std::string_view kDimensionRole = "dimension";
inline constexpr std::string_view kLocalRole = "local";

struct Scope {
  const Module* module;
  std::unordered_map<std::string, Binding> names = {};
  std::map<std::string, DType> types = {};
  std::optional<Shape> ellipsis = {};  ///< What `...` means in outputs and locals.

  [[nodiscard]] const Binding* find(const std::string& name) const;
  template <class T>
  [[nodiscard]] const T* find_as(const std::string& name) const {
    return std::get_if<T>(find(name));
  }
  void bind_dimension(const std::string& name, List sizes);

  /// The component that `f` or `nn.f` names here, if any.
  [[nodiscard]] std::optional<ComponentRef> find_component(const Syntax& name) const;
  /// The same, or an Error that suggests a close name, also from `others`.
  [[nodiscard]] ComponentRef component(const Syntax& name, std::vector<std::string> others = {}) const;
  /// The type that a type's or a type variable's name means, if any.
  [[nodiscard]] std::optional<DType> find_type(const std::string& name) const;
  [[nodiscard]] DType type_of(const Declaration& declared) const;
};

/// "an input", "a dimension".
[[nodiscard]] std::string role_of(const Binding& binding);

/// The binding of an integer or bool param that is few enough numbers to be a setting.
[[nodiscard]] std::optional<StaticBinding> as_setting(const Contents& contents);
[[nodiscard]] bool may_be_setting(DType type, const Shape& shape);

}  // namespace hdfg::instantiation
