#include "frontends/yaml/modules.h"

#include <algorithm>
#include <filesystem>

#include "frontends/yaml/components.h"
#include "hdfg/io/files.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/io/yaml_fields.h"
#include "hdfg/names.h"
#include "hdfg/resources.h"
#include "hdfg/syntax/parser.h"

namespace hdfg {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLibraryFolder = "templates/";
constexpr std::ptrdiff_t kMostOpenImports = 1000;

/// Comes before any other check, since a newer format may have keys that this one lacks.
void check_version(const YamlNode& root) {
  for (const YamlEntry& entry : root.entries) {
    if (entry.key.text != "hdfg") continue;
    const int64_t version = count_of(scalar_of(*entry.value, "the format version"), "the format version");
    if (version == 0) throw Error(entry.value->at, "there is no format 0; the first is 1");
    if (version > kLanguageVersion) {
      throw Error(entry.value->at,
                  "this design is in format {}, which is newer than this release reads ({}); upgrade hdfg",
                  version, kLanguageVersion);
    }
  }
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// What tells files apart, however they are reached.
std::string identity_of(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored).string();
}

NamedTensors values_in(const YamlNode& file, const std::string& design_path) {
  const std::string path = (fs::path(design_path).parent_path() / scalar_of(file, "'params'").text).string();
  try {
    return read_tensors(path);
  } catch (const Error& error) {
    throw Error(file.at, "cannot read {}: {}", path, error.diagnostic().main.message);
  }
}

std::string library_hint(const std::string& wanted) {
  std::vector<std::string> names;
  for (const Resource& resource : all_resources()) {
    if (resource.path.starts_with(kLibraryFolder)) names.push_back(fs::path(resource.path).stem().string());
  }
  const std::string guess = did_you_mean(wanted, names);
  return guess.empty() ? fmt::format("; name its folder with -I, or import a file as ./{}.yaml", wanted)
                       : guess;
}

}  // namespace

bool is_import_path(const std::string& wanted) {
  const std::string extension = extension_of(wanted);
  return extension == ".yaml" || extension == ".yml" || wanted.find('/') != std::string::npos;
}

std::pair<std::string, LocatedText> read_import(const YamlNode& item) {
  const bool has_alias = item.entries.size() == 1;
  const LocatedText& wanted = scalar_of(has_alias ? *item.entries[0].value : item, "an import");
  return {has_alias ? parse_name(item.entries[0].key, "an alias") : fs::path(wanted.text).stem().string(),
          wanted};
}

std::shared_ptr<const Module> DesignReader::read(const std::shared_ptr<const Source>& source) {
  return read(source, identity_of(source->path), "");
}

std::shared_ptr<const Module> DesignReader::read(const std::shared_ptr<const Source>& source,
                                                 const std::string& identity, const std::string& library) {
  modules_[identity] = nullptr;
  const YamlPtr root = parse_yaml(source);
  check_version(*root);
  const YamlFields fields(*root, "a design",
                          {"hdfg", "doc", "import", "top", "dims", "params", "match_symbols", "components"});
  auto module = std::make_shared<Module>(Module{source->path, library, fields.prose("doc")});
  if (const YamlNode* top = fields.find("top")) module->top = scalar_of(*top, "'top'");
  for (const YamlEntry& entry : fields.entries("dims")) {
    const std::string what = fmt::format("the size of '{}'", entry.key.text);
    const int64_t size = count_of(scalar_of(*entry.value, what), what);
    module->dims.emplace(parse_name(entry.key, "a dimension's name"), GivenSize{size, entry.key.at});
  }
  if (const YamlNode* file = fields.find("params")) module->values = values_in(*file, source->path);
  module->match_symbols = flag_of(fields.find("match_symbols"), "match_symbols");
  for (const YamlPtr& item : fields.items("import")) add_import(*module, *item);
  for (const YamlEntry& entry : fields.entries("components")) {
    if (is_ignored_key(entry.key.text)) continue;
    Template component = read_component(entry);
    const std::string name = component.name;
    if (!module->components.emplace(name, std::move(component)).second) {
      throw Error(entry.key.at, "the component '{}' is defined twice", name);
    }
  }
  return modules_[identity] = module;
}

void DesignReader::add_import(Module& module, const YamlNode& item) {
  const auto [name, wanted] = read_import(item);
  const std::shared_ptr<const Module> imported = find_import(wanted, module.path);
  if (module.imports.emplace(name, imported).first->second != imported) {
    throw Error(item.at, "two imports are named '{}'; give one an alias, as in 'other: {}'", name,
                wanted.text);
  }
}

std::shared_ptr<const Module> DesignReader::find_import(const LocatedText& wanted,
                                                        const std::string& importer) {
  if (is_import_path(wanted.text)) {
    const fs::path path = (fs::path(importer).parent_path() / wanted.text).lexically_normal();
    if (!is_file(path))
      throw Error(wanted.at, "cannot import '{}': there is no file {}", wanted.text, path.string());
    return from_file(path, wanted);
  }
  for (const std::string& folder : include_folders_) {
    const fs::path path = fs::path(folder) / (wanted.text + ".yaml");
    if (is_file(path)) return from_file(path, wanted);
  }
  const std::string path = fmt::format("{}{}.yaml", kLibraryFolder, wanted.text);
  const std::optional<std::string_view> text = find_resource(path);
  if (!text) throw Error(wanted.at, "there is no library '{}'{}", wanted.text, library_hint(wanted.text));
  return once("built-in " + path, wanted, [&] {
    return std::make_shared<const Source>(Source{path, std::string(*text)});
  });
}

std::shared_ptr<const Module> DesignReader::from_file(const std::string& path, const LocatedText& wanted) {
  return once(identity_of(path), wanted, [&] { return read_source(path); });
}

std::shared_ptr<const Module> DesignReader::once(const std::string& identity, const LocatedText& wanted,
                                                 const std::function<std::shared_ptr<const Source>()>& load) {
  if (const auto found = modules_.find(identity); found != modules_.end()) {
    if (!found->second)
      throw Error(wanted.at, "'{}' imports this file in turn; imports cannot form a cycle", wanted.text);
    return found->second;
  }
  if (std::ranges::count_if(modules_, [](const auto& entry) { return !entry.second; }) > kMostOpenImports)
    throw Error(wanted.at, "imports are nested past the limit of {} files", kMostOpenImports);
  try {
    return read(load(), identity, libraries_.unique(fs::path(wanted.text).stem().string()));
  } catch (Error& error) {
    error.note(wanted.at, "imported here");
    throw;
  }
}

std::shared_ptr<const Module> read_design(const std::shared_ptr<const Source>& source,
                                          const std::vector<std::string>& include_folders) {
  return DesignReader(include_folders).read(source);
}

}  // namespace hdfg
