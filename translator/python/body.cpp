#include "translator/python/body.h"

#include <algorithm>
#include <limits>

namespace hdfg::python {
namespace {

using arrays::Primitive;

void collect_literals(const RuleValue& value, Identifiers& names) {
  if (value.is(RuleValue::Form::Literal)) collect_variables(value.text, names);
  for (const RuleValue& part : value.args) collect_literals(part, names);
}

/// Frameworks read a bare integer as one of their default width.
bool is_small(const Scalar& value) {
  if (!is_integer(value.type)) return true;
  const int64_t least = info(value.type).is_signed ? std::numeric_limits<int32_t>::min() : 0;
  return value.integer >= least && value.integer <= std::numeric_limits<int32_t>::max();
}

/// A name for a temporary, after what made it.
std::string_view noun_for(const arrays::Operation& operation, DType type) {
  if (type == DType::Bool) return "mask";
  switch (operation.primitive) {
    case Primitive::Arange: return "index";
    case Primitive::Full: return "filled";
    case Primitive::Slice:
    case Primitive::DynamicSlice: return "part";
    case Primitive::Pad: return "padded";
    case Primitive::Take:
    case Primitive::Gather: return "picked";
    case Primitive::Sum: return "total";
    case Primitive::Max: return "largest";
    case Primitive::Min: return "least";
    case Primitive::MatMul:
    case Primitive::Einsum: return "product";
    default: return type == DType::I64 ? "index" : "value";
  }
}

/// `x[t]` is `x_t`, and an update keeps its tensor's name.
std::string suffix_for(const arrays::Operation& cut) {
  if (cut.primitive == Primitive::UpdateSlice || cut.primitive == Primitive::DynamicUpdateSlice) return "";
  for (const arrays::Cut& axis : cut.cuts) {
    const Atom* index = axis.start.as_atom();
    if (!axis.count && index != nullptr && index->kind == Atom::Kind::Index) return "_" + index->name;
  }
  return "_part";
}

}  // namespace

BodyWriter::BodyWriter(Context& context, arrays::FunctionId function, Draft& draft)
    : context_(context),
      dialect_(context.dialect),
      function_(context.module.function(function)),
      outline_(context.outline(function)),
      draft_(draft),
      usage_(function_, context.config, dialect_,
             [&](const arrays::Call& call) { return context.outline(call.callee).has_state; }),
      ownership_(function_, usage_, dialect_),
      printer_(context, &draft),
      globals_(context.globals) {
  arrays::for_each_node(function_.nodes, [&](const arrays::Node& node) {
    if (const RuleValue* rule = usage_.rule(node)) collect_literals(*rule, globals_);
    if (const auto* call = node.as<arrays::Call>()) globals_.insert(context.callees.at(call->callee).name);
  });
}

std::string BodyWriter::receive(ValueId id, const std::string& name) {
  Identifiers taken = globals_;
  for (const auto& [variable, holder] : holders_) taken.insert(variable);
  hold(id, variable_name(name, taken));
  return variables_[id];
}

std::string BodyWriter::wanted_name(ValueId id) const {
  const arrays::Value& named = function_.value(id);
  if (!named.name.empty()) return named.name;
  const arrays::Node* node = usage_.definition(id);
  if (node == nullptr) return "value";
  const auto* operation = node->as<arrays::Operation>();
  if (operation != nullptr && !operation->cuts.empty() && !node->inputs.empty()) {
    const std::string& whole = function_.value(node->inputs[0]).name;
    if (!whole.empty()) return whole + suffix_for(*operation);
  }
  if (operation != nullptr) return std::string(noun_for(*operation, named.type));
  return node->as<Constant>() != nullptr ? "table" : "value";
}

std::string BodyWriter::claim(const std::string& wanted, Position position) {
  const std::string stem = variable_name(wanted, globals_);
  for (int count = 1;; ++count) {
    std::string name = count == 1 ? stem : fmt::format("{}{}{}", stem, stem.ends_with('_') ? "" : "_", count);
    const auto holder = holders_.find(name);
    const bool is_free = holder == holders_.end()
                             ? !globals_.contains(name)
                             : holder->second != kReserved && !usage_.is_live_after(holder->second, position);
    if (!is_free) continue;
    holders_[name] = kReserved;
    return name;
  }
}

void BodyWriter::hold(ValueId id, const std::string& variable) {
  holders_[variable] = id;
  variables_[id] = variable;
}

std::vector<Code> BodyWriter::targets(const arrays::Node& node) {
  const std::vector<const arrays::Block*> blocks = arrays::blocks_of(node);
  const Position position = blocks.empty() ? usage_.position(node) : usage_.end(*blocks.back()) + 1;
  std::vector<Code> names;
  for (const ValueId output : node.outputs) {
    names.push_back({usage_.uses(output).empty() ? "_" : claim(wanted_name(output), position)});
  }
  for (size_t n = 0; n < names.size(); ++n) {
    if (names[n].text != "_") hold(node.outputs[n], names[n].text);
  }
  return names;
}

Code BodyWriter::value(ValueId id) {
  const arrays::Node* source = usage_.number_source(id);
  const DType type = function_.value(id).type;
  if (!usage_.is_inlined(id)) {
    return source != nullptr ? typed(dialect_.scalar, {variables_.at(id)}, type) : Code{variables_.at(id)};
  }
  const arrays::Node& node = *usage_.definition(id);
  const std::optional<Code> size = node.is(Primitive::Cast) != nullptr ? number(id) : std::nullopt;
  return size ? typed(dialect_.scalar, *size, type) : expression(node);
}

std::optional<Code> BodyWriter::number(ValueId id) {
  const arrays::Node* source = usage_.number_source(id);
  if (source == nullptr) return std::nullopt;
  if (const auto* constant = source->as<Constant>()) {
    const Scalar value = constant->data.at(0);
    if (!is_small(value)) return std::nullopt;
    return usage_.is_inlined(id) ? printer_.number(value) : Code{variables_.at(id)};
  }
  const Dim& size = source->as<arrays::Operation>()->size;
  return printer_.is_python_int(size) ? std::optional(printer_.size(size)) : std::nullopt;
}

std::optional<Code> BodyWriter::size_condition(ValueId id) {
  const arrays::Node* node = usage_.is_inlined(id) ? usage_.definition(id) : nullptr;
  if (node == nullptr || function_.value(id).type != DType::Bool) return std::nullopt;
  if (node->as<Constant>() != nullptr) return number(id);
  const arrays::Operation* operation = node->is(Primitive::Elementwise);
  if (operation == nullptr || operation->op > Op::GreaterEqual) return std::nullopt;
  std::vector<Code> parts;
  for (const ValueId input : node->inputs) {
    const bool is_size = function_.value(input).type == DType::I64;
    const std::optional<Code> part = is_size ? number(input) : size_condition(input);
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  if (operation->op == Op::Not) return Code{"not " + operand(parts[0], Precedence::Not), Precedence::Not};
  const bool starts_with_constant = usage_.definition(node->inputs[0])->as<Constant>() != nullptr;
  return infix(operation->op, parts[0], parts[1], starts_with_constant);
}

Code BodyWriter::device() {
  // A caller may pass a scalar from another device.
  const bool is_top = &function_ == &context_.module.function(context_.module.top);
  for (const bool takes_scalar : {false, is_top}) {
    for (const auto* ports : {&function_.arguments, &function_.variables}) {
      for (const arrays::Port& port : *ports) {
        if (!variables_.contains(port.incoming) ||
            (!takes_scalar && function_.value(port.incoming).shape.empty()))
          continue;
        // Its variable may have passed to another tensor, which is as good, or to a loop.
        const auto holder = holders_.find(variables_.at(port.incoming));
        if (holder != holders_.end() && holder->second == kReserved) continue;
        return dialect_.device.around({variables_.at(port.incoming)});
      }
    }
  }
  if (is_top) return {"None"};
  draft_.takes_device = true;
  return {std::string(kDevice)};
}

Code BodyWriter::typed(const Template& form, const Code& data, DType type) {
  Template::Fields fields = {{"x", data}, {"type", printer_.type(type)}};
  if (form.text().find("${device}") != std::string::npos) fields.emplace(kDevice, device());
  return form.expression(fields);
}

Operands BodyWriter::operands(const arrays::Node& node) {
  return {.tensor = [this, &node](size_t slot) { return value(node.inputs[slot]); },
          .number = [this, &node](size_t slot) { return number(node.inputs[slot]); },
          .device = [this] { return device(); },
          .texts_vary = node.as<arrays::External>() != nullptr};
}

Code BodyWriter::expression(const arrays::Node& node) {
  if (node.as<Constant>() != nullptr) return constant(node);
  if (node.as<arrays::Call>() != nullptr) return invocation(node);
  const RuleValue& rule = *usage_.rule(node);
  Operands given = operands(node);
  if (node.is(Primitive::Check) != nullptr && rule.is(RuleValue::Form::Call) &&
      dialect_.takes_numbers.contains(rule.args[0].text)) {
    if (const std::optional<Code> holds = size_condition(node.inputs[0]))
      given.tensor = [holds](size_t) { return *holds; };
  }
  const Code code = printer_.print(rule, given);
  return ownership_.is_copied_view(node) ? dialect_.copy.around(code) : code;
}

Code BodyWriter::constant(const arrays::Node& node) {
  const Tensor& data = node.as<Constant>()->data;
  const std::string& name = function_.value(node.outputs[0]).name;
  if (data.rank() == 0) {
    const Code bare = printer_.number(data.at(0), name);
    return usage_.is_inlined(node.outputs[0]) ? typed(dialect_.scalar, bare, data.type()) : bare;
  }
  if (!is_stored(data)) return typed(dialect_.constant, tensor_literal(data), data.type());
  const std::string stem = attribute_name(name.empty() ? "table" : name, {});
  std::string key = stem;
  for (int count = 2; context_.constants.try_emplace(key, data).first->second != data; ++count) {
    key = fmt::format("{}_{}", stem, count);
  }
  const Code stored = printer_.hole({.literal = string_literal(key), .hint = stem + "_key"});
  return typed(dialect_.constant, call(kConstantReader, {stored}), data.type());
}

Code BodyWriter::invocation(const arrays::Node& node) {
  const arrays::FunctionId id = node.as<arrays::Call>()->callee;
  const Outline& inner = context_.outline(id);
  const Callee& callee = context_.callees.at(id);
  const Member* instance = outline_.instance(node);
  std::vector<Code> arguments;
  if (!dialect_.has_classes()) {
    if (inner.has_params) arguments.push_back({"params" + instance->access});
    if (inner.has_state || inner.has_consts) arguments.push_back({std::string(kState) + instance->access});
  }
  for (const ValueId input : node.inputs) arguments.push_back(value(input));
  if (callee.takes_device) arguments.push_back(device());
  for (const Hole& size : callee.call) arguments.push_back({size.hint + "=" + printer_.hole(size).text});
  return call(inner.is_class ? "self" + instance->access : callee.name, arguments);
}

Code BodyWriter::take(const arrays::Node& node, const arrays::Block* block, size_t slot) {
  const Code code = value(block != nullptr ? block->results[slot] : node.inputs[slot]);
  return ownership_.needs_copy(node, block, slot) ? dialect_.copy.around(code) : code;
}

std::string BodyWriter::statements(const std::vector<arrays::Node>& nodes) {
  std::string lines;
  for (const arrays::Node& node : nodes) {
    if (usage_.is_statement(node)) lines += statement(node);
  }
  return lines;
}

std::string BodyWriter::statement(const arrays::Node& node) {
  if (node.as<arrays::Loop>() != nullptr) return loop(node);
  if (node.as<arrays::Branch>() != nullptr) return branch(node);
  if (usage_.is_assignment(node)) return assignment(node);
  const Code code = expression(node);
  std::vector<Code> names = targets(node);
  if (const auto* external = node.as<arrays::External>()) {
    std::vector<Code> given;
    for (const int result : external->results) {
      given.push_back(result < 0 ? Code{"_"} : names[static_cast<size_t>(result)]);
    }
    names = given;
  }
  const auto* call = node.as<arrays::Call>();
  if (call != nullptr && threads_state(node)) {
    names.push_back({std::string(kState) + outline_.instance(node)->access});
  }
  const bool is_bound = dialect_.bind && names.size() == 1 && usage_.rule(node) != nullptr;
  if (!is_bound) return assign_line(names, code);
  return assign_line(names, dialect_.bind.expression({{"x", code}, {"name", string_literal(names[0].text)}}));
}

std::string BodyWriter::assignment(const arrays::Node& node) {
  const ValueId base = node.inputs[0];
  const ValueId output = node.outputs[0];
  const Code first = take(node, nullptr, 0);
  const bool has_variable = !usage_.is_inlined(base) && holders_.contains(variables_.at(base));
  const std::string& name = function_.value(output).name;
  const Position position = usage_.position(node);
  // The statement itself still reads the other variables, and reads this one as it was before any copy.
  const auto is_read_here = [&](const Use& use) {
    return use.position == position && (use.node != &node || use.slot != 0);
  };
  const bool keeps_variable =
      has_variable && !usage_.is_live_after(base, position) &&
      (name.empty() || name == function_.value(base).name) &&
      (first.text == variables_.at(base) || std::ranges::none_of(usage_.uses(base), is_read_here));
  const std::string variable =
      keeps_variable ? variables_.at(base) : claim(wanted_name(output), position - 1);

  const RuleValue& rule = *usage_.rule(node);
  Operands place = operands(node);
  place.tensor = [&](size_t slot) { return slot == 0 ? Code{variable} : value(node.inputs[slot]); };
  const RuleValue& given = rule.args[2];
  const bool may_be_bare = given.is(RuleValue::Form::Tensor) && dialect_.takes_numbers.contains("assign");
  const std::optional<Code> bare =
      may_be_bare ? number(node.inputs[static_cast<size_t>(given.input)]) : std::nullopt;
  const Code target = printer_.print(rule.args[1], place);
  const std::string line = assign_line({target}, bare ? *bare : printer_.print(given, place));
  hold(output, variable);
  return first.text == variable ? line : assign_line({{variable}}, first) + line;
}

std::string assign_line(const std::vector<Code>& targets, const Code& value) {
  const bool is_wanted = std::ranges::any_of(targets, [](const Code& target) { return target.text != "_"; });
  return (is_wanted ? listed(targets) + " = " : "") + value.text + "\n";
}

std::string with_return(std::string lines, const std::vector<Code>& results) {
  const std::string all = results.empty() ? "()" : listed(results);
  const size_t last = lines.size() < 2 ? 0 : lines.rfind('\n', lines.size() - 2) + 1;
  if (std::string_view(lines).substr(last).starts_with(all + " = ")) {
    return lines.replace(last, all.size() + 2, "return");
  }
  return lines + "return " + all + "\n";
}

}  // namespace hdfg::python
