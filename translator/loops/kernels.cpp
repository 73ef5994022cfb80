#include "translator/loops/kernels.h"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "hdfg/instance_notes.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/print/equation.h"
#include "translator/loops/comments.h"
#include "translator/loops/group_buffers.h"
#include "translator/loops/group_loops.h"
#include "translator/loops/normalize.h"

namespace hdfg::loops {
namespace {

Expr element_of(const Module& module, BufferId buffer, std::vector<Expr> subscripts) {
  return read(buffer, module.buffer(buffer).type, std::move(subscripts));
}

}  // namespace

Body KernelMaker::equation(const Node& node, const Site& site, BufferId output, BufferId staging) {
  const FailureFor failures = failures_of(node);
  std::vector<Nest> nests = {nest_of(node, site, output)};
  if (staging != kNone) {
    const Nest nest = nests.front();
    const Expr staged = element_of(module_, staging, nest.target->args);
    nests = {{nest.ranges, staged, nest.value}, {nest.ranges, nest.target, staged}};
  }
  const Node* const only = &node;
  if (machine_.device != nullptr) {
    Body body;
    for (const Nest& nest : nests)
      append(body, machine_.device->lower_nest(site_for({&only, 1}, site), nest, failures));
    return body;
  }
  Builder builder(module_, machine_, site.facts);
  if (staging != kNone) builder.add({Comment{"All is read before anything is overwritten."}});
  for (const Nest& nest : nests) lower_nest(builder, nest, failures, Sharing::Allowed);
  return {{add({&only, 1}, builder)}};
}

KernelSite KernelMaker::site_for(std::span<const Node* const> nodes, const Site& site) {
  return {module_, machine_, site.facts, [this, nodes](Builder& builder) { return add(nodes, builder); }};
}

Body KernelMaker::group(std::span<const Node* const> nodes, const Group& group,
                        const std::vector<ValueId>& dying, const Site& site) {
  const std::set<ValueId> inner = place_members(
      {graph_, module_, placement_, nodes, dying, site.graph_facts, machine_.device == nullptr}, group);
  std::vector<Member> members;
  for (const Node* node : nodes) {
    const ValueId output = node->outputs[0];
    members.push_back(
        {nest_of(*node, site, placement_.buffer_of(output)), failures_of(*node), inner.contains(output)});
  }
  if (machine_.device != nullptr)
    return machine_.device->lower_group(site_for(nodes, site), group, std::move(members));
  Builder builder(module_, machine_, site.facts);
  std::visit([&](const auto& form) { lower_group(builder, form, std::move(members)); }, group.form);
  return {{add(nodes, builder)}};
}

Expr KernelMaker::prepared(const Node& node, const Expr& expr, const Site& site) {
  return normalized(with_checks(module_, on_buffers(node, expr, site.indices), site.facts, failures_of(node)),
                    site.facts);
}

Diagnostic KernelMaker::diagnostic(const Node& node, std::string message) const {
  Error error(Diagnostic{{node.at, std::move(message)}});
  note_instances(error, graph_, node.instance);
  return error.diagnostic();
}

std::string KernelMaker::origin_of(const Node& node) const {
  const std::string& component = graph_.instance(node.instance).signature->component;
  std::string text =
      node.instance == 0 ? component : fmt::format("{} ({})", scope_path(graph_, node.instance), component);
  if (!node.at.source || node.at.line == 0) return text;
  return fmt::format("{}, {}:{}", text, std::filesystem::path(node.at.source->path).filename().string(),
                     node.at.line);
}

std::string KernelMaker::text_of(const Node& node) const {
  return equation_text(graph_, node, [&](ValueId value) { return graph_.value(value).name; });
}

Expr KernelMaker::on_buffers(const Node& node, const Expr& expr, const std::map<std::string, Dim>& indices) {
  const Expr renamed = with_fresh_indices(module_, substitute_indices(expr, indices));
  return rewrite(renamed, [&](const Expr& part) {
    if (part->op != Op::Read) return part;
    return element_of(module_, placement_.buffer_of(node.inputs[static_cast<size_t>(part->slot)]),
                      part->args);
  });
}

Nest KernelMaker::nest_of(const Node& node, const Site& site, BufferId output) {
  Equation equation = *node.as<Equation>();
  std::map<std::string, Dim> indices = site.indices;
  for (Range& range : equation.ranges) {
    const std::string name = module_.fresh_index(range.index);
    const Range renamed{name, substitute_indices(range.begin, indices),
                        substitute_indices(range.end, indices)};
    indices.insert_or_assign(range.index, Dim::index(name));
    range = renamed;
  }
  for (Expr& subscript : equation.target) subscript = on_buffers(node, subscript, indices);
  equation.value = on_buffers(node, equation.value, indices);
  const Expr target = element_of(module_, output, equation.target);
  return {equation.ranges, target, updated(equation, target)};
}

FailureFor KernelMaker::failures_of(const Node& node) {
  if (node.as<Equation>() != nullptr && machine_.proven.contains(node.outputs[0]))
    return [](BufferId) { return kNone; };
  return [this, &node, known = std::make_shared<std::map<std::string, int>>()](BufferId buffer) {
    const std::string message =
        buffer == kNone ? "a position is outside its list"
                        : fmt::format("a subscript of '{}' is outside its axis", module_.buffer(buffer).name);
    const auto [entry, is_new] = known->try_emplace(message);
    if (is_new)
      // A rank's own form of the equation is not what the user wrote.
      entry->second = module_.add_failure(diagnostic(
          node, machine_.is_transfer ? message : fmt::format("{}, in: {}", message, text_of(node))));
    return entry->second;
  };
}

Invoke KernelMaker::add(std::span<const Node* const> nodes, Builder& builder) {
  Kernel kernel{
      graph_.value(nodes.back()->outputs[0]).name, {}, builder.finish(), {}, builder.schedules_used};
  for (const Schedule schedule : kernel.schedules) ++module_.schedules_used[schedule];
  for (size_t n = 0; n < nodes.size(); ++n) {
    kernel.results.push_back(nodes[n]->outputs[0]);
    if (n == 0 || nodes[n]->instance != nodes[n - 1]->instance)
      kernel.comments.push_back(origin_of(*nodes[n]));
    for (const std::string& line : equation_lines(graph_, *nodes[n])) kernel.comments.push_back("  " + line);
  }
  module_.kernels.push_back(std::move(kernel));
  return {module_.kernels.size() - 1};
}

}  // namespace hdfg::loops
