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

/// Lays each file over those before it. `config` has its `folders` and its `at`.
void read_sections(const std::vector<ConfigFile>& files, TargetConfig& config);

}  // namespace hdfg
