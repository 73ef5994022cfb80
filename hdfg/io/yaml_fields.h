// Reading a YAML tree whose form is prescribed, with errors that say what belongs there.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "hdfg/io/yaml_tree.h"

namespace hdfg {

/// A mapping whose keys are all known. Keys that start with `x-` are ignored.
class YamlFields {
 public:
  /// `what` names the mapping in errors: "a component". An empty value counts as an empty mapping.
  YamlFields(const YamlNode& node, std::string what, std::initializer_list<std::string_view> keys);

  /// The key's value, or null if the key is absent.
  [[nodiscard]] const YamlNode* find(std::string_view key) const;
  [[nodiscard]] const YamlNode& get(std::string_view key) const;
  /// The items of a list; none if the key is absent or empty.
  [[nodiscard]] std::span<const YamlPtr> items(std::string_view key) const;
  /// The entries of a mapping; none if the key is absent or empty.
  [[nodiscard]] std::span<const YamlEntry> entries(std::string_view key) const;
  /// Prose without trailing white space; empty if the key is absent or empty.
  [[nodiscard]] std::string prose(std::string_view key) const;

 private:
  const YamlNode& node_;
  std::string what_;
};

/// The text of a scalar. `what` names it in the error for any other form.
[[nodiscard]] const LocatedText& scalar_of(const YamlNode& node, std::string_view what);

[[nodiscard]] inline bool is_ignored_key(std::string_view key) { return key.starts_with("x-"); }

}  // namespace hdfg
