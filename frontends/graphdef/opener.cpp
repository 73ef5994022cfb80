#include "frontends/graphdef/opener.h"

#include <algorithm>
#include <unordered_map>

#include "frontends/graphdef/file.h"
#include "frontends/graphdef/loops.h"
#include "frontends/graphdef/nodes.h"
#include "frontends/graphdef/values.h"
#include "hdfg/diagnostic.h"
#include "hdfg/names.h"

namespace hdfg::importing::graphdef {
namespace {

constexpr int kMaxCallDepth = 100;
/// Calls within calls multiply, so a small file can stand for any number.
constexpr size_t kMaxOpenedNodes = 5'000'000;

using Names = std::vector<std::string>;
using Nodes = google::protobuf::RepeatedPtrField<tf::Node>;

/// A node within one opening of its graph or function.
struct Visit {
  const tf::Node* node = nullptr;  ///< None for an argument.
  enum { Unseen, Open, Done } stage = Unseen;
  std::vector<Reference> inputs = {};  ///< Less the control inputs: without variables, order changes nothing.
  size_t ports_read = 0;
  /// The outputs by which a function refers to an operator whose own order of them we do not know.
  Names output_names = {};
  Names tensors = {};
};

/// One opening of the graph, or of a function by a node.
struct Frame {
  const tf::Node* caller = nullptr;
  std::string prefix = {};  ///< The caller's name in the model.
  int depth = 0;
  std::unordered_map<std::string, Visit> visits = {};

  void add(const Nodes& nodes) {
    for (const tf::Node& node : nodes) {
      if (node.name().find(':') != std::string::npos)
        throw Error({}, "node '{}' has a colon in its name", node.name());
      if (!visits.emplace(node.name(), Visit{&node}).second)
        throw Error({}, "two nodes are named '{}'", node.name());
    }
  }

  Visit& at(const Reference& reference) {
    const auto found = visits.find(reference.node);
    if (found == visits.end()) {
      throw Error({}, "the graph reads node '{}', which it lacks; is the file truncated?", reference.node);
    }
    return found->second;
  }
};

size_t port_of(const Reference& reference, Visit& visit) {
  if (reference.output.empty() || visit.node == nullptr) return reference.index;
  if (const auto port = named_port(visit.node->op(), reference.output)) return *port + reference.index;
  Names& seen = visit.output_names;
  const size_t position = std::ranges::find(seen, reference.output) - seen.begin();
  if (position == seen.size()) seen.push_back(reference.output);
  return position + reference.index;
}

std::vector<Reference> data_inputs(const tf::Node& node) {
  std::vector<Reference> inputs;
  // TensorFlow 1's loops are the only cycles. Their operators are refused by name, so the way back is not
  // needed.
  if (node.op() == "NextIteration") return inputs;
  for (const std::string& text : node.input()) {
    if (Reference input = parse_reference(text); !input.is_control) inputs.push_back(std::move(input));
  }
  return inputs;
}

/// The nodes that `wanted` need, each after those that it reads. The file's own order has no effect.
std::vector<Visit*> needed_in_order(Frame& frame, const std::vector<Reference>& wanted) {
  std::vector<Visit*> order;
  std::vector<std::pair<Visit*, size_t>> stack;
  const auto reach = [&](const Reference& reference) {
    Visit& visit = frame.at(reference);
    visit.ports_read = std::max(visit.ports_read, port_of(reference, visit) + 1);
    if (visit.stage == Visit::Open) throw Error({}, "node '{}' depends on itself", reference.node);
    if (visit.stage == Visit::Done) return;
    visit.stage = Visit::Open;
    visit.inputs = data_inputs(*visit.node);
    stack.emplace_back(&visit, 0);
  };
  for (const Reference& reference : wanted) {
    reach(reference);
    while (!stack.empty()) {
      Visit* top = stack.back().first;
      if (const size_t next = stack.back().second++; next < top->inputs.size()) {
        reach(top->inputs[next]);
        continue;
      }
      top->stage = Visit::Done;
      order.push_back(top);
      stack.pop_back();
    }
  }
  return order;
}

Names tensors_of(Frame& frame, const std::vector<Reference>& references) {
  Names tensors;
  for (const Reference& reference : references) {
    Visit& visit = frame.at(reference);
    const size_t port = port_of(reference, visit);
    if (port >= visit.tensors.size()) {
      throw Error({}, "node '{}' has no output {}: it has {}", reference.node, port, visit.tensors.size());
    }
    tensors.push_back(visit.tensors[port]);
  }
  return tensors;
}

bool is_placeholder(const tf::Node& node) {
  return node.op() == "Placeholder" || node.op() == "PlaceholderV2";
}

bool is_variable(const tf::Node& node) {
  return node.op() == "VarHandleOp" || node.op() == "VariableV2" || node.op() == "Variable" ||
         (is_placeholder(node) && attribute(node, "dtype").type() == tf::DT_RESOURCE);
}

class Opener {
 public:
  explicit Opener(const tf::GraphDef& graph) : graph_(graph) {
    for (const tf::Function& function : graph.library().function()) {
      functions_[function.signature().name()] = &function;
    }
    for (const tf::Node& node : graph.node()) names_.reserve(node.name());
  }

