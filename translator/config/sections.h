// Reads the sections of a config's files.
#pragma once

#include <vector>

#include "hdfg/io/yaml_tree.h"
#include "translator/config/config.h"

namespace hdfg {

struct ConfigFile {
  YamlPtr root;
  bool is_built_in;
};

/// Those of `target`, as `load_config` finds it, each after those that it extends.
[[nodiscard]] std::vector<ConfigFile> config_files(const std::string& target,
                                                   const std::vector<std::string>& include_folders);

/// The names that a rule for `primitive.NAME` may use. Throws a located Error if there is no such primitive.
[[nodiscard]] std::vector<std::string> primitive_arguments(const LocatedText& key);

/// Lays each file over those before it. `config` has its `folders` and its `at`.
void read_sections(const std::vector<ConfigFile>& files, TargetConfig& config);

}  // namespace hdfg
