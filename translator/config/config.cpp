#include "translator/config/config.h"

#include <algorithm>
#include <filesystem>

#include "hdfg/names.h"
#include "hdfg/resources.h"
#include "translator/config/rules.h"

namespace hdfg {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBuiltInFolder = "configs/";

class ConfigLoader {
 public:
  explicit ConfigLoader(const std::vector<std::string>& include_folders)
      : include_folders_(include_folders) {}

  /// A relative path starts from `folder`.
  void load(const LocatedText& target, const fs::path& folder) {
    const std::shared_ptr<const Source> source = find(target, folder);
    const YamlPtr root = parse_yaml(source);
    for (const YamlEntry& entry : root->entries) {
      if (entry.key.text == "extends")
        load(config_text(*entry.value, "'extends'"), fs::path(source->path).parent_path());
    }
    read_sections(*root, config);
    config.at = {source};
  }

  TargetConfig config;

 private:
  std::shared_ptr<const Source> find(const LocatedText& target, const fs::path& folder) {
    const fs::path path(target.text);
    const std::string extension = lower_case(path.extension().string());
    if (path.has_parent_path() || extension == ".yaml" || extension == ".yml") {
      if (is_open(folder / path)) throw Error(target.at, "the config '{}' extends itself", target.text);
      return open(folder / path, target.at);
    }
    for (const std::string& include_folder : include_folders_) {
      // A user's own cpp.yaml may extend the built-in one.
      const fs::path candidate = fs::path(include_folder) / (target.text + ".yaml");
      std::error_code ignored;
      if (fs::is_regular_file(candidate, ignored) && !is_open(candidate)) return open(candidate, target.at);
    }
    const std::string resource = fmt::format("{}{}.yaml", kBuiltInFolder, target.text);
    if (const std::optional<std::string_view> text = find_resource(resource)) {
      return std::make_shared<const Source>(Source{resource, std::string(*text)});
    }
    std::string known;
    for (const std::string& name : built_in_configs()) known += name + ", ";
    throw Error(target.at, "unknown target '{}': give {}or the path of an op config{}", target.text, known,
                did_you_mean(target.text, built_in_configs()));
  }

  [[nodiscard]] bool is_open(const fs::path& path) const {
    std::error_code ignored;
    return std::ranges::any_of(opened_,
                               [&](const fs::path& other) { return fs::equivalent(path, other, ignored); });
  }

  std::shared_ptr<const Source> open(const fs::path& path, const Location& from) {
    opened_.push_back(path);
    config.folders.push_back(fs::absolute(path).parent_path().string());
    try {
      return read_source(path.string());
    } catch (Error& error) {
      if (from.source) error.note(from, "extended here");
      throw;
    }
  }

  const std::vector<std::string>& include_folders_;
  std::vector<fs::path> opened_;
};

}  // namespace

const OpRule* TargetConfig::rule_for(Op op, DType type) const {
  const auto rules = ops.find(op);
  if (rules == ops.end()) return nullptr;
  const auto rule = std::ranges::find_if(rules->second, [&](const OpRule& each) {
    return each.types.empty() || std::ranges::find(each.types, type) != each.types.end();
  });
  return rule == rules->second.end() ? nullptr : &*rule;
}

TargetConfig load_config(const std::string& target, const std::vector<std::string>& include_folders) {
  ConfigLoader loader(include_folders);
  loader.load({target}, {});
  if (loader.config.writer.empty())
    throw Error(loader.config.at, "an op config must say which target it builds on: add 'extends: cpp'");
  return std::move(loader.config);
}

std::vector<std::string> built_in_configs() {
  std::vector<std::string> names;
  for (const Resource& resource : all_resources()) {
    if (resource.path.starts_with(kBuiltInFolder)) names.push_back(fs::path(resource.path).stem().string());
  }
  return names;
}

}  // namespace hdfg
