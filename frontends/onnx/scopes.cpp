#include "frontends/onnx/scopes.h"

#include <algorithm>
#include <optional>
#include <span>

#include "hdfg/io/utf8.h"

namespace hdfg::importing {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
/// Deeper levels of a name are dropped: no module tree has them, and each level costs a component.
constexpr size_t kMaxScopeLevels = 32;

/// The parts that a slash follows, less the empty ones.
std::vector<std::string_view> folders_of(std::string_view path) {
  std::vector<std::string_view> folders;
  for (size_t slash = 0; (slash = path.find('/')) != kNowhere; path.remove_prefix(slash + 1)) {
    if (slash > 0 && folders.size() < kMaxScopeLevels) folders.push_back(path.substr(0, slash));
  }
  return folders;
}

/// PyTorch names a module from one further out: `layer1.0` within `layer1` is `0`.
std::string name_within(std::string_view name, std::string_view parent) {
  const bool repeats =
      name.size() > parent.size() + 1 && name.starts_with(parent) && name[parent.size()] == '.';
  return escape_invalid_utf8(repeats && !parent.empty() ? name.substr(parent.size() + 1) : name);
}

/// `Reshape__47` is `Reshape`.
std::string_view without_count(std::string_view name) {
  const size_t stem = name.find_last_not_of("0123456789") + 1;
  return stem < name.size() && name.substr(0, stem).ends_with("__") ? name.substr(0, stem - 2) : name;
}

struct ModuleLevel {
  std::string_view path;  ///< From the root: `layer1.0.conv1`.
  std::string_view type;
};

/// The levels of the node's namespace, each `PATH: CLASS`, less the root module and the aten operator.
std::optional<std::vector<ModuleLevel>> module_levels(const onnx::NodeProto& node) {
  for (const auto& entry : node.metadata_props()) {
    if (entry.key() != "namespace") continue;
    std::vector<ModuleLevel> levels;
    for (const std::string_view level : folders_of(entry.value())) {
      const std::string_view path = level.substr(0, level.find(": "));
      // The second stands for the modules of a node that one of the exporter's passes made.
      if (path.empty() || path.starts_with("_empty_nn_module_stack")) continue;
      const std::string_view type = level.substr(std::min(path.size() + 2, level.size()));
      levels.push_back({path, type.substr(type.rfind('.') + 1)});
    }
    return levels;
  }
  return std::nullopt;
}

std::vector<ScopePart> from_levels(std::span<const ModuleLevel> levels) {
  std::vector<ScopePart> scope;
  std::string_view parent;
  for (const ModuleLevel& level : levels) {
    scope.push_back({name_within(level.path, parent), escape_invalid_utf8(level.type)});
    parent = level.path;
  }
  return scope;
}

}  // namespace

OnnxScopes::OnnxScopes(const OnnxNodes& nodes) {
  for (const onnx::NodeProto& node : nodes) {
    node_names_.insert(without_count(node.name()));
    const auto levels = module_levels(node);
    if (!levels) continue;
    modules_.try_emplace("");
    for (size_t count = 1; count <= levels->size(); ++count) {
      const auto [entry, is_new] = modules_.try_emplace((*levels)[count - 1].path);
      if (is_new) entry->second = from_levels(std::span(*levels).first(count));
    }
  }
}

std::vector<ScopePart> OnnxScopes::of(const onnx::NodeProto& node) const {
  if (const auto levels = module_levels(node)) return from_levels(*levels);
  // The dynamo exporter drops the namespace of a convolution into which it folds a normalisation.
  for (const std::string_view input : node.input()) {
    if (!modules_.empty() && input.ends_with(".weight"))
      return from_module_path(input.substr(0, input.rfind('.')));
  }
  return from_name(node.name());
}

std::vector<ScopePart> OnnxScopes::from_module_path(std::string_view path) const {
  std::vector<ScopePart> scope;
  for (size_t start = 0, level = 0; start < path.size() && level < kMaxScopeLevels; ++level) {
    const size_t end = std::min(path.find('.', start), path.size());
    if (const auto known = modules_.find(path.substr(0, end)); known != modules_.end()) {
      scope = known->second;
    } else if (end > start) {
      scope.push_back({escape_invalid_utf8(path.substr(start, end - start))});
    }
    start = end + 1;
  }
  return scope;
}

std::vector<ScopePart> OnnxScopes::from_name(std::string_view name) const {
  name = name.substr(0, name.find(';'));  // A fused node lists the names of all that it replaces.
  // What tf2onnx adds for a node is named under it: `Reshape/shape_Concat__46` stands beside `Reshape`.
  if (const std::string_view owner = name.substr(0, name.rfind('/'));
      without_count(name) != name && node_names_.contains(owner)) {
    name = owner;
  }
  std::vector<ScopePart> scope;
  std::string_view parent;
  for (const std::string_view folder : folders_of(name)) {
    scope.push_back({name_within(folder, parent)});
    parent = folder;
  }
  return scope;
}

}  // namespace hdfg::importing
