#include <nlohmann/json.hpp>

#include "translator/cpp/interface.h"

namespace hdfg::cpp {
namespace {

using Json = nlohmann::ordered_json;

Json size_of(const Dim& size) {
  if (size.is_constant()) return size.offset();
  // A symbol alone is spelt as in "dims", with no quotes.
  const Atom* atom = size.as_atom();
  return atom != nullptr && atom->is_name() ? atom->name : to_string(size);
}

Json tensors_in(const loops::Module& module, loops::Storage storage) {
  Json tensors = Json::array();
  for (const loops::BufferId id : module.buffers_in(storage)) {
    const loops::Buffer& buffer = module.buffer(id);
    Json shape = Json::array();
    for (const Dim& size : buffer.shape) shape.push_back(size_of(size));
    tensors.push_back({{"name", buffer.name}, {"type", std::string(name_of(buffer.type))}, {"shape", shape}});
  }
  return tensors;
}

}  // namespace

std::string write_manifest(const loops::Module& module, const std::string& name, bool has_weights) {
  const Json manifest = {{"name", name},
                         {"target", "cpp"},
                         {"dims", module.symbols},
                         {"inputs", tensors_in(module, loops::Storage::Input)},
                         {"outputs", tensors_in(module, loops::Storage::Output)},
                         {"state", tensors_in(module, loops::Storage::State)},
                         {"weights", has_weights ? Json(name + ".weights") : Json()},
                         {"statuses", status_messages(module)}};
  // A file's name, which messages quote, need not be UTF-8.
  return manifest.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace hdfg::cpp
