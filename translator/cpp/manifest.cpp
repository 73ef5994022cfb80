#include "translator/target/manifest.h"

#include "translator/cpp/interface.h"

namespace hdfg::cpp {
namespace {

std::vector<Manifest::Entry> tensors_in(const loops::Module& module,
                                        const std::vector<loops::BufferId>& buffers, loops::Storage storage) {
  std::vector<Manifest::Entry> tensors;
  for (const loops::BufferId id : buffers) {
    const loops::Buffer& buffer = module.buffer(id);
    if (buffer.storage == storage) tensors.push_back({buffer.name, buffer.type, buffer.shape});
  }
  return tensors;
}

}  // namespace

Manifest manifest_of(const loops::Module& module, std::span<const loops::Entry> entries,
                     const std::string& name, bool has_weights) {
  using loops::Storage;
  Manifest manifest{.name = name,
                    .target = "cpp",
                    .dims = {},
                    .state = tensors_in(module, module.buffers_in(Storage::State), Storage::State),
                    .weights = has_weights ? name + ".weights" : "",
                    .statuses = status_messages(module)};
  for (const loops::Entry& entry : entries) {
    Manifest::EntryPoint point{entry.name, name + "_run" + suffix_of(entry), entry.symbols,
                               tensors_in(module, entry.ports, Storage::Input),
                               tensors_in(module, entry.ports, Storage::Output)};
    if (entries.size() > 1) {
      manifest.entry_points.push_back(std::move(point));
    } else {
      manifest.dims = std::move(point.dims);
      manifest.inputs = std::move(point.inputs);
      manifest.outputs = std::move(point.outputs);
    }
  }
  return manifest;
}

std::string write_manifest(const loops::Module& module, std::span<const loops::Entry> entries,
                           const std::string& name, bool has_weights) {
  return to_json(manifest_of(module, entries, name, has_weights));
}

}  // namespace hdfg::cpp
