#include "hdfg/print/design_body.h"

#include <algorithm>

#include "hdfg/lifetimes.h"
#include "hdfg/print/expression.h"
#include "hdfg/print/statement.h"

namespace hdfg::print {
namespace {

using Id = DesignTensors::Id;

/// The language wants each index of an `=` in its target, where simplifying may have removed one.
void require_indices_in_target(const Node& node, const Equation& equation) {
  if (equation.update) return;
  std::set<std::string> used;
  for (const Expr& subscript : equation.target) used.merge(free_indices(subscript));
  for (const Range& range : equation.ranges) {
    if (used.contains(range.index)) continue;
    throw Error(node.at,
                "this target does not depend on the index '{}', which a design cannot say; store the graph "
                "as .hdfg instead",
                range.index);
  }
}

/// With no result to set it, the order of a mapped call's axes is that of their first appearance in its
/// arguments.
void require_axes_in_order(const Node& node, const Call& call) {
  uint32_t seen = 0;
  for (const uint32_t bits : call.mapped) {
    seen |= bits;
    if (node.outputs.empty() && call.axes.size() > 1 && (seen & (seen + 1)) != 0) {
      throw Error(node.at,
                  "a design cannot give the axes of '{}' their order; open it, or store the graph as .hdfg",
                  node.name);
    }
  }
}

class BodyWriter {
 public:
  BodyWriter(const Graph& graph, DesignTensors& tensors, Notation& notation,
             const CalleeWriter& callee_writer)
      : graph_(graph),
        tensors_(tensors),
        notation_(notation),
        callee_writer_(callee_writer),
        names_([&tensors](ValueId id) { return tensors.text(tensors.of(id)); }) {}

  void write(YamlList& body) {
    std::vector<Id> ports;
    std::vector<ValueId> results;
    Id tensor = 0;
    for (const std::vector<Port>* list : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *list) {
        if (port.outgoing != kNone) {
          ports.push_back(tensor);
          results.push_back(port.outgoing);
        }
        ++tensor;
      }
    }
    interpret::find_lifetimes(graph_.nodes, results, lifetimes_);
    for_each_node(graph_.nodes, [&](const Node& node) {
      if (node.as<Call>() != nullptr) labels_.reserve(label_of(node));
    });
    write_nodes(graph_.nodes, body);
    copy_all(ports, results, body);
  }

 private:
  [[nodiscard]] std::string label_of(const Node& node) const {
    return join_scope(scope_path(graph_, node.instance), node.name);
  }

  void write_nodes(const std::vector<Node>& nodes, YamlList& list) {
    for (const Node& node : nodes) {
      if (node.instance != instance_) {
        instance_ = node.instance;
        const std::string& component = graph_.instance(instance_).signature->component;
        list.comment(instance_ == 0 ? component : scope_path(graph_, instance_) + ": " + component);
      }
      std::visit([&](const auto& op) { write_op(node, op, list); }, node.op);
      // Inside a block, a tensor that is free may be needed by the other block or the next pass.
      if (block_depth_ > 0) continue;
      tensors_.release(lifetimes_.at(&node).after_reading);
      tensors_.release(lifetimes_.at(&node).after_running);
    }
  }

  void copy(Id to, Id from, YamlList& list) const {
    if (to != from) list.item(tensors_.text(to) + " = " + tensors_.text(from));
  }

  /// All at once: a source that is also overwritten is set aside first.
  void copy_all(const std::vector<Id>& targets, const std::vector<ValueId>& values, YamlList& list) {
    std::unordered_set<Id> overwritten;
    std::vector<Id> sources;
    for (size_t n = 0; n < targets.size(); ++n) {
      sources.push_back(tensors_.of(values[n]));
      if (targets[n] != sources[n]) overwritten.insert(targets[n]);
    }
    for (size_t n = 0; n < targets.size(); ++n) {
      if (!overwritten.contains(sources[n])) continue;
      sources[n] = tensors_.add(values[n]);
      copy(sources[n], tensors_.of(values[n]), list);
    }
    for (size_t n = 0; n < targets.size(); ++n) copy(targets[n], sources[n], list);
  }

