#include "frontends/load.h"

#include "frontends/yaml/modules.h"
#include "hdfg/bind.h"
#include "hdfg/instantiate/instantiate.h"
#include "hdfg/io/files.h"
#include "hdfg/io/yaml_tree.h"
#include "hdfg/store/store.h"

namespace hdfg {

Loaded load(const std::string& path, const Bindings& bindings,
            const std::vector<std::string>& include_folders) {
  Loaded loaded;
  const std::string extension = extension_of(path);
  if (stored_format_of(path)) {
    loaded.program = hdfg::bind(read_program(path), bindings, loaded.warnings);
  } else if (extension == ".yaml" || extension == ".yml") {
    loaded.program = instantiate(*read_design(read_source(path), include_folders), bindings, loaded.warnings);
  } else {
    throw Error(whole_file(path),
                "this release reads YAML designs (.yaml, .yml) and stored graphs (.hdfg, .txtpb, .json)");
  }
  return loaded;
}

Loaded load_yaml(std::string text, const Bindings& bindings, const std::string& path) {
  Loaded loaded;
  const auto source = std::make_shared<const Source>(Source{path, std::move(text)});
  loaded.program = instantiate(*read_design(source, {}), bindings, loaded.warnings);
  return loaded;
}

}  // namespace hdfg
