// The values that come from outside a design while it is instantiated: options, and the files that it names.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "hdfg/bindings.h"
#include "hdfg/syntax/template.h"

namespace hdfg::instantiation {

/// Hands out the user's params by flat name. Instantiation takes only those that shape the graph.
class GivenValues {
 public:
  explicit GivenValues(const Bindings& bindings);

  [[nodiscard]] bool has(const std::string& name) const { return keys_.contains(name); }
  [[nodiscard]] bool has_any_under(const std::string& scope) const;
  /// The tensor as it was given, for its shape. Nothing for one typed number, which fits any shape.
  [[nodiscard]] std::optional<Tensor> peek(const std::string& name) const;
  /// The type and shape that it was given in. Fractions that were typed are `f32`.
  [[nodiscard]] InputSample sample(const std::string& name) const;
  [[nodiscard]] bool is_text(const std::string& name) const;

  [[nodiscard]] Tensor take(const std::string& name, DType type, const Shape& shape);
  [[nodiscard]] std::string take_text(const std::string& name);
  /// The params that nothing has taken.
  [[nodiscard]] Bindings remaining() const;

 private:
  using Value = std::variant<Tensor, std::string>;
  [[nodiscard]] Value value(const std::string& name) const;

  const Bindings& bindings_;
  std::multimap<std::string, std::string> keys_;  ///< From a flat name to each name that it was given under.
  std::set<std::string> taken_;
};

/// Reads the tensors of `file("w.npy")` and `file("w.safetensors", "key")`, and each file once.
class DefaultFiles {
 public:
  [[nodiscard]] static bool is_file_call(const Syntax& syntax);
  [[nodiscard]] Tensor read(const Declaration& declared, const Module& module);

 private:
  std::map<std::string, NamedTensors> files_;
};

}  // namespace hdfg::instantiation
