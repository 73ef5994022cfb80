#include "frontends/load.h"

#include "frontends/import/import_model.h"
#include "frontends/yaml/modules.h"
#include "hdfg/activity.h"
#include "hdfg/instantiate/bind.h"
#include "hdfg/instantiate/instantiate.h"
#include "hdfg/io/files.h"
#include "hdfg/io/yaml_tree.h"
#include "hdfg/store/store.h"

namespace hdfg {

namespace {

Stored read_any(const std::string& path, const std::vector<std::string>& include_folders) {
  const Activity activity("reading");
  if (stored_format_of(path)) return read_stored(path);
  if (importing::is_model_file(path)) return importing::import_model(path, {}, include_folders, {}).templates;
  const std::string extension = extension_of(path);
  if (extension == ".yaml" || extension == ".yml") return read_design(read_source(path), include_folders);
  throw Error(whole_file(path),
              "this release reads YAML designs (.yaml, .yml), stored graphs (.hdfg, .txtpb, .json), ONNX "
              "models (.onnx) and TensorFlow GraphDefs (.pb, .pbtxt)");
}

}  // namespace

Loaded load(const std::string& path, const Bindings& bindings,
            const std::vector<std::string>& include_folders) {
  return load(path, bindings, include_folders, {});
}

Loaded load(const std::string& path, const Bindings& bindings,
            const std::vector<std::string>& include_folders, const ImportOptions& options) {
  if (importing::is_model_file(path))
    return importing::import_model(path, bindings, include_folders, options).loaded;
  Loaded loaded;
  const Stored design = read_any(path, include_folders);
  if (const auto* program = std::get_if<Program>(&design)) {
    loaded.program = hdfg::bind(*program, bindings, loaded.warnings);
  } else {
    loaded.program = instantiate(*std::get<std::shared_ptr<const Module>>(design), bindings, loaded.warnings);
  }
  return loaded;
}

std::shared_ptr<const Module> load_templates(const std::string& path,
                                             const std::vector<std::string>& include_folders) {
  const Stored design = read_any(path, include_folders);
  if (const auto* templates = std::get_if<std::shared_ptr<const Module>>(&design)) return *templates;
  throw Error(whole_file(path), "this graph is already instantiated, so it has no templates");
}

Loaded load_yaml(std::string text, const Bindings& bindings, const std::string& path) {
  Loaded loaded;
  const auto source = std::make_shared<const Source>(Source{path, std::move(text)});
  loaded.program = instantiate(*read_design(source, {}), bindings, loaded.warnings);
  return loaded;
}

}  // namespace hdfg
