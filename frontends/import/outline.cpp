#include "frontends/import/outline.h"

#include <unordered_map>

#include "frontends/import/hierarchy.h"

namespace hdfg::importing {
namespace {

using ReadCounts = std::unordered_map<std::string, size_t>;

/// Larger tensors are shown by their type and shape alone.
constexpr int64_t kMostShownElements = 8;

std::string bracketed(const std::vector<std::string>& items) {
  std::string text = "[";
  for (const std::string& item : items) text += (&item == items.data() ? "" : ", ") + item;
  return text + ']';
}

bool is_shown_in_full(const Tensor& tensor) {
  return tensor.rank() <= 1 && tensor.size() <= kMostShownElements;
}

struct ShowValue {
  std::string operator()(const Tensor& tensor) const {
    if (!is_shown_in_full(tensor)) return describe(tensor);
    std::vector<std::string> items;
    for (int64_t offset = 0; offset < tensor.size(); ++offset) items.push_back(to_string(tensor.at(offset)));
    return tensor.rank() == 0 ? items[0] : bracketed(items);
  }
  std::string operator()(const std::string& text) const { return '"' + text + '"'; }
  std::string operator()(const std::vector<std::string>& texts) const { return bracketed(texts); }
  std::string operator()(DType type) const { return std::string(name_of(type)); }
  std::string operator()(const std::shared_ptr<const Body>& /*body*/) const { return {}; }
  std::string operator()(const Unsupported& unsupported) const { return unsupported.what; }
};

std::string describe_declared(const Declared& declared) {
  std::string type = std::visit(ShowValue{}, declared.type);
  if (std::holds_alternative<DType>(declared.type) && !declared.shape) return type + "[...]";
  if (!declared.shape || declared.shape->empty()) return type;
  std::vector<std::string> sizes;
  for (const DeclaredSize& size : *declared.shape) {
    const auto* name = std::get_if<std::string>(&size);
    sizes.push_back(name == nullptr ? std::to_string(std::get<int64_t>(size)) : name->empty() ? "?" : *name);
  }
  return type + bracketed(sizes);
}

/// The graph of one scope, body or operation. A tensor from outside becomes an input when it is first read.
class OutlineGraph {
 public:
  OutlineGraph(const Model& model, const ReadCounts& all_reads, Signature signature)
      : model_(model), all_reads_(all_reads) {
    graph_.instances.push_back({std::make_shared<const Signature>(std::move(signature))});
  }

  GraphPtr build_top() && {
    for (const std::string& input : model_.body.inputs) find_or_take(input);
    add_body(model_.body);
    return std::make_shared<const Graph>(std::move(graph_));
  }

 private:
  [[nodiscard]] OutlineGraph callee(Signature signature) const {
    return {model_, all_reads_, std::move(signature)};
  }

  ValueId add_value(const std::string& tensor) {
    return graph_.add({.name = tensor, .type = DType::F32, .shape = {}, .alias = tensor});
  }

  ValueId find_or_take(const std::string& tensor) {
    if (const auto found = values_.find(tensor); found != values_.end()) return found->second;
    const bool is_constant = model_.constants.contains(tensor);
    const Port port{tensor, is_constant ? Kind::Param : Kind::Input, add_value(tensor)};
    (is_constant ? graph_.variables : graph_.arguments).push_back(port);
    return values_[tensor] = port.incoming;
  }

  ValueId read(const std::string& tensor) {
    ++reads_[tensor];
    return find_or_take(tensor);
  }

  void add_output(const std::string& tensor, ValueId value) {
    graph_.arguments.push_back({tensor, Kind::Output, kNone, value});
  }

  void add_body(const Body& body) {
    add_items(recover_hierarchy(model_, body));
    for (const std::string& output : body.outputs) add_output(output, read(output));
  }

  void add_items(const Group& group) {
    for (const auto& item : group.items) {
      if (const auto* inner = std::get_if<Group>(&item)) {
        add_scope(*inner);
      } else {
        add_operation(*std::get<const Operation*>(item));
      }
    }
  }

