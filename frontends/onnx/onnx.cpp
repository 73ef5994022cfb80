#include "frontends/onnx/onnx.h"

#include <algorithm>
#include <unordered_map>

#include "frontends/onnx/functions.h"
#include "frontends/onnx/model_file.h"
#include "frontends/onnx/order.h"
#include "frontends/onnx/scopes.h"
#include "frontends/onnx/values.h"
#include "hdfg/io/files.h"
#include "hdfg/io/utf8.h"
#include "hdfg/names.h"

namespace hdfg::importing {
namespace {

using Opsets = std::map<std::string_view, int64_t>;

/// Any opset would do for the copies that opening a function adds.
constexpr int64_t kIdentityOpset = 13;

struct Frame;

/// An attribute, and the frame in which a graph that it holds is read.
struct BoundAttribute {
  onnx::AttributeProto* message;
  const Frame* frame;
};

/// What all graphs within the model's own, or within one call of a function, share.
struct Activation {
  Opsets opsets = {};
  std::map<std::string_view, BoundAttribute> attributes = {};
  std::vector<ScopePart> scope = {};
};

/// What the file's tensor names mean in one graph, or in the body of one call.
struct Frame {
  const Activation* activation;
  const Frame* outer = nullptr;
  /// To the name in the Model, which is empty for an input that the call leaves out.
  std::unordered_map<std::string_view, std::string> names = {};

  [[nodiscard]] const std::string* find(std::string_view name) const {
    if (const auto found = names.find(name); found != names.end()) return &found->second;
    return outer == nullptr ? nullptr : outer->find(name);
  }
};

Opsets with_imports(Opsets opsets,
                    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
  for (const auto& opset : imports) opsets[onnx_domain(opset.domain())] = opset.version();
  return opsets;
}

int64_t version_of(std::string_view domain, const Opsets& opsets) {
  if (const auto found = opsets.find(domain); found != opsets.end()) return found->second;
  if (domain.empty())
    throw Error({}, "the model names no opset for the standard operators; it may be cut short");
  return 1;
}

std::string describe_node(const onnx::NodeProto& node) {
  if (!node.name().empty())
    return escape_invalid_utf8(fmt::format("the {} node '{}'", node.op_type(), node.name()));
  if (node.output().empty()) return escape_invalid_utf8(fmt::format("a {} node", node.op_type()));
  return escape_invalid_utf8(fmt::format("the {} node that gives '{}'", node.op_type(), node.output(0)));
}

/// Runs `action`, and starts what it throws with what `subject` returns.
auto concerning(const auto& subject, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error({}, "{}: {}", subject(), error.diagnostic().main.message);
  }
}

/// The node's attributes, with references to those of the call followed. One that leads nowhere is left out.
std::map<std::string_view, BoundAttribute> bind_attributes(onnx::NodeProto& node, const Frame& frame) {
  std::map<std::string_view, BoundAttribute> bound;
  const auto& of_call = frame.activation->attributes;
  for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
    if (bound.contains(attribute.name())) {
      throw Error({}, "{} has the attribute '{}' twice", describe_node(node),
                  escape_invalid_utf8(attribute.name()));
    }
    if (attribute.ref_attr_name().empty()) {
      bound[attribute.name()] = {&attribute, &frame};
    } else if (const auto found = of_call.find(attribute.ref_attr_name()); found != of_call.end()) {
      bound[attribute.name()] = found->second;
    }
  }
  return bound;
}

class OnnxReader {
 public:
  OnnxReader(onnx::ModelProto& message, const std::string& path)
      : message_(message), functions_(message), values_(path) {}

  Model read(const std::vector<std::string>& outputs) && {
    onnx::GraphProto& graph = *message_.mutable_graph();
    functions_.check_opening(graph.node());
    const Activation top{with_imports({}, message_.opset_import())};
    Frame frame{&top};
    model_.body = read_graph(graph, frame);
    if (!outputs.empty()) model_.body.outputs = chosen_outputs(outputs, frame);
    if (model_.body.outputs.empty()) throw Error({}, "the model has no outputs; name some with --outputs");
    for (const std::string& input : model_.body.inputs) {
      model_.declared.try_emplace(input, Declared{Unsupported{"an input with no type"}});
    }
    return std::move(model_);
  }

 private:
  [[nodiscard]] std::vector<std::string> chosen_outputs(const std::vector<std::string>& wanted,
                                                        const Frame& frame) const {
    std::vector<std::string> names;
    for (const auto& entry : frame.names) names.push_back(entry.second);
    std::ranges::sort(names);
    for (const std::string& name : wanted) {
      if (std::ranges::binary_search(names, name)) continue;
      const std::vector<Operation>& operations = model_.body.operations;
      const auto node = std::ranges::find(operations, name, &Operation::name);
      const bool is_node = node != operations.end() && !node->outputs.empty();
      throw Error({}, "the model's graph has no tensor named '{}'{}", name,
                  is_node ? fmt::format("; that is a node, which gives '{}'", node->outputs[0])
                          : did_you_mean(name, names));
    }
    return wanted;
  }

