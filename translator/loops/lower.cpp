#include "translator/loops/lower.h"

#include <algorithm>

#include "hdfg/io/tensor_formats.h"
#include "hdfg/passes/analysis.h"
#include "translator/loops/external.h"
#include "translator/loops/groups.h"
#include "translator/loops/in_place.h"
#include "translator/loops/kernels.h"
#include "translator/loops/ports.h"

namespace hdfg::loops {
namespace {

using Values = std::vector<ValueId>;

bool has(const Values& values, ValueId value) { return std::ranges::find(values, value) != values.end(); }

/// Equal tensors have the same, and a large one is not read through for it.
size_t fingerprint_of(const Tensor& data) {
  constexpr size_t kSampleBytes = 1024;
  return std::hash<std::string_view>()(bytes_of(data).substr(0, kSampleBytes));
}

class GraphLowering {
 public:
  GraphLowering(Module& module, const Program& program, const Machine& machine)
      : program_(program),
        graph_(*program.top),
        machine_(machine),
        module_(module),
        placement_(graph_, module_),
        kernels_(graph_, module_, machine, placement_) {}

  Entry run() {
    for (const BufferId id : module_.buffers_in(Storage::Constant))
      earlier_constants_.emplace(fingerprint_of(module_.buffer(id).data), id);
    for (const std::string& symbol : program_.symbols) {
      if (std::ranges::count(module_.symbols, symbol) == 0) module_.symbols.push_back(symbol);
    }
    Entry entry{
        graph_.signature().component, graph_.signature().doc, program_.symbols, {}, module_.run.size()};
    const std::vector<PortBuffer> ports = add_ports(program_, module_, placement_, machine_.reset_elsewhere);
    Values incoming;
    for (const PortBuffer& each : ports) {
      if (each.port->incoming != kNone) incoming.push_back(each.port->incoming);
    }
    append(module_.run, lower_nodes(graph_.nodes, incoming, results_of(graph_), {}));
    std::vector<Placement::Move> moves;
    for (const PortBuffer& each : ports) {
      if (each.port->outgoing != kNone)
        moves.push_back({each.buffer, placement_.buffer_of(each.port->outgoing)});
    }
    append(module_.run, placement_.copies_for(std::move(moves)));
    entry.end = module_.run.size();
    for (const Kind kind : {Kind::Input, Kind::Output}) {
      for (const PortBuffer& each : ports) {
        if (each.port->kind == kind) entry.ports.push_back(each.buffer);
      }
    }
    return entry;
  }

 private:
  /// The block may overwrite the values that it defines, and those of `owned`, once it is done with them.
  Body lower_nodes(const std::vector<Node>& all, const Values& owned, const Values& results, Site site) {
    std::vector<const Node*> nodes;
    for (const Node& node : all) {
      if (!lower_ahead(node)) nodes.push_back(&node);
    }
    const std::vector<Values> deaths = deaths_in(nodes, owned, results);
    for (const ValueId unused : deaths.back()) placement_.release(unused);
    Body body;
    for (size_t position = 0; position < nodes.size();) {
      const std::span<const Node* const> rest = std::span(nodes).subspan(position);
      const Group group =
          group_at(graph_, machine_, rest, std::span(deaths).subspan(position), site.graph_facts);
      const size_t count = std::max<size_t>(group.count, 1);
      Values dying;
      for (size_t n = position; n < position + count; ++n)
        dying.insert(dying.end(), deaths[n].begin(), deaths[n].end());
      append(body, count > 1 ? kernels_.group(rest.first(count), group, dying, site)
                             : lower_node(*rest.front(), dying, site));
      for (const ValueId value : dying) placement_.release(value);
      position += count;
    }
    return body;
  }

