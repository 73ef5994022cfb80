#include <fmt/format.h>

#include "translator/arrays/ir.h"

namespace hdfg::arrays {
namespace {

std::string cut_text(const Cut& cut) {
  if (!cut.count) return to_string(cut.start);
  return fmt::format("{} +: {}{}", to_string(cut.start), to_string(*cut.count),
                     cut.step == 1 ? "" : fmt::format(" by {}", cut.step));
}

std::string operation_text(const Operation& operation) {
  const Primitive primitive = operation.primitive;
  std::string text(primitive == Primitive::Elementwise ? info(operation.op).name : info(primitive).name);
  std::vector<std::string> parts;
  for (const int64_t axis : operation.axes) parts.push_back(std::to_string(axis));
  for (const Cut& cut : operation.cuts) parts.push_back(cut_text(cut));
  if (!operation.before.empty()) parts.push_back(hdfg::to_string(operation.before));
  if (!operation.after.empty()) parts.push_back(hdfg::to_string(operation.after));
  if (primitive == Primitive::Full || primitive == Primitive::Pad)
    parts.push_back(to_string(operation.value));
  if (primitive == Primitive::Size) parts.push_back(to_string(operation.size));
  if (primitive == Primitive::Conv) {
    parts.push_back(fmt::format("strides {}, dilations {}, groups {}", fmt::join(operation.strides, " "),
                                fmt::join(operation.dilations, " "), to_string(operation.groups)));
  }
  if (!operation.text.empty()) parts.push_back(operation.text);
  return parts.empty() ? text : fmt::format("{}[{}]", text, fmt::join(parts, ", "));
}

class FunctionPrinter {
 public:
  FunctionPrinter(const Function& function, std::string& text) : function_(function), text_(text) {}

  void print(FunctionId id) {
    text_ += fmt::format("function {} {}\n", id, function_.signature->component);
    for (const std::vector<Port>* ports : {&function_.arguments, &function_.variables}) {
      for (const Port& port : *ports) {
        if (port.incoming != kNone) text_ += fmt::format("  takes {}\n", typed({port.incoming}));
      }
    }
    print({function_.nodes, results_of(function_)}, "  ");
  }

 private:
  [[nodiscard]] std::string names(const std::vector<ValueId>& ids) const {
    std::vector<std::string> parts;
    parts.reserve(ids.size());
    for (const ValueId id : ids) parts.push_back(fmt::format("{}%{}", function_.value(id).name, id));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  [[nodiscard]] std::string typed(const std::vector<ValueId>& ids) const {
    std::string text;
    for (const ValueId id : ids) {
      const Value& value = function_.value(id);
      text +=
          fmt::format("{}{}: {}", text.empty() ? "" : ", ", names({id}), describe(value.type, value.shape));
    }
    return text;
  }

  [[nodiscard]] std::string head(const Node& node) const {
    if (const auto* operation = node.as<Operation>()) return operation_text(*operation);
    if (const auto* constant = node.as<Constant>())
      return constant->data.rank() == 0 ? to_string(constant->data.at(0)) : "constant";
    if (const auto* call = node.as<Call>()) return fmt::format("call[{}, {}]", call->callee, node.name);
    if (const auto* external = node.as<External>()) return fmt::format("external[{}]", external->component);
    if (const auto* loop = node.as<Loop>())
      return fmt::format("loop[{}, step {}, {}]", loop->index, loop->step, names(loop->carried));
    return "branch";
  }

  void print(const Block& block, const std::string& indent) {
    for (const Node& node : block.nodes) {
      text_ += fmt::format("{}{}{}{}{}\n", indent, typed(node.outputs), node.outputs.empty() ? "" : " = ",
                           head(node), node.inputs.empty() ? "" : "(" + names(node.inputs) + ")");
      for (const Block* inner : blocks_of(node)) print(*inner, indent + "  ");
    }
    text_ += fmt::format("{}gives {}\n", indent, names(block.results));
  }

  const Function& function_;
  std::string& text_;
};

}  // namespace

std::string to_string(const Module& module) {
  std::string text;
  for (const FunctionId id : callees_first(module)) FunctionPrinter(module.function(id), text).print(id);
  return text;
}

}  // namespace hdfg::arrays
