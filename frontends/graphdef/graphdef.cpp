#include "frontends/graphdef/graphdef.h"

#include <algorithm>
#include <unordered_set>

#include "frontends/graphdef/batch_norms.h"
#include "frontends/graphdef/file.h"
#include "frontends/graphdef/nodes.h"
#include "frontends/graphdef/opener.h"
#include "hdfg/io/files.h"

namespace hdfg::importing {
namespace {

/// The outputs of the nodes that nothing reads or waits for. An idle input or constant is no result.
std::vector<std::string> unread_tensors(const tf::GraphDef& graph) {
  std::unordered_set<std::string> read;
  for (const tf::Node& node : graph.node()) {
    for (const std::string& input : node.input()) read.insert(graphdef::parse_reference(input).node);
  }
  std::vector<std::string> outputs;
  for (const tf::Node& node : graph.node()) {
    if (read.contains(node.name()) || node.input().empty()) continue;
    // The other outputs of a batch normalisation serve training.
    const size_t count =
        node.op().starts_with("FusedBatchNorm") ? 1 : graphdef::output_count(node).value_or(1);
    for (size_t port = 0; port < count; ++port) outputs.push_back(graphdef::tensor_name(node.name(), port));
  }
  if (outputs.empty())
    throw Error({}, "it is not clear what this graph computes; name its outputs with --outputs");
  return outputs;
}

/// The tensors that the user names, once each, with `x` for `x:0`.
std::vector<std::string> named_tensors(const tf::GraphDef& graph, const std::vector<std::string>& names) {
  std::vector<std::string> nodes;
  for (const tf::Node& node : graph.node()) nodes.push_back(node.name());
  std::vector<std::string> outputs;
  for (const std::string& name : names) {
    const graphdef::Reference reference = graphdef::parse_reference(name);
    if (reference.is_control || !reference.output.empty() || std::ranges::count(nodes, reference.node) == 0) {
      throw Error({}, "the graph has no tensor '{}'{}", name, did_you_mean(reference.node, nodes));
    }
    std::string output = graphdef::tensor_name(reference.node, reference.index);
    if (std::ranges::count(outputs, output) == 0) outputs.push_back(std::move(output));
  }
  return outputs;
}

/// The parts of `a/b/node` before the last.
std::vector<ScopePart> scope_of(std::string_view name) {
  std::vector<ScopePart> scope;
  for (size_t end = name.find('/'); end != std::string_view::npos; end = name.find('/')) {
    if (end > 0) scope.push_back({std::string(name.substr(0, end))});
    name.remove_prefix(end + 1);
  }
  return scope;
}

/// How many scopes hold every operation, and so tell none apart.
size_t shared_depth(const Body& body) {
  if (body.operations.empty()) return 0;
  std::vector<ScopePart> shared = scope_of(body.operations.front().name);
  for (const Operation& operation : body.operations) {
    shared.erase(std::ranges::mismatch(shared, scope_of(operation.name)).in1, shared.end());
  }
  return shared.size();
}

/// An inner operation's name starts with that of the one that holds it, so it has the shared scopes too.
void assign_scopes(Body& body, size_t shared) {
  for (Operation& operation : body.operations) {
    operation.scope = scope_of(operation.name);
    operation.scope.erase(operation.scope.begin(), operation.scope.begin() + shared);
    for (auto& entry : operation.attributes) {
      if (auto* inner = std::get_if<std::shared_ptr<const Body>>(&entry.second)) {
        Body scoped = **inner;
        assign_scopes(scoped, shared);
        *inner = std::make_shared<const Body>(std::move(scoped));
      }
    }
  }
}

/// Brings back the Identity nodes and calls after which outputs are named.
void name_outputs(Body& body, const std::vector<std::string>& names) {
  for (size_t n = 0; n < names.size(); ++n) {
    if (body.outputs[n] == names[n]) continue;
    body.operations.push_back(
        {.type = "Identity", .name = names[n], .inputs = {body.outputs[n]}, .outputs = {names[n]}});
  }
  body.outputs = names;
}

}  // namespace

Model read_graphdef(const std::string& path, const std::vector<std::string>& outputs) {
  const tf::GraphDef graph = graphdef::parse_file(path);
  try {
    const std::vector<std::string> names =
        outputs.empty() ? unread_tensors(graph) : named_tensors(graph, outputs);
    Model model = graphdef::open_graph(graph, names);
    graphdef::fuse_batch_norms(model);
    assign_scopes(model.body, shared_depth(model.body));
    name_outputs(model.body, names);
    return model;
  } catch (Error& error) {
    error.locate(whole_file(path));
    throw;
  }
}

}  // namespace hdfg::importing
