// The small forms that every section of a config is made of. Each throws a located Error for any other form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hdfg/dtype.h"
#include "hdfg/io/yaml_tree.h"

namespace hdfg {

inline constexpr std::string_view kCommaAdvice =
    "inside brackets YAML splits at every comma, so quote an expression that has one";

/// The text of a scalar. `what` names it in the error.
[[nodiscard]] const LocatedText& config_text(const YamlNode& node, std::string_view what);
/// The entries of a mapping, less those whose keys start with `x-`.
[[nodiscard]] std::vector<YamlEntry> config_entries(const YamlNode& node, std::string_view what);
/// The items of a list; anything else stands for a list of one.
[[nodiscard]] std::vector<YamlPtr> config_items(const YamlPtr& node);
[[nodiscard]] DType config_type(const LocatedText& name);
/// Types by name or by family.
[[nodiscard]] std::vector<DType> config_types(const YamlPtr& node);
/// `bool`, `integer`, `float` or `complex`.
[[nodiscard]] std::string_view family_name(Family family);

/// An ASCII identifier.
[[nodiscard]] bool is_plain_word(std::string_view text);
/// Whether it stands there whole, and not as a part of a longer identifier.
[[nodiscard]] bool holds_word(std::string_view text, std::string_view word);

/// `unsupported` are keys that mean something elsewhere.
[[noreturn]] void refuse_config_key(const LocatedText& key, std::string_view where,
                                    const std::vector<std::string>& known,
                                    const std::vector<std::string>& unsupported = {});

}  // namespace hdfg