  Model run(const Names& outputs) && {
    Frame frame;
    frame.add(graph_.node());
    model_.body.outputs = open(frame, outputs, model_.body);
    for (const tf::Node& node : graph_.node()) {
      if (model_.declared.contains(node.name())) model_.body.inputs.push_back(node.name());
    }
    return std::move(model_);
  }

 private:
  Names open(Frame& frame, const Names& outputs, Body& body) {
    opened_ += frame.visits.size();
    if (opened_ > kMaxOpenedNodes) throw Error({}, "the graph has more than {} nodes", kMaxOpenedNodes);
    std::vector<Reference> wanted;
    for (const std::string& output : outputs) wanted.push_back(parse_reference(output));
    for (Visit* visit : needed_in_order(frame, wanted)) {
      const tf::Node& node = *visit->node;
      if (is_variable(node)) {
        throw Error({}, "this graph has variables, such as '{}', and not their values; {}", node.name(),
                    how_to_freeze());
      }
      Operation operation{
          .type = node.op(), .name = name_of(node, frame), .inputs = tensors_of(frame, visit->inputs)};
      visit->tensors = add(std::move(operation), *visit, frame, body);
    }
    return tensors_of(frame, wanted);
  }

  std::string name_of(const tf::Node& node, const Frame& frame) {
    if (frame.caller == nullptr) return node.name();
    // The nodes of a loop or a branch already start with its name.
    const std::string repeated = frame.caller->name() + "/";
    const size_t start = node.name().starts_with(repeated) ? repeated.size() : 0;
    return names_.unique(join_scope(frame.prefix, node.name().substr(start)));
  }

