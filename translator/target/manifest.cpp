#include "translator/target/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace hdfg {
namespace {

using Json = nlohmann::ordered_json;

Json size_json(const Dim& size, const std::vector<std::string>& dims) {
  if (size.is_constant()) return size.offset();
  // A symbol alone is spelt as in "dims", with no quotes, so a formula must not read like one.
  if (const Atom* atom = size.as_atom(); atom != nullptr && atom->is_name()) return atom->name;
  std::string formula = to_string(size);
  while (std::ranges::count(dims, formula) > 0) formula = '(' + formula + ')';
  return formula;
}

Json entries_json(const std::vector<Manifest::Entry>& entries, const std::vector<std::string>& dims) {
  Json tensors = Json::array();
  for (const Manifest::Entry& entry : entries) {
    Json shape = Json::array();
    for (const Dim& size : entry.shape) shape.push_back(size_json(size, dims));
    tensors.push_back({{"name", entry.name}, {"type", std::string(name_of(entry.type))}, {"shape", shape}});
    if (entry.split) tensors.back()["split"] = *entry.split;
  }
  return tensors;
}

}  // namespace

std::string to_json(const Manifest& manifest) {
  Json json = {{"name", manifest.name}, {"target", manifest.target}};
  const auto add_arguments = [](Json& to, const auto& from) {
    to["dims"] = from.dims;
    to["inputs"] = entries_json(from.inputs, from.dims);
    to["outputs"] = entries_json(from.outputs, from.dims);
  };
  if (manifest.entry_points.empty()) add_arguments(json, manifest);
  for (const Manifest::EntryPoint& point : manifest.entry_points)
    add_arguments(json["entries"].emplace_back(Json{{"name", point.name}, {"function", point.function}}),
                  point);
  json["state"] = entries_json(manifest.state, manifest.dims);
  json["weights"] = manifest.weights.empty() ? Json() : Json(manifest.weights);
  if (manifest.statuses) json["statuses"] = *manifest.statuses;
  if (!manifest.grid.empty()) json["grid"] = manifest.grid;
  if (!manifest.libraries.empty()) json["libraries"] = manifest.libraries;
  // A file's name, which messages quote, need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace hdfg
