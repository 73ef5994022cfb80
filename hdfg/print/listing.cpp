#include "hdfg/print/listing.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "hdfg/names.h"
#include "hdfg/print/edge_names.h"
#include "hdfg/print/expression.h"
#include "hdfg/print/statement.h"

namespace hdfg {
namespace {

using print::comma_list;

/// The components that are still called, in the order of their first calls.
class Components {
 public:
  /// The specialisations of one component are told apart as `conv`, `conv@2`.
  const std::string& name_of(const Graph& graph) {
    const auto [entry, is_new] = names_.try_emplace(&graph);
    if (is_new) {
      entry->second = taken_.unique(print::one_line(graph.signature().component), "@");
      order.push_back(&graph);
    }
    return entry->second;
  }

  std::vector<const Graph*> order;

 private:
  std::unordered_map<const Graph*, std::string> names_;
  NameSet taken_;
};

std::string with_settings(const Signature& signature, bool is_top = false) {
  const std::vector<std::string> settings = print::settings_text(signature, is_top);
  return settings.empty() ? "" : " with " + comma_list(settings);
}

/// `(x = image, total = sum -> sum@2) -> (y = h)`
class ArgumentMap {
 public:
  void add(const std::string& name, const std::string& incoming, const std::string& outgoing) {
    const char* arrow = incoming.empty() || outgoing.empty() ? "" : " -> ";
    (incoming.empty() ? given_ : taken_).push_back(shown_name(name) + " = " + incoming + arrow + outgoing);
  }
  [[nodiscard]] std::string text() const {
    return "(" + comma_list(taken_) + ")" + (given_.empty() ? "" : " -> (" + comma_list(given_) + ")");
  }

 private:
  std::vector<std::string> taken_;
  std::vector<std::string> given_;
};

class GraphLister {
 public:
  GraphLister(const Graph& graph, Components& components, std::string& text)
      : graph_(graph),
        components_(components),
        text_(text),
        edges_(edge_names(graph)),
        names_([this](ValueId id) {
          const std::string& name = edges_[static_cast<size_t>(id)];
          return name.empty() ? "_" : name;
        }),
        is_listed_(graph.instances.size()),
        has_nodes_(graph.instances.size()) {
    for_each_node(graph.nodes, [&](const Node& node) {
      for (InstanceId id = node.instance; id != kNone && !has_nodes_[static_cast<size_t>(id)];
           id = graph.instance(id).parent) {
        has_nodes_[static_cast<size_t>(id)] = true;
      }
    });
  }

  void list(const Program* program) {
    line("component " + components_.name_of(graph_) + with_settings(graph_.signature(), program != nullptr));
    ++depth_;
    if (!graph_.signature().doc.empty()) line("# " + print::one_line(graph_.signature().doc));
    if (program != nullptr && !program->symbols.empty())
      line("symbols " + print::one_line(comma_list(program->symbols)));
    for (const std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *ports) list_port(port, program);
    }
    text_ += '\n';
    list_nodes(graph_.nodes);
    list_empty_instances(static_cast<InstanceId>(graph_.instances.size()));
  }

 private:
  void line(const std::string& content, const std::string& remark = {}) {
    text_.append(2 * depth_, ' ').append(content).append(remark.empty() ? "" : "  # ").append(remark) += '\n';
  }

  /// `y of conv`, for an edge that an opened instance computes or declares.
  [[nodiscard]] std::string origin(ValueId id) const {
    const Value& value = graph_.value(id);
    if (value.instance == 0) return {};
    return shown_name(value.alias) + " of " +
           print::one_line(graph_.instance(value.instance).signature->component);
  }

  [[nodiscard]] std::string edge_remark(ValueId id) const {
    const std::string from = origin(id);
    return describe(graph_.value(id)) + (from.empty() ? "" : ", " + from);
  }

  void list_port(const Port& port, const Program* program) {
    std::string text = fmt::format("{} {}: {}", name_of(port.kind), shown_name(port.name),
                                   describe(graph_.value(port.value())));
    const Tensor* elements = std::get_if<Tensor>(&port.initial);
    if (program != nullptr && program->values.contains(port.name)) elements = &program->values.at(port.name);
    if (elements != nullptr) {
      text += " = " + print::tensor_summary(*elements);
    } else if (const auto* expr = std::get_if<Expr>(&port.initial)) {
      text += " = " + print::closed_text(*expr, notation_);
    }
    if (port.outgoing != kNone && names_(port.outgoing) != shown_name(port.name))
      text += " <- " + names_(port.outgoing);
    line(text, port.incoming == kNone ? "" : origin(port.incoming));
  }

  /// Closes and opens scopes until `instance` is the innermost.
  void go_to(InstanceId instance) {
    if (instance == open_.back()) return;
    const auto found = std::ranges::find(open_, instance);
    if (found != open_.end()) {
      // A block's own scope stays open, wherever a pass has taken the nodes inside it from.
      const size_t kept = std::max(static_cast<size_t>(found - open_.begin()) + 1, pinned_);
      depth_ -= open_.size() - kept;
      open_.resize(kept);
      return;
    }
    list_empty_instances(instance);
    enter(instance);
  }

