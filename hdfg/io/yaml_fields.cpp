#include "hdfg/io/yaml_fields.h"

#include <algorithm>

namespace hdfg {

using Form = YamlNode::Form;

YamlFields::YamlFields(const YamlNode& node, std::string what, std::initializer_list<std::string_view> keys)
    : node_(node), what_(std::move(what)) {
  const auto listed = [&] {
    std::string text;
    for (const std::string_view key : keys) text += fmt::format("{}'{}'", text.empty() ? "" : ", ", key);
    return text;
  };
  if (node.form != Form::Mapping && node.form != Form::Empty) {
    throw Error(node.at, "{} is a mapping with the keys {}", what_, listed());
  }
  for (const YamlEntry& entry : node.entries) {
    const std::string& key = entry.key.text;
    if (is_ignored_key(key) || std::ranges::find(keys, key) != keys.end()) continue;
    const std::string guess = did_you_mean(key, std::vector<std::string>(keys.begin(), keys.end()));
    throw Error(entry.key.at, "unknown key '{}' in {}{}", key, what_,
                guess.empty() ? "; its keys are " + listed() : guess);
  }
}

const YamlNode* YamlFields::find(std::string_view key) const {
  const auto entry =
      std::ranges::find_if(node_.entries, [&](const YamlEntry& e) { return e.key.text == key; });
  return entry == node_.entries.end() ? nullptr : entry->value.get();
}

const YamlNode& YamlFields::get(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr) throw Error(node_.at, "{} needs the key '{}'", what_, key);
  return *value;
}

std::span<const YamlPtr> YamlFields::items(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr || value->form == Form::Empty) return {};
  if (value->form != Form::List)
    throw Error(value->at, "'{}' is a list: start each item on its own line with '- '", key);
  return value->items;
}

std::span<const YamlEntry> YamlFields::entries(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr || value->form == Form::Empty) return {};
  if (value->form != Form::Mapping)
    throw Error(value->at, "'{}' is a mapping: write 'NAME: VALUE', with no dash", key);
  return value->entries;
}

std::string YamlFields::prose(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr || value->form == Form::Empty) return {};
  const std::string& text = scalar_of(*value, fmt::format("'{}'", key)).text;
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

const LocatedText& scalar_of(const YamlNode& node, std::string_view what) {
  if (node.form == Form::Empty) throw Error(node.at, "{} is empty", what);
  if (node.form != Form::Scalar) {
    throw Error(node.at, "{} is text, but YAML reads this as a {}; quote it", what,
                node.form == Form::List ? "list" : "mapping");
  }
  return node.scalar;
}

}  // namespace hdfg
