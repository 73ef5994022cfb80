#include <algorithm>
#include <filesystem>

#include "edit/steps.h"
#include "hdfg/io/yaml_fields.h"
#include "hdfg/names.h"

namespace hdfg::edit {
namespace {

/// One text, a list of them, or a mapping, whose entries become `KEY=VALUE`.
std::vector<std::string> texts_of(const YamlNode* node, std::string_view what) {
  if (node == nullptr) return {};
  std::vector<std::string> texts;
  for (const YamlEntry& entry : node->entries)
    texts.push_back(entry.key.text + "=" + scalar_of(*entry.value, what).text);
  for (const YamlPtr& item : node->items) {
    for (std::string& text : texts_of(item.get(), what)) texts.push_back(std::move(text));
  }
  if (texts.empty()) texts.push_back(scalar_of(*node, what).text);
  return texts;
}

bool is_set(const YamlNode* flag, std::string_view what) {
  const std::string text = flag == nullptr                       ? "false"
                           : flag->form == YamlNode::Form::Empty ? "true"
                                                                 : lower_case(scalar_of(*flag, what).text);
  if (text != "true" && text != "false") throw Error(flag->at, "{} must be true or false", what);
  return text == "true";
}

void add_steps(const YamlNode& item, const std::string& folder, std::vector<Step>& steps) {
  using enum Step::Kind;
  Step step{.kind = Fold, .folder = folder, .at = item.at};
  if (item.scalar.text == "fold") return steps.push_back(step);
  const YamlFields fields(item, "a step",
                          {"inputs", "outputs", "extract", "replace", "insert", "reroute", "fold",
                           "partition", "quantize", "calibrate", "exclude", "one-scale", "calibrate-on"});
  const auto texts = [&](std::string_view key) {
    return texts_of(fields.find(key), fmt::format("'{}'", key));
  };
  step.ends = {texts("inputs"), texts("outputs")};
  step.samples = texts("calibrate");
  step.excluded = texts("exclude");
  step.has_one_scale = is_set(fields.find("one-scale"), "'one-scale'");
  if (const YamlNode* target = fields.find("calibrate-on"))
    step.target = scalar_of(*target, "'calibrate-on'").text;

  std::vector<std::pair<Step::Kind, std::vector<std::string>>> actions;
  if (!step.ends.inputs.empty() || !step.ends.outputs.empty()) actions.push_back({Cut, {""}});
  if (fields.find("fold") != nullptr)
    actions.emplace_back(Fold, std::vector<std::string>(is_set(fields.find("fold"), "'fold'") ? 1 : 0));
  for (const auto& [key, kind] : {std::pair{"extract", Extract},
                                  {"replace", Replace},
                                  {"insert", Insert},
                                  {"reroute", Reroute},
                                  {"partition", Partition},
                                  {"quantize", Quantize}}) {
    if (fields.find(key) != nullptr) actions.emplace_back(kind, texts(key));
  }
  if (actions.size() != 1)
    throw Error(item.at, "a step does one thing, such as 'replace'; start each with a dash");
  step.kind = actions[0].first;
  if (step.kind != Quantize &&
      (!step.samples.empty() || !step.excluded.empty() || step.has_one_scale || !step.target.empty()))
    throw Error(item.at, "'calibrate', 'calibrate-on', 'exclude' and 'one-scale' go with 'quantize'");
  for (const std::string& text : actions[0].second) steps.emplace_back(step).text = text;
}

}  // namespace

std::vector<Step> read_recipe(const std::string& path) {
  const YamlPtr root = parse_yaml(read_source(path));
  const std::span<const YamlPtr> items = root->form == YamlNode::Form::List
                                             ? root->items
                                             : YamlFields(*root, "a recipe", {"doc", "steps"}).items("steps");
  if (items.empty()) throw Error(root->at, "a recipe needs a list of 'steps'");
  std::vector<Step> steps;
  for (const YamlPtr& item : items) add_steps(*item, std::filesystem::path(path).parent_path(), steps);
  return steps;
}

}  // namespace hdfg::edit
