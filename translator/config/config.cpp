#include "translator/config/config.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "hdfg/io/files.h"
#include "hdfg/names.h"
#include "hdfg/resources.h"
#include "translator/config/fields.h"
#include "translator/config/rule.h"
#include "translator/config/sections.h"

namespace hdfg {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBuiltInFolder = "configs";
constexpr size_t kMostOpenConfigs = 1000;

/// A config's file, on disk or among the resources.
struct ConfigPath {
  fs::path path;
  bool is_built_in = false;

  /// What tells files apart, however they are reached.
  [[nodiscard]] std::string identity() const {
    std::error_code ignored;
    return is_built_in ? "built-in " + path.string() : fs::weakly_canonical(path, ignored).string();
  }
};

/// Gathers a config's files, each once, and after those that it extends.
class ConfigLoader {
 public:
  explicit ConfigLoader(const std::vector<std::string>& include_folders)
      : include_folders_(include_folders) {}

  void load(const LocatedText& target, const ConfigPath& from) {
    const ConfigPath file = find(target, from);
    const std::string identity = file.identity();
    if (loaded_.contains(identity)) return;
    if (!open_.insert(identity).second) throw Error(target.at, "the config '{}' extends itself", target.text);
    if (open_.size() > kMostOpenConfigs)
      throw Error(target.at, "configs extend each other past the limit of {} files", kMostOpenConfigs);
    const std::shared_ptr<const Source> source = read(file, target);
    const YamlPtr root = parse_yaml(source);
    for (const YamlEntry& entry : root->entries) {
      if (entry.key.text != "extends") continue;
      for (const YamlPtr& base : config_items(entry.value)) load(config_text(*base, "'extends'"), file);
    }
    open_.erase(identity);
    loaded_.insert(identity);
    files.push_back({root, file.is_built_in});
    config.at = {source};
  }

  std::vector<ConfigFile> files;
  TargetConfig config;

 private:
  [[nodiscard]] ConfigPath find(const LocatedText& target, const ConfigPath& from) const {
    const std::string extension = extension_of(target.text);
    if (fs::path(target.text).has_parent_path() || extension == ".yaml" || extension == ".yml") {
      const fs::path path = from.path.parent_path() / target.text;
      return {from.is_built_in ? path.lexically_normal() : path, from.is_built_in};
    }
    for (const std::string& include_folder : include_folders_) {
      // A user's own cpp.yaml may extend the built-in one.
      ConfigPath candidate{fs::path(include_folder) / (target.text + ".yaml")};
      std::error_code ignored;
      if (fs::is_regular_file(candidate.path, ignored) && !open_.contains(candidate.identity()))
        return candidate;
    }
    const std::vector<std::string> names = built_in_configs();
    const std::string lowered = lower_case(target.text);
    if (std::ranges::find(names, lowered) != names.end())
      return {fs::path(kBuiltInFolder) / (lowered + ".yaml"), true};
    std::string known;
    for (const std::string& name : names) known += name + ", ";
    throw Error(target.at, "unknown target '{}': give {}or the path of an op config{}", target.text, known,
                did_you_mean(target.text, names));
  }

  std::shared_ptr<const Source> read(const ConfigPath& file, const LocatedText& target) {
    if (file.is_built_in) {
      const std::optional<std::string_view> text = find_resource(file.path.string());
      ensure(text.has_value(), "what a built-in config extends is a resource");
      return std::make_shared<const Source>(Source{file.path.string(), std::string(*text)});
    }
    config.folders.push_back(fs::absolute(file.path).parent_path().string());
    try {
      return read_source(file.path.string());
    } catch (Error& error) {
      if (target.at.source) error.note(target.at, "extended here");
      throw;
    }
  }

  const std::vector<std::string>& include_folders_;
  std::set<std::string> open_;
  std::set<std::string> loaded_;
};

}  // namespace

const OpRule* TargetConfig::rule_for(Op op, DType type) const {
  const auto found = ops.find(op);
  if (found == ops.end()) return nullptr;
  const auto rule = std::ranges::find_if(found->second, [&](const OpRule& each) {
    return each.types.empty() || std::ranges::find(each.types, type) != each.types.end();
  });
  return rule == found->second.end() ? nullptr : &*rule;
}

std::vector<ConfigFile> config_files(const std::string& target,
                                     const std::vector<std::string>& include_folders) {
  ConfigLoader loader(include_folders);
  loader.load({target}, {});
  return std::move(loader.files);
}

TargetConfig load_config(const std::string& target, const std::vector<std::string>& include_folders,
                         std::string_view origin) {
  ConfigLoader loader(include_folders);
  loader.load({target}, {});
  read_sections(loader.files, loader.config);
  for (auto& [name, rules] : loader.config.rules)
    std::erase_if(rules,
                  [&](const RulePtr& rule) { return !rule->origin.empty() && rule->origin != origin; });
  return std::move(loader.config);
}

std::vector<std::string> built_in_configs() {
  std::vector<std::string> names;
  for (const Resource& resource : all_resources()) {
    const fs::path path(resource.path);
    if (path.parent_path() == kBuiltInFolder) names.push_back(path.stem().string());
  }
  return names;
}

}  // namespace hdfg