  /// Gives the tensor `chosen` as its name in the Model, or if that is empty its own, as far as that is free.
  const std::string& define(const std::string& name, Frame& frame, const std::string& chosen = {}) {
    if (name.empty()) throw Error({}, "an input or an initializer has no name");
    const auto [entry, is_new] = frame.names.try_emplace(name, chosen);
    if (!is_new) throw Error({}, "the tensor '{}' is defined twice", escape_invalid_utf8(name));
    if (chosen.empty()) entry->second = taken_.unique(escape_invalid_utf8(name));
    return entry->second;
  }

  /// Before any node is read, since they may be in any order, and the outermost names must be taken first.
  void define_results(const OnnxNodes& nodes, Frame& frame,
                      std::map<std::string_view, std::string> chosen = {}) {
    for (const onnx::NodeProto& node : nodes) {
      for (const std::string& output : node.output()) {
        if (!output.empty()) define(output, frame, chosen[output]);
      }
    }
  }

  void read_initializer(const std::string& name, auto& tensor, Frame& frame) {
    const std::string& unique = define(name, frame);
    model_.constants[unique] = concerning([&] { return fmt::format("the initializer '{}'", unique); },
                                          [&] { return values_.tensor(tensor); });
  }

  Body read_graph(onnx::GraphProto& graph, Frame& frame) {
    Body body;
    for (auto& tensor : *graph.mutable_initializer()) read_initializer(tensor.name(), tensor, frame);
    for (auto& sparse : *graph.mutable_sparse_initializer())
      read_initializer(sparse.values().name(), sparse, frame);
    for (const onnx::ValueInfoProto& input : graph.input()) {
      const auto known = frame.names.find(input.name());
      if (known == frame.names.end() || !model_.constants.contains(known->second)) {
        body.inputs.push_back(define(input.name(), frame));
      }
    }
    define_results(graph.node(), frame);
    for (const auto* group : {&graph.input(), &graph.output(), &graph.value_info()}) {
      for (const onnx::ValueInfoProto& value : *group) declare(value, frame);
    }
    read_nodes(graph.mutable_node(), frame, body.operations);
    body.operations = in_running_order(std::move(body.operations));
    for (const onnx::ValueInfoProto& output : graph.output()) {
      const std::string* name = frame.find(output.name());
      if (name == nullptr || name->empty()) {
        throw Error({}, "the output '{}' is never defined", escape_invalid_utf8(output.name()));
      }
      body.outputs.push_back(*name);
    }
    return body;
  }

  void declare(const onnx::ValueInfoProto& value, const Frame& frame) {
    const auto name = frame.names.find(value.name());
    if (name == frame.names.end()) return;
    if (std::optional<Declared> declared = declared_by(value.type())) {
      model_.declared.try_emplace(name->second, std::move(*declared));
    }
  }

  void read_nodes(OnnxNodes* nodes, const Frame& frame, std::vector<Operation>& operations) {
    const OnnxScopes scopes(*nodes);
    ++depth_;
    for (onnx::NodeProto& node : *nodes) {
      // Again, since a graph that is passed to a function is read once for each use.
      OnnxFunctions::check_size(++node_count_, depth_ - 1);
      Operation operation = connect(node, frame);
      operation.scope = frame.activation->scope;
      for (ScopePart& part : scopes.of(node)) operation.scope.push_back(std::move(part));
      if (onnx::FunctionProto* function = functions_.called_by(node)) {
        open_call(operation, *function, bind_attributes(node, frame), operations);
        continue;
      }
      operation.version = version_of(onnx_domain(node.domain()), frame.activation->opsets);
      read_attributes(node, frame, operation);
      if (operation.type == "Constant") {
        keep_constant(node, operation);
      } else {
        operations.push_back(std::move(operation));
      }
    }
    --depth_;
  }

  /// The operation with its names, and nothing else.
  static Operation connect(const onnx::NodeProto& node, const Frame& frame) {
    if (node.op_type().empty()) throw Error({}, "a node has no operator; the model is damaged");
    const std::string_view domain = onnx_domain(node.domain());
    Operation operation{.type = escape_invalid_utf8(
                            domain.empty() ? node.op_type() : fmt::format("{}.{}", domain, node.op_type())),
                        .name = escape_invalid_utf8(node.name())};
    const auto rename = [&](const std::string& name) {
      const std::string* unique = name.empty() ? &name : frame.find(name);
      if (unique == nullptr) {
        throw Error({}, "{} reads '{}', which is never defined", describe_node(node),
                    escape_invalid_utf8(name));
      }
      return *unique;
    };
    for (const std::string& input : node.input()) operation.inputs.push_back(rename(input));
    for (const std::string& output : node.output()) operation.outputs.push_back(rename(output));
    return operation;
  }

