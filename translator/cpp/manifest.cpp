#include "translator/manifest.h"

#include "translator/cpp/interface.h"

namespace hdfg::cpp {
namespace {

std::vector<Manifest::Entry> tensors_in(const loops::Module& module, loops::Storage storage) {
  std::vector<Manifest::Entry> tensors;
  for (const loops::BufferId id : module.buffers_in(storage)) {
    const loops::Buffer& buffer = module.buffer(id);
    tensors.push_back({buffer.name, buffer.type, buffer.shape});
  }
  return tensors;
}

}  // namespace

std::string write_manifest(const loops::Module& module, const std::string& name, bool has_weights) {
  return to_json({name, "cpp", module.symbols, tensors_in(module, loops::Storage::Input),
                  tensors_in(module, loops::Storage::Output), tensors_in(module, loops::Storage::State),
                  has_weights ? name + ".weights" : "", status_messages(module)});
}

}  // namespace hdfg::cpp
