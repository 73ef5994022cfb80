#include "translator/config/sections.h"

#include <algorithm>
#include <sstream>

#include "translator/config/fields.h"
#include "translator/config/primitive.h"
#include "translator/config/rule_names.h"
#include "translator/config/rules.h"

namespace hdfg {
namespace {

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

std::string read_writer(const YamlNode& node) {
  const LocatedText& name = config_text(node, "'writer'");
  const std::vector<std::string> known = {"cpp", "cuda", "mpi", "onnx", "python", "tabla", "verilog"};
  if (std::ranges::find(known, name.text) == known.end()) {
    throw Error(name.at, "unknown writer '{}': give cpp, cuda, mpi, onnx, python, tabla or verilog{}",
                name.text, did_you_mean(name.text, known));
  }
  return name.text;
}

/// What the meaning of rules depends on, so that it is read from all files first.
void read_preamble(const YamlNode& root, TargetConfig& config) {
  for (const auto& [key, value] : config_entries(root, "an op config")) {
    if (key.text == "writer") {
      config.writer = read_writer(*value);
    } else if (key.text == "imports") {
      for (const YamlPtr& item : config_items(value))
        config.imports.push_back(config_text(*item, "an import").text);
    } else if (key.text == "definitions") {
      for (const auto& [name, text] : config_entries(*value, "'definitions'"))
        config.definitions[name.text] = config_text(*text, "a definition").text;
    }
  }
}

class SectionReader {
 public:
  SectionReader(const ConfigFile& file, TargetConfig& config)
      : file_(file), config_(config), is_cpp_(config.writes_loops()) {}

  void read() {
    std::vector<std::string> known = {"doc", "extends", "writer", "imports", "definitions", "types", "ops"};
    known.emplace_back(is_cpp_ ? "reductions" : "variables");
    if (config_.writes_hardware()) known = {"doc", "extends", "writer"};
    if (!is_cpp_) known.push_back(config_.writer);
    for (const auto& [key, value] : config_entries(*file_.root, "an op config")) {
      if (std::ranges::find(known, key.text) == known.end()) {
        refuse_config_key(key, fmt::format("an op config for the {} writer", config_.writer), known,
                          {"reductions", "variables", "python", "onnx", "ops", "types", "tabla", "verilog"});
      }
      if (key.text == "types") read_type_rules(*value);
      if (key.text == "ops") read_ops(*value);
      if (key.text == "reductions") read_reductions(*value);
      if (key.text == "variables") read_variables(*value);
      if (key.text == config_.writer) config_.writer_sections.push_back(value);
    }
  }

 private:
  /// `arguments` is null for a component, whose names are known only where it is called.
  void add_rules(const std::string& name, const YamlEntry& entry, const std::vector<std::string>* arguments) {
    const Rule blank{entry.key, entry.key.at, file_.is_built_in};
    std::vector<RulePtr> own;
    for (const YamlPtr& item : config_items(entry.value)) {
      own.push_back(std::make_shared<const Rule>(read_rule(*item, blank, config_, arguments == nullptr)));
      if (arguments != nullptr) check_rule_names(*own.back(), *arguments, config_);
    }
    std::vector<RulePtr>& all = config_.rules[name];
    all.insert(all.begin(), own.begin(), own.end());
  }

  void add_operation(const OpInfo& op, const YamlEntry& entry) {
    if (!is_cpp_) {
      const std::vector<std::string> arguments = words_of(op.arity == 2 ? "x y result" : "x result");
      return add_rules(entry.key.text, entry, &arguments);
    }
    std::vector<OpRule> own;
    for (const YamlPtr& item : config_items(entry.value)) own.push_back(read_scalar_rule(*item, op));
    config_.ops[op.op].insert(config_.ops[op.op].begin(), own.begin(), own.end());
  }

