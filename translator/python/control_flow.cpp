// Loops and branches: as Python's own statements, or as nested functions that the framework calls.
#include <algorithm>

#include "translator/python/body.h"

namespace hdfg::python {
namespace {

/// One statement that gives each variable its value, less those that have it.
std::string move_line(const std::vector<std::string>& variables, const std::vector<Code>& values) {
  std::vector<Code> left;
  std::vector<Code> right;
  for (size_t n = 0; n < variables.size(); ++n) {
    if (variables[n] == values[n].text) continue;
    left.push_back({variables[n]});
    right.push_back(values[n]);
  }
  // They are separate lines unless one would change what a later one reads.
  std::string lines;
  for (size_t n = 0; n < left.size(); ++n) {
    const auto reads_it = [&](const Code& later) { return variables_in(later.text).contains(left[n].text); };
    if (std::any_of(right.begin() + static_cast<std::ptrdiff_t>(n) + 1, right.end(), reads_it)) {
      return assign_line(left, {listed(right)});
    }
    lines += assign_line({left[n]}, right[n]);
  }
  return lines;
}

std::string suite(const std::string& header, const std::string& lines) {
  return header + ":\n" + indented(lines.empty() ? "pass\n" : lines);
}

/// The variable, or `_` if the lines do not mention it.
std::string if_used(const std::string& variable, const std::string& lines) {
  return variables_in(lines).contains(variable) ? variable : "_";
}

std::string nested_function(const std::string& name, const std::string& parameters,
                            const std::string& lines) {
  return suite(fmt::format("def {}({})", name, parameters), lines) + "\n";
}

/// A function of the loop's variable and its carry, which is one value or a tuple.
std::string pass_function(const std::string& name, const std::string& index, const std::string& carry,
                          const std::vector<std::string>& variables, const std::string& lines) {
  std::vector<Code> parts;
  for (const std::string& variable : variables) parts.push_back({if_used(variable, lines)});
  const bool unpacks =
      parts.size() > 1 && std::ranges::any_of(parts, [](const Code& part) { return part.text != "_"; });
  return nested_function(name, if_used(index, lines) + ", " + (parts.size() == 1 ? variables[0] : carry),
                         (unpacks ? assign_line(parts, {carry}) : "") + lines);
}

Code range_arguments(const Code& start, const Code& stop, int64_t step) {
  return {listed({start, stop}) + (step == 1 ? "" : fmt::format(", {}", step))};
}

}  // namespace

bool BodyWriter::threads_state(const arrays::Node& node) const {
  if (dialect_.has_classes()) return false;
  if (const auto* call = node.as<arrays::Call>()) return context_.outline(call->callee).has_state;
  return std::ranges::any_of(arrays::blocks_of(node), [&](const arrays::Block* block) {
    return std::ranges::any_of(block->nodes, [&](const arrays::Node& inner) { return threads_state(inner); });
  });
}

std::vector<std::string> BodyWriter::claim_joined(const arrays::Node& node, Position position) {
  const auto* loop = node.as<arrays::Loop>();
  std::vector<std::string> variables;
  for (size_t n = 0; n < node.outputs.size(); ++n) {
    const bool is_named_inside = loop != nullptr && !function_.value(loop->carried[n]).name.empty();
    variables.push_back(claim(wanted_name(is_named_inside ? loop->carried[n] : node.outputs[n]), position));
  }
  return variables;
}

std::vector<Code> BodyWriter::results(const arrays::Node& node, const arrays::Block& block) {
  std::vector<Code> values;
  for (size_t slot = 0; slot < block.results.size(); ++slot) values.push_back(take(node, &block, slot));
  return values;
}

Code BodyWriter::negation(ValueId condition) {
  const arrays::Node* node = usage_.is_inlined(condition) ? usage_.definition(condition) : nullptr;
  const RuleValue* rule = node != nullptr ? usage_.rule(*node) : nullptr;
  if (rule == nullptr || !rule->is(RuleValue::Form::Operator) ||
      (rule->op != Op::Equal && rule->op != Op::NotEqual)) {
    return {"not " + operand(value(condition), Precedence::Not)};
  }
  RuleValue opposite = *rule;
  opposite.op = rule->op == Op::Equal ? Op::NotEqual : Op::Equal;
  return printer_.print(opposite, operands(*node));
}

Code BodyWriter::bound(const arrays::Node& node, size_t slot, bool is_native) {
  const ValueId id = node.inputs[slot];
  if (const arrays::Node* source = usage_.number_source(id)) {
    const auto* constant = source->as<Constant>();
    const Dim size =
        constant != nullptr ? constant->data.at(0).integer : source->as<arrays::Operation>()->size;
    if (size == 0) return {"0"};
    if (!is_native || printer_.is_python_int(size)) return printer_.size(size);
  }
  if (!is_native) return value(id);
  if (!dialect_.number)
    throw Error(node.at, "this target has no loop whose bounds are known only at run time");
  return dialect_.number.around(value(id));
}

std::string BodyWriter::loop(const arrays::Node& node) {
  const arrays::Loop& loop = *node.as<arrays::Loop>();
  const Template& form = loop.test ? dialect_.while_loop : dialect_.for_loop;
  if (!form) throw Error(node.at, "this target has no '{}' loop", loop.test ? "while" : "for");
  std::string lines = form.is_native() ? native_loop(node) : functional_loop(node, form);
  printer_.loops.erase(loop.index);
  return lines;
}

std::string BodyWriter::native_loop(const arrays::Node& node) {
  const arrays::Loop& loop = *node.as<arrays::Loop>();
  const size_t count = loop.carried.size();
  std::vector<Code> first;
  for (size_t slot = 0; slot < count; ++slot) first.push_back(take(node, nullptr, slot));
  const Code start = bound(node, count, true);
  const Code stop = bound(node, count + 1, true);

  Holders outside = holders_;
  const std::vector<std::string> variables = claim_joined(node, usage_.position(node));
  const std::string index = claim(loop.index, usage_.position(node));
  printer_.loops[loop.index] = {index, true};
  for (size_t n = 0; n < count; ++n) hold(loop.carried[n], variables[n]);
  std::string lines;
  if (loop.test) {
    lines = statements(loop.test->nodes);
    lines += suite("if " + negation(loop.test->results[0]).text, "break");
  }
  lines += statements(loop.body.nodes);
  lines += move_line(variables, results(node, loop.body));

  holders_ = std::move(outside);
  for (size_t n = 0; n < count; ++n) hold(node.outputs[n], variables[n]);
  const Code range = start.text == "0" && loop.step == 1 ? stop : range_arguments(start, stop, loop.step);
  return move_line(variables, first) +
         suite(fmt::format("for {} in range({})", if_used(index, lines), range.text), lines);
}

std::string BodyWriter::functional_loop(const arrays::Node& node, const Template& form) {
  const arrays::Loop& loop = *node.as<arrays::Loop>();
  const size_t count = loop.carried.size();
  const Position position = usage_.position(node);
  std::vector<Code> first;
  for (size_t slot = 0; slot < count; ++slot) first.push_back(take(node, nullptr, slot));
  const Code start = bound(node, count, false);
  const Code stop = bound(node, count + 1, false);

  Holders outside = holders_;
  // The functions are defined before the call reads its arguments.
  const std::string body = claim("body", position - 1);
  const std::string test = loop.test ? claim("test", position - 1) : "";
  const std::string carry = claim("carry", position + 1);
  std::vector<std::string> variables = claim_joined(node, position + 1);
  const std::string index = claim(loop.index, position + 1);
  printer_.loops[loop.index] = {index, false};
  for (size_t n = 0; n < count; ++n) hold(loop.carried[n], variables[n]);
  if (threads_state(node)) {
    variables.emplace_back(kState);
    first.push_back({std::string(kState)});
  }
  std::string lines;
  if (loop.test) {
    const Holders inside = holders_;
    std::string deciding = statements(loop.test->nodes);
    deciding = with_return(deciding, {value(loop.test->results[0])});
    lines = pass_function(test, index, carry, variables, deciding);
    holders_ = inside;
  }
  lines += pass_function(body, index, carry, variables, returning(node, loop.body));
  holders_ = std::move(outside);
  return lines + receiving(node, form.expression({{"test", {test}},
                                                  {"body", {body}},
                                                  {"carried", packed(first)},
                                                  {"start", start},
                                                  {"stop", stop},
                                                  {"step", number_literal(integer_scalar(loop.step))},
                                                  {"range", range_arguments(start, stop, loop.step)}}));
}

std::string BodyWriter::branch(const arrays::Node& node) {
  const ValueId condition = node.inputs[0];
  if (const std::optional<Code> known = size_condition(condition)) {
    return native_branch(node, *known, {"not " + operand(*known, Precedence::Not)});
  }
  if (!dialect_.branch) throw Error(node.at, "this target has no 'if' whose condition reads data");
  return dialect_.branch.is_native() ? native_branch(node, value(condition), negation(condition))
                                     : functional_branch(node);
}

std::string BodyWriter::native_branch(const arrays::Node& node, const Code& condition, const Code& opposite) {
  const arrays::Branch& branch = *node.as<arrays::Branch>();
  const Holders outside = holders_;
  const std::vector<std::string> variables = claim_joined(node, usage_.end(branch.otherwise));
  const auto arm = [&](const arrays::Block& block) {
    holders_ = outside;
    const std::string lines = statements(block.nodes);
    return lines + move_line(variables, results(node, block));
  };
  const std::string then = arm(branch.then);
  const std::string otherwise = arm(branch.otherwise);
  holders_ = outside;
  for (size_t n = 0; n < variables.size(); ++n) hold(node.outputs[n], variables[n]);
  if (then.empty()) return suite("if " + opposite.text, otherwise);
  return suite("if " + condition.text, then) + (otherwise.empty() ? "" : suite("else", otherwise));
}

std::string BodyWriter::functional_branch(const arrays::Node& node) {
  const arrays::Branch& branch = *node.as<arrays::Branch>();
  const Code condition = value(node.inputs[0]);
  Holders outside = holders_;
  const std::string then = claim("then", usage_.position(node) - 1);
  const std::string otherwise = claim("otherwise", usage_.position(node) - 1);
  const Holders inside = holders_;
  const std::string parameters = threads_state(node) ? fmt::format("{0}={0}", kState) : "";
  std::string lines = nested_function(then, parameters, returning(node, branch.then));
  holders_ = inside;
  lines += nested_function(otherwise, parameters, returning(node, branch.otherwise));
  holders_ = std::move(outside);
  return lines +
         receiving(node, dialect_.branch.expression(
                             {{"condition", condition}, {"then", {then}}, {"otherwise", {otherwise}}}));
}

std::string BodyWriter::returning(const arrays::Node& node, const arrays::Block& block) {
  const bool changes_state =
      std::ranges::any_of(block.nodes, [&](const arrays::Node& inner) { return threads_state(inner); });
  const std::string lines = std::string(changes_state ? kCopyState : "") + statements(block.nodes);
  std::vector<Code> values = results(node, block);
  if (threads_state(node)) values.push_back({std::string(kState)});
  return with_return(lines, values);
}

std::string BodyWriter::receiving(const arrays::Node& node, const Code& results) {
  std::vector<Code> names = targets(node);
  if (threads_state(node)) names.push_back({std::string(kState)});
  return assign_line(names, results);
}

}  // namespace hdfg::python