  void add_scope(const Group& group) {
    OutlineGraph inner = callee({group.scope.kind.empty() ? "scope" : group.scope.kind});
    inner.add_items(group);
    for (const Node& node : inner.graph_.nodes) {
      for (const ValueId result : node.outputs) {
        const std::string& tensor = inner.graph_.value(result).name;
        const auto total = all_reads_.find(tensor);
        const bool is_read_outside = total != all_reads_.end() && inner.reads_[tensor] < total->second;
        if (is_read_outside) inner.add_output(tensor, result);
      }
    }
    for (const ValueId result : add_call(std::move(inner), group.scope.name))
      values_[graph_.value(result).name] = result;
  }

  /// The results of the graphs that it holds are further inputs of the operation.
  void add_operation(const Operation& operation) {
    Signature signature{operation.type};
    Node node;
    for (const std::string& input : operation.inputs) {
      if (!input.empty()) node.inputs.push_back(read(input));
    }
    for (const auto& [name, attribute] : operation.attributes) {
      if (const auto* body = std::get_if<std::shared_ptr<const Body>>(&attribute)) {
        for (const ValueId result : add_held_graph(name, **body)) node.inputs.push_back(result);
      } else {
        signature.settings.push_back(
            {.name = name, .role = Setting::Role::Param, .text = std::visit(ShowValue{}, attribute)});
      }
    }
    for (const std::string& output : operation.outputs) {
      if (!output.empty()) node.outputs.push_back(values_[output] = add_value(output));
    }
    node.op = Call{std::make_shared<const Graph>(callee(std::move(signature)).graph_)};
    graph_.nodes.push_back(std::move(node));
  }

  std::vector<ValueId> add_held_graph(const std::string& name, const Body& body) {
    OutlineGraph inner = callee({"graph"});
    if (!body.inputs.empty()) inner.add_operation({.type = "inputs", .outputs = body.inputs});
    inner.add_body(body);
    return add_call(std::move(inner), name);
  }

  /// Gives the call's results.
  std::vector<ValueId> add_call(OutlineGraph inner, const std::string& name) {
    for (const auto& [tensor, count] : inner.reads_) reads_[tensor] += count;
    Node node{.name = name};
    for (const Port& port : inner.graph_.arguments) {
      if (port.kind == Kind::Input) {
        node.inputs.push_back(find_or_take(port.name));
      } else {
        node.outputs.push_back(add_value(port.name));
      }
    }
    node.op = Call{std::make_shared<const Graph>(std::move(inner.graph_))};
    return graph_.nodes.emplace_back(std::move(node)).outputs;
  }

  const Model& model_;
  const ReadCounts& all_reads_;
  Graph graph_;
  std::unordered_map<std::string, ValueId> values_;
  ReadCounts reads_;  ///< With those of its callees.
};

}  // namespace

Program outline(const Model& model) {
  ReadCounts reads;
  for (const std::string& output : model.body.outputs) ++reads[output];
  for (const Operation& operation : model.body.operations) {
    for (const std::string& tensor : reads_of(operation)) ++reads[tensor];
  }
  return {OutlineGraph(model, reads, {"outline"}).build_top()};
}

std::vector<std::string> outline_label(const Model& model, const Value& value) {
  std::vector<std::string> label = {value.alias};
  if (const auto constant = model.constants.find(value.alias); constant != model.constants.end()) {
    const auto* tensor = std::get_if<Tensor>(&constant->second);
    const bool shows_elements = tensor != nullptr && is_shown_in_full(*tensor);
    label.push_back((shows_elements ? describe(*tensor) + " = " : "") +
                    std::visit(ShowValue{}, constant->second));
  } else if (const auto declared = model.declared.find(value.alias); declared != model.declared.end()) {
    label.push_back(describe_declared(declared->second));
  }
  return label;
}

}  // namespace hdfg::importing