  /// Takes a constant, or a table that is too large to fold and that no run changes. Says whether it did.
  bool lower_ahead(const Node& node) {
    const BufferId source = is_transfer(node) ? placement_.buffer_of(node.inputs[0]) : kNone;
    if (source != kNone && module_.buffer(source).storage == Storage::Constant) {
      const Value& block = graph_.value(node.outputs[0]);
      placement_.put(node.outputs[0], module_.add({block.name, block.type, block.shape, Storage::Prepared}));
      append(module_.setup, transfer(node));
      return true;
    }
    const Constant* constant = node.as<Constant>();
    if (constant == nullptr && !is_table(node)) return false;
    const Value& value = graph_.value(node.outputs[0]);
    const BufferId buffer = constant != nullptr
                                ? constant_buffer(value, constant->data)
                                : module_.add({value.name, value.type, value.shape, Storage::Prepared});
    placement_.put(node.outputs[0], buffer);
    if (constant == nullptr) append(module_.setup, kernels_.equation(node, {}, buffer));
    return true;
  }

  [[nodiscard]] bool is_transfer(const Node& node) const {
    return node.as<Call>() != nullptr && machine_.is_transfer &&
           machine_.is_transfer(*node.as<Call>()->callee);
  }

  [[nodiscard]] Body transfer(const Node& node) const {
    return machine_.transfer(module_, *node.as<Call>()->callee, placement_.buffer_of(node.inputs[0]),
                             placement_.buffer_of(node.outputs[0]));
  }

  BufferId constant_buffer(const Value& value, const Tensor& data) {
    const auto [first, end] = earlier_constants_.equal_range(fingerprint_of(data));
    const auto equal = std::find_if(
        first, end, [&](const auto& known) { return module_.buffer(known.second).data == data; });
    return equal != end ? equal->second
                        : module_.add({value.name, value.type, value.shape, Storage::Constant, data});
  }

  [[nodiscard]] bool is_table(const Node& node) const {
    const Equation* equation = node.as<Equation>();
    const auto is_fixed = [&](ValueId input) {
      const BufferId buffer = placement_.buffer_of(input);
      return buffer != kNone && !placement_.is_writable(buffer) &&
             module_.buffer(buffer).storage != Storage::Input;
    };
    if (!machine_.schedules || equation == nullptr || equation->has_base ||
        !std::ranges::all_of(node.inputs, is_fixed))
      return false;
    const Shape& shape = graph_.value(node.outputs[0]).shape;
    std::set<std::string> unknown = free_indices(equation->value);
    for (const Range& range : equation->ranges) unknown.erase(range.index);
    collect_symbols(equation->value, unknown);
    // A fill or a broadcast is as quick as copying it would be, and a reduction might need the arena.
    const bool is_cheap = equation->value->op == Op::Const || equation->value->op == Op::Read;
    return unknown.empty() && !is_cheap && !contains(equation->value, Op::Reduce) && constant_sizes(shape) &&
           is_plain_definition(*equation, shape) && !may_fail(graph_, node, {});
  }

  Body lower_node(const Node& node, const Values& dying, Site& site) {
    if (node.as<Equation>() != nullptr) return lower_equation(node, dying, site);
    if (node.as<Check>() != nullptr) return lower_check(node, site);
    if (node.as<Loop>() != nullptr) return lower_loop(node, dying, site);
    if (node.as<Call>() != nullptr) return lower_call(node, dying);
    return lower_branch(node, dying, site);
  }

  [[nodiscard]] bool is_spent(ValueId value, const Values& dying) const {
    return has(dying, value) && placement_.is_writable(placement_.buffer_of(value));
  }

  /// The buffer of a temporary that dies in this equation and can take its result, or kNone.
  [[nodiscard]] BufferId spare_input(const Node& node, const Values& dying, const Facts& facts) const {
    const Value& result = graph_.value(node.outputs[0]);
    // The schedules of reductions keep partial results in their output.
    if (!machine_.allows(Schedule::InPlace) || placement_.aim_of(node.outputs[0]) != kNone ||
        contains(node.as<Equation>()->value, Op::Reduce))
      return kNone;
    for (const ValueId input : node.inputs) {
      const BufferId id = placement_.buffer_of(input);
      const Buffer& buffer = module_.buffer(id);
      if (has(dying, input) && buffer.storage == Storage::Scratch && !placement_.is_aimed_at(id) &&
          buffer.type == result.type && buffer.shape == result.shape && can_overwrite(node, input, facts))
        return id;
    }
    return kNone;
  }

