// The user's names: what counts as an identifier, how other names are quoted, and flat names.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace hdfg {

/// Decodes the character at `offset` of valid UTF-8, and steps over it.
char32_t next_character(std::string_view text, size_t& offset);
/// Columns that a terminal gives the character.
[[nodiscard]] size_t display_width(char32_t character);
/// ASCII letters in lower case.
[[nodiscard]] std::string lower_case(std::string_view text);

[[nodiscard]] bool starts_identifier(char32_t character);
[[nodiscard]] bool continues_identifier(char32_t character);
[[nodiscard]] bool is_reserved_word(std::string_view name);

/// The name as the design language writes it: bare, or in backquotes, where a backquote is doubled.
[[nodiscard]] std::string quote_name(std::string_view name);

/// `scope/name`, or `name` at the top, whose scope is empty.
[[nodiscard]] std::string join_scope(std::string_view scope, std::string_view name);

/// The flat name that a PyTorch-style name means: `layers.0.weight` is `layers0/weight`.
[[nodiscard]] std::string slashed_name(std::string_view name);

/// Hands out names that differ from all that it has seen.
class NameSet {
 public:
  /// Says whether the name was free.
  bool reserve(const std::string& name) { return taken_.insert(name).second; }
  [[nodiscard]] bool contains(const std::string& name) const { return taken_.contains(name); }
  /// `wanted` if it is free, else `wanted`, the separator and the first free count from 2.
  std::string unique(const std::string& wanted, std::string_view separator = "_");
  /// `stem` and the next free count from 0, as instances are named.
  std::string counted(const std::string& stem);

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, size_t> counts_;
};

}  // namespace hdfg
