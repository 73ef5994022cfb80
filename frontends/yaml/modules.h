// Reads a YAML design with all that it imports.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hdfg/io/yaml_tree.h"
#include "hdfg/names.h"
#include "hdfg/syntax/template.h"

namespace hdfg {

/// Whether an import names a file, and not a library.
[[nodiscard]] bool is_import_path(const std::string& wanted);
/// An item of `import`: the name that calls use, and the library or file.
[[nodiscard]] std::pair<std::string, LocatedText> read_import(const YamlNode& item);

/// Reads each imported file once. A library is looked for in `include_folders`, then among the built-in ones.
class DesignReader {
 public:
  explicit DesignReader(std::vector<std::string> include_folders)
      : include_folders_(std::move(include_folders)) {}

  std::shared_ptr<const Module> read(const std::shared_ptr<const Source>& source);
  /// What the file at the path `importer` gets by importing `wanted`.
  std::shared_ptr<const Module> find_import(const LocatedText& wanted, const std::string& importer);

 private:
  std::shared_ptr<const Module> read(const std::shared_ptr<const Source>& source, const std::string& identity,
                                     const std::string& library);
  void add_import(Module& module, const YamlNode& item);
  std::shared_ptr<const Module> from_file(const std::string& path, const LocatedText& wanted);
  std::shared_ptr<const Module> once(const std::string& identity, const LocatedText& wanted,
                                     const std::function<std::shared_ptr<const Source>()>& load);

  std::vector<std::string> include_folders_;
  std::map<std::string, std::shared_ptr<const Module>> modules_;  ///< Null while a module is being read.
  NameSet libraries_;
};

[[nodiscard]] std::shared_ptr<const Module> read_design(const std::shared_ptr<const Source>& source,
                                                        const std::vector<std::string>& include_folders);

}  // namespace hdfg
