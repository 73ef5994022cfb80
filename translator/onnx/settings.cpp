#include "translator/onnx/settings.h"

#include <charconv>
#include <sstream>

#include "hdfg/io/yaml_fields.h"

namespace hdfg::onnx {
namespace {

/// The writer's own operators, such as Shape with `start`, need it.
constexpr int64_t kOldestOpset = 15;
/// Before it, every initializer had to be an input.
constexpr int64_t kOldestIrVersion = 4;
constexpr int64_t kHighestVersion = 1'000'000;

int64_t whole_number(const YamlNode& node, std::string_view what, int64_t least, int64_t most) {
  const std::string& text = scalar_of(node, what).text;
  int64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size() || number < least || number > most) {
    throw Error(node.at, "{} must be a whole number from {} to {}, not '{}'", what, least, most, text);
  }
  return number;
}

/// TYPE* '->' TYPE+
OperatorTypes parse_operator_types(const YamlNode& node) {
  OperatorTypes types;
  auto* side = &types.inputs;
  std::istringstream words(scalar_of(node, "a signature").text);
  for (std::string word; words >> word;) {
    if (word == "->" && side == &types.inputs) {
      side = &types.outputs;
    } else if (const auto type = parse_type(word); type || word == "T") {
      side->push_back(type);
    } else {
      throw Error(node.at, "'{}' is neither a type nor T; a signature reads like 'T i64 -> T'", word);
    }
  }
  if (types.outputs.empty()) throw Error(node.at, "a signature needs its results, as in 'T i64 -> T'");
  return types;
}

void read_section(const YamlNode& section, Settings& settings) {
  const YamlFields fields(section, "the 'onnx' section",
                          {"ir_version", "opset", "domains", "external_data_above", "signatures", "newer"});
  if (const YamlNode* node = fields.find("ir_version")) {
    settings.ir_version = whole_number(*node, "'ir_version'", kOldestIrVersion, kHighestVersion);
  }
  if (const YamlNode* node = fields.find("opset")) {
    settings.versions[""] = whole_number(*node, "'opset'", kOldestOpset, kHighestVersion);
  }
  for (const YamlEntry& entry : fields.entries("domains")) {
    settings.versions[entry.key.text] = whole_number(*entry.value, "a domain's version", 1, kHighestVersion);
  }
  if (const YamlNode* node = fields.find("external_data_above")) {
    settings.external_data_above = whole_number(*node, "'external_data_above'", 0, kMostInlineBytes);
  }
  for (const YamlEntry& entry : fields.entries("newer")) {
    settings.newer_operators[entry.key.text] =
        whole_number(*entry.value, "an operator's opset", 1, kHighestVersion);
  }
  for (const YamlEntry& entry : fields.entries("signatures")) {
    settings.operator_types[entry.key.text] = parse_operator_types(*entry.value);
  }
}

}  // namespace

Settings read_settings(const TargetConfig& config) {
  Settings settings;
  for (const auto& section : config.writer_sections) read_section(*section, settings);
  if (settings.ir_version == 0 || !settings.versions.contains("")) {
    throw Error(config.at, "the 'onnx' section must give 'ir_version' and 'opset'; 'extends: onnx' has both");
  }
  return settings;
}

}  // namespace hdfg::onnx