  Body lower_equation(const Node& node, const Values& dying, const Site& site) {
    const ValueId output = node.outputs[0];
    const Facts& facts = site.graph_facts;
    const bool is_whole = writes_everything(graph_, node, facts);
    const ValueId base = node.as<Equation>()->has_base && !is_whole ? node.inputs[0] : kNone;
    const ValueId earlier = is_whole ? placement_.occupant_of(placement_.aim_of(output)) : base;
    if (const BufferId spare = is_whole ? spare_input(node, dying, facts) : kNone; spare != kNone) {
      placement_.put(output, spare);
      Body body = kernels_.equation(node, site, spare);
      if (body.empty()) return body;
      module_.kernels.back().schedules.insert(Schedule::InPlace);
      ++module_.schedules_used[Schedule::InPlace];
      return body;
    }
    if (earlier != kNone && is_spent(earlier, dying)) {
      const bool is_direct = can_overwrite(node, earlier, facts);
      if (is_direct || (!is_whole && can_write_late(node, earlier, facts))) {
        const BufferId buffer = placement_.buffer_of(earlier);
        placement_.put(output, buffer);
        return kernels_.equation(node, site, buffer, is_direct ? kNone : placement_.new_temporary(output));
      }
    }
    const BufferId buffer = placement_.put_anywhere(output);
    Body body;
    if (!is_whole)
      body.push_back(base != kNone ? Statement{Copy{buffer, placement_.buffer_of(base)}}
                                   : Statement{Clear{buffer}});
    const Equation& equation = *node.as<Equation>();
    if (is_whole && equation.value == zero(equation.value->type) && !may_fail(graph_, node, facts))
      return {{Clear{buffer}}};
    append(body, kernels_.equation(node, site, buffer));
    return body;
  }

  Body lower_check(const Node& node, Site& site) {
    const Check& check = *node.as<Check>();
    Builder builder(module_, machine_, site.facts);
    const Expr condition = kernels_.prepared(node, check.condition, site);
    builder.add(
        {Require{builder.value(condition), module_.add_failure(kernels_.diagnostic(node, check.message))}});
    site.graph_facts.assume(check.condition);
    site.facts.assume(condition);
    return builder.finish();
  }

  Body lower_call(const Node& node, const Values& dying) {
    if (is_transfer(node)) {
      placement_.put_anywhere(node.outputs[0]);
      return transfer(node);
    }
    ensure(machine_.rule_of != nullptr, "only a flat graph is lowered to loops");
    const Graph& callee = *node.as<Call>()->callee;
    Body body = {{Comment{
        fmt::format("{}: {} ({})", kernels_.origin_of(node), node.name, callee.signature().component)}}};
    auto input = node.inputs.begin();
    auto output = node.outputs.begin();
    for (const Port& port : callee.arguments) {
      if (port.kind == Kind::Output) placement_.put_anywhere(*output);
      if (port.kind == Kind::State) {
        const BufferId present = placement_.buffer_of(*input);
        if (is_spent(*input, dying) && std::ranges::count(node.inputs, *input) == 1) {
          placement_.put(*output, present);
        } else {
          body.push_back({Copy{placement_.put_anywhere(*output), present}});
        }
      }
      if (port.incoming != kNone) ++input;
      if (port.outgoing != kNone) ++output;
    }
    body.push_back(external_call(node, machine_.rule_of(callee), placement_, module_));
    return body;
  }

  /// Puts each carried value in a buffer of its own, and gives the copies that this takes.
  Body start_carried(const Node& node, const Values& dying) {
    const Loop& loop = *node.as<Loop>();
    std::map<ValueId, int> uses;
    for_each_use(node, [&](ValueId value) { ++uses[value]; });
    Body copies;
    for (size_t n = 0; n < loop.carried.size(); ++n) {
      const BufferId start = placement_.buffer_of(node.inputs[n]);
      const bool takes_over = is_spent(node.inputs[n], dying) && uses[node.inputs[n]] == 1;
      const BufferId buffer = takes_over ? start : placement_.put_anywhere(node.outputs[n]);
      if (!takes_over) copies.push_back({Copy{buffer, start}});
      placement_.put(loop.carried[n], buffer);
      placement_.aim(loop.body.results[n], buffer);
    }
    return copies;
  }