  /// The inputs whose tensors the node may overwrite, since it is their last use.
  [[nodiscard]] std::unordered_set<ValueId> spare_inputs(const Node& node) const {
    std::unordered_set<ValueId> spare;
    for (const ValueId id : lifetimes_.at(&node).after_reading) {
      if (tensors_.can_take_over(id)) spare.insert(id);
    }
    return spare;
  }

  /// Gives `value` a tensor that starts as `start`.
  void continue_from(ValueId start, ValueId value, std::unordered_set<ValueId>& spare, YamlList& list) {
    const Id tensor = spare.erase(start) != 0 ? tensors_.of(start) : tensors_.find_room(value);
    copy(tensor, tensors_.of(start), list);
    tensors_.hold(tensor, value);
  }

  /// An earlier version among `candidates` that `value` can replace, else free room.
  Id room_for(ValueId value, std::unordered_set<ValueId>& spare, const std::vector<ValueId>& candidates) {
    const Value& wanted = graph_.value(value);
    for (const ValueId id : candidates) {
      const Value& held = graph_.value(id);
      if (held.name == wanted.name && held.type == wanted.type && held.shape == wanted.shape &&
          spare.erase(id) != 0) {
        return tensors_.of(id);
      }
    }
    return tensors_.find_room(value);
  }

  /// Gives `value` a tensor of zeros.
  void start_at_zero(ValueId value, YamlList& list) {
    if (tensors_.hold(tensors_.find_room(value), value) && block_depth_ == 0) return;
    list.item(names_(value) + " = " + closed_text(zero(graph_.value(value).type), notation_));
  }

  void write_op(const Node& node, const Equation& equation, YamlList& list) {
    require_indices_in_target(node, equation);
    const ValueId output = node.outputs[0];
    std::unordered_set<ValueId> spare = spare_inputs(node);
    if (equation.has_base) {
      continue_from(node.inputs[0], output, spare, list);
    } else if (is_plain_definition(equation, graph_.value(output).shape)) {
      tensors_.hold(room_for(output, spare, node.inputs), output);
    } else {
      start_at_zero(output, list);
    }
    const std::string text = node_text(graph_, node, names_, notation_);
    if (!node.name.empty() && labels_.reserve(label_of(node))) {
      list.item(quote_name(label_of(node)), text);
    } else {
      list.item(text);
    }
  }

  void write_op(const Node& node, const Constant& constant, YamlList& list) {
    const ValueId output = node.outputs[0];
    const bool is_inline = is_written_inline(constant.data);
    tensors_.hold(is_inline ? tensors_.find_room(output) : tensors_.add(output, &constant.data), output);
    if (is_inline) list.item(names_(output) + " = " + tensor_text(constant.data, notation_));
  }

  void write_op(const Node& node, const Check& check, YamlList& list) {
    YamlList conditions = list.nested();
    conditions.item(ExpressionWriter(graph_, node, names_, notation_).value(check.condition));
    list.item("require", conditions);
  }

  void write_op(const Node& node, const Call& call, YamlList& list) {
    require_axes_in_order(node, call);
    std::unordered_set<ValueId> spare = spare_inputs(node);
    auto input = node.inputs.begin();
    auto output = node.outputs.begin();
    for (const Port& port : call.callee->arguments) {
      if (port.kind == Kind::State) continue_from(*input, *output, spare, list);
      if (port.kind == Kind::Output && call.guarded) start_at_zero(*output, list);
      if (port.kind == Kind::Output && !call.guarded) tensors_.hold(tensors_.find_room(*output), *output);
      if (port.incoming != kNone) ++input;
      if (port.outgoing != kNone) ++output;
    }
    const Callee callee = callee_writer_(node);
    CallParts parts = call_parts(node, names_, notation_, true);
    for (const auto& [keyword, symbol] : callee.sizes) {
      parts.arguments.push_back(quote_name(keyword) + "=" + notation_.text(Dim::symbol(symbol)));
    }
    if (call.guarded)
      return write_guarded(quote_name(label_of(node)), call_text(parts, callee.name), parts, 0, list);
    list.item(quote_name(label_of(node)), call_text(parts, callee.name) + for_clause(parts.ranges));
  }