  void read_attributes(onnx::NodeProto& node, const Frame& frame, Operation& operation) {
    for (const auto& [key, attribute] : bind_attributes(node, frame)) {
      const std::string name = escape_invalid_utf8(key);
      onnx::AttributeProto& message = *attribute.message;
      if (message.has_g()) {
        Frame inner{attribute.frame->activation, attribute.frame};
        operation.attributes[name] = std::make_shared<const Body>(read_graph(*message.mutable_g(), inner));
      } else {
        operation.attributes[name] =
            concerning([&] { return fmt::format("the attribute '{}' of {}", name, describe_node(node)); },
                       [&] { return values_.attribute(message); });
      }
    }
  }

  void keep_constant(const onnx::NodeProto& node, const Operation& operation) {
    if (operation.attributes.size() != 1 || operation.outputs.size() != 1) {
      throw Error({}, "{} must have one value and one output", describe_node(node));
    }
    const auto& [name, value] = *operation.attributes.begin();
    if (!name.starts_with("value") && name != "sparse_value") {
      throw Error({}, "{} has '{}', and no value", describe_node(node), name);
    }
    if (operation.outputs[0].empty()) return;
    auto& constant = model_.constants[operation.outputs[0]] = Unsupported{"strings"};
    if (const auto* tensor = std::get_if<Tensor>(&value)) constant = *tensor;
    if (const auto* unsupported = std::get_if<Unsupported>(&value)) constant = *unsupported;
  }

  /// Two calls never share a scope, even where their nodes have no names.
  std::vector<ScopePart> scope_of_call(const Operation& call, const onnx::FunctionProto& function) {
    std::string parent;
    for (const ScopePart& part : call.scope) parent += part.name + '/';
    const std::string kind = escape_invalid_utf8(function.name());
    const std::string own = call.name.substr(call.name.rfind('/') + 1);
    std::vector<ScopePart> scope = call.scope;
    scope.push_back({call_scopes_.unique(parent + (own.empty() ? kind : own)).substr(parent.size()), kind});
    return scope;
  }

  void open_call(const Operation& call, onnx::FunctionProto& function,
                 std::map<std::string_view, BoundAttribute> attributes, std::vector<Operation>& operations) {
    if (std::ssize(call.inputs) > function.input_size() ||
        std::ssize(call.outputs) > function.output_size()) {
      throw Error({}, "the function '{}' has {} inputs and {} outputs, but is called with {} and {}",
                  call.type, function.input_size(), function.output_size(), call.inputs.size(),
                  call.outputs.size());
    }
    Activation activation{with_imports(with_imports({}, message_.opset_import()), function.opset_import()),
                          std::move(attributes), scope_of_call(call, function)};
    Frame frame{&activation};
    for (onnx::AttributeProto& preset : *function.mutable_attribute_proto()) {
      activation.attributes.try_emplace(preset.name(), BoundAttribute{&preset, &frame});
    }
    for (size_t index = 0; const std::string& input : function.input()) {
      frame.names[input] = index < call.inputs.size() ? call.inputs[index] : "";
      ++index;
    }
    std::map<std::string_view, std::string> results;
    for (int index = 0; const std::string& output : call.outputs) results[function.output(index++)] = output;
    define_results(function.node(), frame, std::move(results));
    read_nodes(function.mutable_node(), frame, operations);

    // An output that is also an input, or another output, needs a copy.
    for (int index = 0; const std::string& output : call.outputs) {
      const std::string& formal = function.output(index++);
      if (output.empty()) continue;
      const std::string* value = frame.find(formal);
      if (value == nullptr || value->empty()) {
        throw Error({}, "the output '{}' of the function '{}' is never defined", escape_invalid_utf8(formal),
                    call.type);
      }
      if (*value == output && std::ranges::find(call.inputs, output) == call.inputs.end()) continue;
      operations.push_back({.type = "Identity",
                            .version = kIdentityOpset,
                            .inputs = {*value},
                            .outputs = {output},
                            .scope = activation.scope});
    }
  }

  onnx::ModelProto& message_;
  OnnxFunctions functions_;
  OnnxValues values_;
  Model model_{.format = "onnx"};
  NameSet taken_;
  NameSet call_scopes_;
  size_t node_count_ = 0;
  size_t depth_ = 0;
};

}  // namespace

Model read_onnx(const std::string& path, const std::vector<std::string>& outputs) {
  try {
    onnx::ModelProto message = parse_onnx_file(path);
    return OnnxReader(message, path).read(outputs);
  } catch (Error& error) {
    error.locate(whole_file(path));
    throw;
  }
}

}  // namespace hdfg::importing
