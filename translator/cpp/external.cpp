#include "translator/cpp/external.h"

#include <algorithm>

#include "translator/config/fields.h"
#include "translator/cpp/text.h"

namespace hdfg::cpp {
namespace {

class CallPrinter {
 public:
  CallPrinter(const loops::External& external, const loops::Module& module, const TargetConfig& config,
              ExprPrinter& exprs)
      : external_(external), module_(module), config_(config), exprs_(exprs) {}

  std::string print() {
    const RuleValue& whole = external_.call.value;
    if (!whole.is(Form::Call)) refuse("a component's rule must be a call");
    std::vector<std::string> arguments = texts(std::span(whole.args).subspan(1));
    for (const std::string& result : external_.results) {
      if (!passed_.contains(result)) arguments.push_back(result.empty() ? "nullptr" : pointer(result));
    }
    return fmt::format("{}({})", callee(whole.args[0]), joined(arguments));
  }

 private:
  using Form = RuleValue::Form;

  [[noreturn]] void refuse(std::string_view reason) const {
    throw Error(external_.call.at, "in C++, {}", reason);
  }

  /// As in the header of the generated code, so that a C function can take it.
  [[nodiscard]] std::string pointer_type(const std::string& name) const {
    const loops::External::Operand& tensor = external_.tensors.at(name);
    return fmt::format("{}{}*", tensor.is_written ? "" : "const ",
                       config_.types.at(module_.buffer(tensor.buffer).type).interface);
  }

  std::string pointer(const std::string& name) {
    passed_.insert(name);
    const loops::External::Operand& tensor = external_.tensors.at(name);
    const DType type = module_.buffer(tensor.buffer).type;
    std::string own = exprs_.pointer(tensor.buffer, tensor.offset);
    if (exprs_.type(type) != config_.types.at(type).interface)
      return fmt::format("reinterpret_cast<{}>({})", pointer_type(name), own);
    return own;
  }

  std::vector<std::string> texts(std::span<const RuleValue> values) {
    std::vector<std::string> all;
    for (const RuleValue& value : values) all.push_back(text(value));
    return all;
  }

  std::string callee(const RuleValue& value) {
    return value.is(Form::Type) ? exprs_.type(value.type) : text(value);
  }

  std::string text(const RuleValue& value) {
    switch (value.form) {
      case Form::Tensor: return pointer(value.text);
      case Form::Number: return exprs_.literal(value.number, true).text;
      case Form::Size: return exprs_.size(value.size).text;
      case Form::Text: return string_literal(value.text);
      case Form::Literal: return value.text == "None" ? "nullptr" : value.text;
      case Form::Type: return string_literal(name_of(value.type));
      case Form::Keyword: return fmt::format("/*{}=*/{}", value.text, text(value.args[0]));
      case Form::Operator: return operation(value);
      case Form::Call:
        return fmt::format("{}({})", callee(value.args[0]), joined(texts(std::span(value.args).subspan(1))));
      case Form::List:
        if (value.args.empty()) return "nullptr";
        exprs_.runtime_files.insert("external.h");
        return fmt::format("rt::array_of<{}>({{{}}})", item_type(value), joined(texts(value.args)));
      default: refuse("a tensor is a pointer, which has no members or subscripts");
    }
  }

  std::string item_type(const RuleValue& list) {
    const auto is_fraction = [](const RuleValue& item) {
      return item.is(Form::Number) && is_float(item.number.type);
    };
    if (std::ranges::any_of(list.args, is_fraction)) return "double";
    if (list.args.empty()) return "int64_t";
    const RuleValue& first = list.args[0];
    switch (first.form) {
      case Form::Tensor: return pointer_type(first.text);
      case Form::Number: return exprs_.type(first.number.type);
      case Form::Text:
      case Form::Type: return "const char*";
      case Form::List: return item_type(first) + " const*";
      default: return "int64_t";
    }
  }

  /// What is left of one here depends on a run-time size.
  std::string operation(const RuleValue& value) {
    const Op op = value.op;
    if (std::ranges::count(value.args, Form::Tensor, &RuleValue::form) > 0)
      refuse("a tensor is a pointer, and takes no operator; a known scalar is NAME.value");
    if (op == Op::Pow || op == Op::FloorDiv || op == Op::Mod || (op != Op::Select && info(op).symbol.empty()))
      refuse(fmt::format("'{}' takes only sizes, or numbers that are known at translation", info(op).name));
    std::vector<std::string> parts = texts(value.args);
    for (size_t n = 0; n < parts.size(); ++n) {
      if (value.args[n].is(Form::Size) && !value.args[n].size.is_constant()) parts[n] = "(" + parts[n] + ")";
    }
    if (op == Op::Select) return fmt::format("({} ? {} : {})", parts[0], parts[1], parts[2]);
    if (op == Op::Div) return fmt::format("(double({}) / {})", parts[0], parts[1]);
    // `and`, `or` and `not` are C++'s too.
    if (parts.size() == 1) return fmt::format("({} {})", info(op).symbol, parts[0]);
    return fmt::format("({} {} {})", parts[0], info(op).symbol, parts[1]);
  }

  const loops::External& external_;
  const loops::Module& module_;
  const TargetConfig& config_;
  ExprPrinter& exprs_;
  std::set<std::string> passed_;
};

void add_definitions(const std::string& code, const TargetConfig& config, std::set<std::string>& done,
                     std::string& text) {
  for (const auto& [name, definition] : config.definitions) {
    if (!holds_word(code, name) || !done.insert(name).second) continue;
    add_definitions(definition, config, done, text);
    text += definition.substr(0, definition.find_last_not_of('\n') + 1) + "\n\n";
  }
}

}  // namespace

std::string external_call_text(const loops::External& external, const loops::Module& module,
                               const TargetConfig& config, ExprPrinter& exprs) {
  return CallPrinter(external, module, config, exprs).print();
}

std::string definitions_for(const std::string& code, const TargetConfig& config) {
  std::set<std::string> done;
  std::string text;
  add_definitions(code, config, done, text);
  return text;
}

}  // namespace hdfg::cpp