  void enter(InstanceId id) {
    const Instance& instance = graph_.instance(id);
    go_to(instance.parent);
    std::string head =
        shown_name(scope_path(graph_, id)) + ": " + print::one_line(instance.signature->component);
    if (is_listed_[static_cast<size_t>(id)]) {
      head += ", continued";
    } else {
      ArgumentMap map;
      for (const ArgumentBinding& argument : instance.arguments) {
        map.add(argument.name, argument.incoming != kNone ? names_(argument.incoming) : "",
                argument.outgoing != kNone ? names_(argument.outgoing) : "");
      }
      head += map.text() + print::for_clause(print::axes_text(instance.axes)) +
              with_settings(*instance.signature);
    }
    line(head);
    is_listed_[static_cast<size_t>(id)] = true;
    open_.push_back(id);
    ++depth_;
  }

  /// Instances before `end` that only pass edges on have no node to introduce them.
  void list_empty_instances(InstanceId end) {
    while (next_instance_ < end) {
      const InstanceId id = next_instance_++;
      if (!has_nodes_[static_cast<size_t>(id)]) enter(id);
    }
  }

  void list_nodes(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      go_to(node.instance);
      if (node.as<Call>() != nullptr) {
        list_call(node);
      } else if (node.as<Loop>() != nullptr) {
        list_loop(node);
      } else if (const auto* branch = node.as<Branch>()) {
        list_block("if " + names_(node.inputs[0]) + ":", branch->then, node.outputs, "");
        list_block("else:", branch->otherwise, node.outputs, "");
      } else {
        list_leaf(node);
      }
    }
  }

  void list_leaf(const Node& node) {
    std::string remark = node.outputs.empty() ? "" : edge_remark(node.outputs[0]);
    if (const auto* equation = node.as<Equation>(); equation != nullptr && equation->has_base) {
      remark += ", over " + names_(node.inputs[0]);
    }
    const std::string label = node.name.empty() ? "" : shown_name(node.name) + ": ";
    line(label + print::node_text(graph_, node, names_, notation_), remark);
  }

  void list_call(const Node& node) {
    const Call& call = *node.as<Call>();
    const print::CallParts parts = print::call_parts(node, names_, notation_, false);
    ArgumentMap map;
    std::vector<std::string> forms;
    auto argument = parts.arguments.begin();
    auto target = parts.targets.begin();
    auto output = node.outputs.begin();
    for (const Port& port : call.callee->arguments) {
      if (port.kind == Kind::Output) {
        map.add(port.name, "", *target++);
      } else {
        map.add(port.name, *argument++, port.kind == Kind::State ? names_(*output) : "");
      }
      if (port.outgoing != kNone) forms.push_back(describe(graph_.value(*output++)));
    }
    const std::string scope = shown_name(join_scope(scope_path(graph_, node.instance), node.name));
    line(fmt::format("{}: call {}{}{}{}{}", scope, components_.name_of(*call.callee), map.text(),
                     parts.guard.empty() ? "" : " if " + parts.guard, print::for_clause(parts.ranges),
                     with_settings(call.callee->signature())),
         comma_list(forms));
  }

  void list_loop(const Node& node) {
    const Loop& loop = *node.as<Loop>();
    std::string head = print::node_text(graph_, node, names_, notation_);
    if (!loop.carried.empty()) head += ", carrying " + pairs(loop.carried, node.inputs);
    notation_.bind(loop.range.index);
    if (loop.test && !print::while_condition(graph_, loop, names_, notation_)) {
      list_block(head + ", testing:", *loop.test, {}, "");
      head = "do";
    }
    list_block(head + ":", loop.body, loop.carried, "next ");
    notation_.unbind(1);
    for (size_t n = 0; n < node.outputs.size(); ++n) {
      line(names_(node.outputs[n]) + " = last " + names_(loop.carried[n]), edge_remark(node.outputs[n]));
    }
  }

  void list_block(const std::string& head, const Block& block, const std::vector<ValueId>& receivers,
                  const std::string& prefix) {
    line(head);
    const InstanceId own = open_.back();
    const size_t before = std::exchange(pinned_, open_.size());
    ++depth_;
    list_nodes(block.nodes);
    go_to(own);
    for (size_t n = 0; n < receivers.size(); ++n) {
      line(prefix + names_(receivers[n]) + " = " + names_(block.results[n]),
           prefix.empty() ? edge_remark(receivers[n]) : "");
    }
    --depth_;
    pinned_ = before;
  }

  [[nodiscard]] std::string pairs(const std::vector<ValueId>& left, const std::vector<ValueId>& right) const {
    std::vector<std::string> items;
    for (size_t n = 0; n < left.size(); ++n) items.push_back(names_(left[n]) + " = " + names_(right[n]));
    return comma_list(items);
  }

  const Graph& graph_;
  Components& components_;
  std::string& text_;
  std::vector<std::string> edges_;
  ValueNames names_;
  print::Notation notation_;
  std::vector<bool> is_listed_;
  std::vector<bool> has_nodes_;
  std::vector<InstanceId> open_ = {0};
  size_t pinned_ = 1;
  InstanceId next_instance_ = 1;
  size_t depth_ = 0;
};

}  // namespace

std::string listing(const Program& program) {
  std::string text;
  Components components;
  GraphLister(*program.top, components, text).list(&program);
  for (size_t n = 1; n < components.order.size(); ++n) {
    text += '\n';
    GraphLister(*components.order[n], components, text).list(nullptr);
  }
  return text;
}

}  // namespace hdfg