  Body lower_loop(const Node& node, const Values& dying, const Site& site) {
    const Loop& loop = *node.as<Loop>();
    const Range range{module_.fresh_index(loop.range.index.empty() ? "pass" : loop.range.index),
                      kernels_.prepared(node, loop.range.begin, site),
                      kernels_.prepared(node, loop.range.end, site)};
    Builder builder(module_, machine_, site.facts);
    For rolled{builder.bounds(range), {}, loop.step, loop.downward};
    Body body = builder.finish();
    append(body, start_carried(node, dying));

    Site inner = site;
    inner.graph_facts.enter(loop.range);
    inner.facts.enter(range);
    inner.indices.insert_or_assign(loop.range.index, Dim::index(range.index));
    const Placement::Occupants before = placement_.occupants;
    if (loop.test) {
      rolled.body = lower_nodes(loop.test->nodes, {}, loop.test->results, inner);
      rolled.body.push_back({If{apply(Op::Not, {flag(loop.test->results[0])}), {{Break{}}}, {}}});
      placement_.occupants = before;
    }
    append(rolled.body, lower_nodes(loop.body.nodes, loop.carried, loop.body.results, inner));
    std::vector<Placement::Move> moves;
    for (size_t n = 0; n < loop.carried.size(); ++n) {
      moves.push_back({placement_.buffer_of(loop.carried[n]), placement_.buffer_of(loop.body.results[n])});
    }
    append(rolled.body, placement_.copies_for(moves));
    placement_.occupants = before;
    for (size_t n = 0; n < moves.size(); ++n) placement_.put(node.outputs[n], moves[n].to);
    body.insert(body.end(), {{Comment{kernels_.origin_of(node)}}, {std::move(rolled)}});
    return body;
  }

  [[nodiscard]] Expr flag(ValueId value) const { return read(placement_.buffer_of(value), DType::Bool, {}); }

  Body lower_branch(const Node& node, const Values& dying, const Site& site) {
    const Branch& branch = *node.as<Branch>();
    Values owned = dying;
    std::erase_if(owned, [&](ValueId value) { return has(node.outputs, value); });
    const Placement::Occupants before = placement_.occupants;
    If choice{flag(node.inputs[0]), lower_nodes(branch.then.nodes, owned, branch.then.results, site), {}};

    // An output stays where the first block left it, unless something else needs that buffer afterwards.
    std::vector<BufferId> outputs;
    const auto is_available = [&](BufferId buffer) {
      return buffer != kNone && placement_.is_writable(buffer) && !has(outputs, buffer) &&
             (!before.contains(buffer) || has(owned, before.at(buffer)));
    };
    for (size_t n = 0; n < node.outputs.size(); ++n) {
      BufferId buffer = placement_.buffer_of(branch.then.results[n]);
      if (!is_available(buffer)) buffer = placement_.aim_of(node.outputs[n]);
      outputs.push_back(is_available(buffer) ? buffer : placement_.new_temporary(node.outputs[n]));
      placement_.aim(branch.otherwise.results[n], outputs.back());
    }
    const auto copies_from = [&](const Block& block) {
      std::vector<Placement::Move> moves;
      for (size_t n = 0; n < outputs.size(); ++n)
        moves.push_back({outputs[n], placement_.buffer_of(block.results[n])});
      placement_.occupants = before;
      return placement_.copies_for(std::move(moves));
    };
    append(choice.then, copies_from(branch.then));
    choice.otherwise = lower_nodes(branch.otherwise.nodes, owned, branch.otherwise.results, site);
    append(choice.otherwise, copies_from(branch.otherwise));
    for (size_t n = 0; n < outputs.size(); ++n) placement_.put(node.outputs[n], outputs[n]);
    return {{std::move(choice)}};
  }

  const Program& program_;
  const Graph& graph_;
  const Machine& machine_;
  Module& module_;
  Placement placement_;
  KernelMaker kernels_;
  std::multimap<size_t, BufferId> earlier_constants_;  ///< Those of other entries, by `fingerprint_of`.
};

}  // namespace

Module lower(const Program& program, const Machine& machine) {
  Module module;
  module.doc = lower_into(module, program, machine).doc;
  return module;
}

Entry lower_into(Module& module, const Program& program, const Machine& machine) {
  return GraphLowering(module, program, machine).run();
}

}  // namespace hdfg::loops
