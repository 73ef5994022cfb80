// From a model to a design, and on to a program.
#pragma once

#include <string>
#include <vector>

#include "frontends/import/loaded.h"
#include "frontends/import/options.h"
#include "frontends/model/model.h"
#include "hdfg/bindings.h"
#include "hdfg/print/design.h"

namespace hdfg {
struct Module;
}

namespace hdfg::importing {

/// The model could be read, but has no design. Any other Error is about its file, or an option.
class NotImportable : public Error {
 public:
  using Error::Error;
};

/// Whether the extension is that of an ONNX model or a GraphDef.
[[nodiscard]] bool is_model_file(const std::string& path);
[[nodiscard]] Model read_model(const std::string& path, const ImportOptions& options);

/// Where a design is written, and how many levels of the model's scopes are opened in it.
struct DesignFile {
  std::string path;
  std::string tensor_file;  ///< Relative to `path`.
  int depth = 0;
};

struct Imported {
  Loaded loaded;
  std::shared_ptr<const Module> templates;
  WrittenDesign written;
};

/// Writes the model as a design, and instantiates that. Errors name the model's nodes.
[[nodiscard]] Imported import_model(const std::string& path, const Bindings& bindings,
                                    const std::vector<std::string>& include_folders,
                                    const ImportOptions& options, const DesignFile& file = {});

}  // namespace hdfg::importing
