#include "translator/config/fields.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "hdfg/io/yaml_fields.h"

namespace hdfg {
namespace {

bool is_word_letter(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

}  // namespace

const LocatedText& config_text(const YamlNode& node, std::string_view what) {
  if (node.form != YamlNode::Form::Scalar || node.scalar.text.empty()) {
    throw Error(node.at, "{} must be text; quote it if it starts with '#' or holds punctuation", what);
  }
  return node.scalar;
}

std::vector<YamlEntry> config_entries(const YamlNode& node, std::string_view what) {
  if (node.form != YamlNode::Form::Mapping && node.form != YamlNode::Form::Empty)
    throw Error(node.at, "{} must be a mapping", what);
  std::vector<YamlEntry> entries = node.entries;
  std::erase_if(entries, [](const YamlEntry& entry) { return is_ignored_key(entry.key.text); });
  return entries;
}

std::vector<YamlPtr> config_items(const YamlPtr& node) {
  return node->form == YamlNode::Form::List ? node->items : std::vector{node};
}

DType config_type(const LocatedText& name) {
  if (const std::optional<DType> type = parse_type(name.text)) return *type;
  std::vector<std::string> known;
  for (const DTypeInfo& row : all_types()) known.emplace_back(row.name);
  throw Error(name.at, "unknown type '{}'{}", name.text, did_you_mean(name.text, known));
}

std::vector<DType> config_types(const YamlPtr& node) {
  std::vector<DType> types;
  for (const YamlPtr& item : config_items(node)) {
    const size_t before = types.size();
    if (item->form == YamlNode::Form::List) {  // An alias among other names.
      for (const DType type : config_types(item)) types.push_back(type);
      continue;
    }
    const LocatedText& name = config_text(*item, "a type");
    for (const DTypeInfo& row : all_types()) {
      if (family_name(row.family) == name.text) types.push_back(row.type);
    }
    if (types.size() == before) types.push_back(config_type(name));
  }
  if (types.empty()) throw Error(node->at, "'types' names no type; leave it out to mean all of them");
  return types;
}

std::string_view family_name(Family family) {
  constexpr std::array<std::string_view, 4> kNames = {"bool", "integer", "float", "complex"};
  return kNames[static_cast<size_t>(family)];
}

bool is_plain_word(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_word_letter);
}

bool holds_word(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_word_letter(text[at - 1])) && (end == text.size() || !is_word_letter(text[end])))
      return true;
  }
  return false;
}

void refuse_config_key(const LocatedText& key, std::string_view where, const std::vector<std::string>& known,
                       const std::vector<std::string>& unsupported) {
  if (std::ranges::find(unsupported, key.text) != unsupported.end()) {
    throw Error(key.at, "'{}' is not supported in {}", key.text, where);
  }
  const bool is_fragment = key.text.find_first_of(")]=") != std::string::npos;
  throw Error(key.at, "unknown key '{}' in {}{}", key.text, where,
              is_fragment ? fmt::format("; {}", kCommaAdvice) : did_you_mean(key.text, known));
}

}  // namespace hdfg