  /// Adds what the node stands for to the model or to `body`, and gives the tensors of its outputs.
  Names add(Operation operation, const Visit& visit, const Frame& frame, Body& body) {
    const tf::Node& node = *visit.node;
    const std::string& op = node.op();
    if (op == "Identity" || op == "IdentityN") return operation.inputs;
    if (op == "Const") return {add_constant(node, operation.name)};
    if (is_placeholder(node) && frame.caller == nullptr) {
      model_.declared[node.name()] = read_placeholder(node);
      return {node.name()};
    }
    const Frame callee{&node, operation.name, frame.depth + 1};
    if (op == "PartitionedCall" || op == "StatefulPartitionedCall") {
      return call(function_in(node, "f"), callee, operation.inputs, body);
    }
    if (functions_.contains(op)) return call(*functions_.at(op), callee, operation.inputs, body);

    const size_t count = output_count(node).value_or(visit.ports_read);
    for (size_t port = 0; port < count; ++port)
      operation.outputs.push_back(tensor_name(operation.name, port));
    Names outputs = operation.outputs;
    if (op == "While" || op == "StatelessWhile") {
      const auto opening = [&](const char* key) -> OpenFunction {
        return [&, key](const Names& arguments, Body& into) {
          return call(function_in(node, key), callee, arguments, into);
        };
      };
      add_loop(operation, opening("cond"), opening("body"), model_, names_, body);
      return outputs;
    }
    if (op == "If" || op == "StatelessIf") {
      add_branches(operation, callee);
    } else {
      for (const tf::Node::Attr& entry : node.attr())
        operation.attributes[entry.key()] = read_attribute(entry.value());
    }
    if (visit.output_names.size() > 1) {
      operation.attributes["outputs"] = Unsupported{"several named outputs inside a function"};
    }
    body.operations.push_back(std::move(operation));
    return outputs;
  }

  std::string add_constant(const tf::Node& node, const std::string& name) {
    const tf::AttrValue& value = attribute(node, "value");
    if (!value.has_tensor()) throw Error({}, "constant '{}' has no value", node.name());
    try {
      model_.constants[name] = read_tensor(value.tensor());
    } catch (const Error& error) {
      throw Error({}, "constant '{}' is damaged: {}", node.name(), error.diagnostic().main.message);
    }
    return name;
  }

  /// The branches read the node's other inputs as tensors around them, which leaves it the condition.
  void add_branches(Operation& operation, const Frame& callee) {
    if (operation.inputs.empty()) throw Error({}, "node '{}' has no condition", operation.name);
    const Names arguments(operation.inputs.begin() + 1, operation.inputs.end());
    operation.inputs.resize(1);
    for (const char* key : {"then_branch", "else_branch"}) {
      auto branch = std::make_shared<Body>();
      branch->outputs = call(function_in(*callee.caller, key), callee, arguments, *branch);
      operation.attributes[key] = std::move(branch);
    }
  }

  const tf::Function& function_in(const tf::Node& node, std::string_view key) const {
    const auto found = functions_.find(attribute(node, key).func().name());
    if (found == functions_.end()) {
      throw Error({}, "the graph lacks the function that node '{}' calls; is the file truncated?",
                  node.name());
    }
    return *found->second;
  }

  Names call(const tf::Function& function, Frame frame, const Names& arguments, Body& body) {
    const std::string& caller = frame.caller->name();
    if (frame.depth > kMaxCallDepth) {
      throw Error({}, "the calls at node '{}' are recursive, or more than {} deep", caller, kMaxCallDepth);
    }
    const auto& parameters = function.signature().input_arg();
    if (std::cmp_not_equal(parameters.size(), arguments.size())) {
      throw Error({}, "node '{}' gives {} inputs to a function of {}", caller, arguments.size(),
                  parameters.size());
    }
    for (int n = 0; n < parameters.size(); ++n) {
      frame.visits[parameters[n].name()] = {.stage = Visit::Done, .tensors = {arguments[n]}};
    }
    frame.add(function.node_def());
    Names results;
    for (const tf::Function::Argument& output : function.signature().output_arg()) {
      const auto found = std::ranges::find(function.ret(), output.name(), &tf::Function::Result::key);
      if (found == function.ret().end())
        throw Error({}, "the function that node '{}' calls lacks a result", caller);
      results.push_back(found->value());
    }
    return open(frame, results, body);
  }

  const tf::GraphDef& graph_;
  std::unordered_map<std::string, const tf::Function*> functions_;
  Model model_{.format = "graphdef"};
  NameSet names_;
  size_t opened_ = 0;
};

}  // namespace

Model open_graph(const tf::GraphDef& graph, const std::vector<std::string>& outputs) {
  return Opener(graph).run(outputs);
}

}  // namespace hdfg::importing::graphdef