  /// A call in a conditional expression could carry no label, so it stands in blocks.
  static void write_guarded(const std::string& label, const std::string& text, const CallParts& parts,
                            size_t axis, YamlList& list) {
    YamlList inner = list.nested();
    const bool is_loop = axis < parts.ranges.size();
    if (is_loop) {
      write_guarded(label, text, parts, axis + 1, inner);
    } else {
      inner.item(label, text);
    }
    list.item(is_loop ? "for" : "if", is_loop ? parts.ranges[axis] : parts.guard);
    list.field(is_loop ? "do" : "then", inner);
  }

  YamlList block_of(const Block& block, const std::vector<Id>& targets, YamlList list) {
    ++block_depth_;
    write_nodes(block.nodes, list);
    copy_all(targets, block.results, list);
    --block_depth_;
    return list;
  }

  void write_op(const Node& node, const Loop& loop, YamlList& list) {
    std::unordered_set<ValueId> spare = spare_inputs(node);
    std::vector<Id> carried;
    for (size_t n = 0; n < loop.carried.size(); ++n) {
      continue_from(node.inputs[n], loop.carried[n], spare, list);
      carried.push_back(tensors_.of(loop.carried[n]));
    }
    if (loop.test) {
      write_while(node, loop, carried, list);
    } else {
      list.item("for", loop_range(graph_, node, names_, notation_));
      if (loop.step != 1) list.field("step", std::to_string(loop.step));
      list.field("do", block_of(loop.body, carried, list.nested()));
      notation_.unbind(1);
    }
    for (size_t n = 0; n < carried.size(); ++n) tensors_.hold(carried[n], node.outputs[n]);
  }

  void write_while(const Node& node, const Loop& loop, const std::vector<Id>& carried, YamlList& list) {
    const std::string limit = ExpressionWriter(graph_, node, names_, notation_).bound(loop.range.end);
    if (const std::optional<std::string> condition = while_condition(graph_, loop, names_, notation_)) {
      list.item("while", *condition);
      list.field("limit", limit);
      list.field("do", block_of(loop.body, carried, list.nested()));
      return;
    }
    // A test of several statements goes inside, where it runs exactly as often.
    const Id goes_on = tensors_.add(loop.test->results[0]);
    list.item(tensors_.text(goes_on) + " = true");
    list.item("while", tensors_.text(goes_on));
    list.field("limit", limit);
    YamlList pass = block_of(*loop.test, {goes_on}, list.nested());
    pass.item("if", tensors_.text(goes_on));
    pass.field("then", block_of(loop.body, carried, pass.nested()));
    list.field("do", pass);
  }

  void write_op(const Node& node, const Branch& branch, YamlList& list) {
    std::unordered_set<ValueId> spare;
    for (const ValueId id : lifetimes_.at(&node).after_running) {
      if (tensors_.is_held(id) && tensors_.can_take_over(id)) spare.insert(id);
    }
    std::vector<Id> targets;
    for (size_t n = 0; n < node.outputs.size(); ++n) {
      targets.push_back(
          room_for(node.outputs[n], spare, {branch.then.results[n], branch.otherwise.results[n]}));
      tensors_.hold(targets.back(), node.outputs[n]);
    }
    list.item("if", names_(node.inputs[0]));
    list.field("then", block_of(branch.then, targets, list.nested()));
    const YamlList otherwise = block_of(branch.otherwise, targets, list.nested());
    if (!otherwise.is_empty()) list.field("else", otherwise);
    for (size_t n = 0; n < targets.size(); ++n) tensors_.hold(targets[n], node.outputs[n]);
  }

  const Graph& graph_;
  DesignTensors& tensors_;
  Notation& notation_;
  const CalleeWriter& callee_writer_;
  ValueNames names_;
  interpret::Lifetimes lifetimes_;
  NameSet labels_;
  InstanceId instance_ = 0;
  int block_depth_ = 0;
};

}  // namespace

bool is_written_inline(const Tensor& tensor) {
  constexpr int64_t kMostInlineElements = 32;
  return tensor.size() <= kMostInlineElements || is_uniform(tensor);
}

void write_body(const Graph& graph, DesignTensors& tensors, Notation& notation,
                const CalleeWriter& callee_writer, YamlList& body) {
  BodyWriter(graph, tensors, notation, callee_writer).write(body);
}

}  // namespace hdfg::print
