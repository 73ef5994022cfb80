// From any kind of design file to a program.
#pragma once

#include <string>
#include <vector>

#include "frontends/import/loaded.h"
#include "frontends/import/options.h"
#include "hdfg/bindings.h"
#include "hdfg/graph.h"

namespace hdfg {

struct Module;

/// Reads a design of the kind that its extension says, and instantiates it. Libraries are looked for in
/// `include_folders`, then among the built-in ones.
[[nodiscard]] Loaded load(const std::string& path, const Bindings& bindings = {},
                          const std::vector<std::string>& include_folders = {});

/// The same, with what only an ONNX model or a GraphDef takes.
[[nodiscard]] Loaded load(const std::string& path, const Bindings& bindings,
                          const std::vector<std::string>& include_folders, const ImportOptions& options);

/// The same for the text of a YAML design; `path` is what diagnostics and relative imports go by.
[[nodiscard]] Loaded load_yaml(std::string text, const Bindings& bindings = {},
                               const std::string& path = "design.yaml");

/// Reads a design and all that it imports, and instantiates nothing.
[[nodiscard]] std::shared_ptr<const Module> load_templates(
    const std::string& path, const std::vector<std::string>& include_folders = {});

}  // namespace hdfg