  void read_ops(const YamlNode& node) {
    for (const YamlEntry& entry : config_entries(node, "'ops'")) {
      const std::string& name = entry.key.text;
      if (const std::optional<Op> op = parse_op(name); op && info(*op).arity > 0) {
        add_operation(info(*op), entry);
      } else if (name.starts_with(kPrimitivePrefix)) {
        if (is_cpp_) throw Error(entry.key.at, "the cpp writer makes loops, and has no array primitives");
        const std::vector<std::string> arguments = primitive_arguments(entry.key);
        add_rules(name, entry, &arguments);
      } else {
        add_rules(name.starts_with(kComponentPrefix) ? name : std::string(kComponentPrefix) + name, entry,
                  nullptr);
      }
    }
  }

  void read_variables(const YamlNode& node) {
    const std::vector<std::string> kinds = words_of("input state param const");
    const std::vector<std::string> arguments = words_of("x scope relative_scope graph");
    for (const YamlEntry& entry : config_entries(node, "'variables'")) {
      if (std::ranges::find(kinds, entry.key.text) == kinds.end())
        refuse_config_key(entry.key, "'variables'", kinds);
      add_rules(std::string(kVariablePrefix) + entry.key.text, entry, &arguments);
    }
  }

  void read_type_rules(const YamlNode& node) {
    for (const auto& [type_name, value] : config_entries(node, "'types'")) {
      TypeRule& rule = config_.types[config_type(type_name)];
      if (value->form != YamlNode::Form::Mapping) rule.name = config_text(*value, "a type's spelling").text;
      for (const auto& [key, part] : value->entries) {
        if (key.text != "name" && key.text != "interface")
          refuse_config_key(key, "a type", {"name", "interface"});
        (key.text == "name" ? rule.name : rule.interface) = config_text(*part, "a type's spelling").text;
      }
      if (rule.name.empty()) throw Error(value->at, "a type needs a 'name'");
      if (rule.interface.empty()) rule.interface = rule.name;
    }
  }

  void read_reductions(const YamlNode& node) {
    const std::vector<std::string> known = {"sum", "prod", "max", "min"};
    for (const auto& [name, value] : config_entries(node, "'reductions'")) {
      if (std::ranges::find(known, name.text) == known.end())
        refuse_config_key(name, "'reductions'", known, {"mean", "any", "all", "argmax", "argmin"});
      const std::vector<YamlEntry> entries = config_entries(*value, "a reduction's rule");
      if (entries.empty()) throw Error(value->at, "a reduction's rule needs 'call'");
      for (const auto& [key, call] : entries) {
        if (key.text != "call") refuse_config_key(key, "a reduction's rule", {"call"});
        config_.reductions[*parse_reduction(name.text)] = config_text(*call, "'call'").text;
      }
    }
  }

  const ConfigFile& file_;
  TargetConfig& config_;
  bool is_cpp_;
};

}  // namespace

std::vector<std::string> primitive_arguments(const LocatedText& key) {
  const std::string name = key.text.substr(kPrimitivePrefix.size());
  if (const auto primitive = arrays::parse_primitive(name)) return words_of(info(*primitive).arguments);
  std::vector<std::string> known;
  for (const arrays::PrimitiveInfo& row : arrays::all_primitives().subspan(1)) known.emplace_back(row.name);
  const std::string hint = parse_op(name) ? fmt::format("; a scalar operation goes by its name, '{}'", name)
                                          : did_you_mean(name, known);
  throw Error(key.at, "unknown primitive '{}'{}", name, hint);
}

void read_sections(const std::vector<ConfigFile>& files, TargetConfig& config) {
  for (const ConfigFile& file : files) read_preamble(*file.root, config);
  if (config.writer.empty()) {
    for (const YamlEntry& entry : files.back().root->entries) {
      const std::string guess = did_you_mean(entry.key.text, words_of("extends writer"));
      if (!guess.empty())
        throw Error(entry.key.at, "unknown key '{}' in an op config{}", entry.key.text, guess);
    }
    throw Error(config.at, "an op config must say which target it builds on, as in 'extends: cpp'");
  }
  for (const ConfigFile& file : files) SectionReader(file, config).read();
}

}  // namespace hdfg
