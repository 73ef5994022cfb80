#include "translator/cpp/statements.h"

#include <algorithm>
#include <array>
#include <utility>

#include "hdfg/arithmetic.h"
#include "translator/cpp/external.h"

namespace hdfg::cpp {
namespace {

using namespace loops;

/// `not condition`, as one would write it.
Expr opposite(const Expr& condition) {
  const Op op = condition->op;
  if (op == Op::And || op == Op::Or) {
    return apply(op == Op::And ? Op::Or : Op::And,
                 {opposite(condition->args[0]), opposite(condition->args[1])});
  }
  // With NaN, neither `a < b` nor `a >= b` holds.
  if (!is_comparison(op) || !is_discrete(condition->args[0]->type)) return apply(Op::Not, {condition});
  constexpr std::array kOpposites = {Op::NotEqual, Op::Equal,     Op::GreaterEqual,
                                     Op::Greater,  Op::LessEqual, Op::Less};
  return apply(kOpposites[static_cast<size_t>(op) - static_cast<size_t>(Op::Equal)], condition->args);
}

/// Whether the statement declares something that the rest of its body has not used.
bool is_unused(const Statement& statement, const Used& used) {
  if (const auto* bind = statement.as<Bind>()) return !used.indices.contains(bind->index);
  if (const auto* declare = statement.as<Declare>()) return !used.buffers.contains(declare->local);
  if (const auto* slice = statement.as<Slice>()) return !used.buffers.contains(slice->slice);
  const auto* reduction = statement.as<VectorReduce>();
  return reduction != nullptr && !used.buffers.contains(reduction->result);
}

/// Whether the step past the loop's last value could leave 64 bits.
bool may_overflow(const For& loop) {
  constexpr int64_t kLimit = int64_t{1} << 61;
  const auto is_wild = [](const Expr& bound) {
    const std::optional<Dim> dim = as_dim(bound);
    return !dim || dim->offset() > kLimit || dim->offset() < -kLimit;
  };
  return (loop.step != 1 || loop.downward) &&
         (loop.step > kLimit || is_wild(loop.range.begin) || is_wild(loop.range.end));
}

}  // namespace

Code StatementPrinter::print(const Body& body) {
  names_.open_scope();
  Code code = print_in_scope(body);
  names_.close_scope();
  return code;
}

Code StatementPrinter::print_in_scope(const Body& body, const std::function<void(Code&)>& ending) {
  Code code;
  std::vector<size_t> first_lines;
  for (const Statement& statement : body) {
    first_lines.push_back(code.size());
    std::visit([&](const auto& op) { this->add(code, op); }, statement.op);
  }
  if (ending) ending(code);
  for (size_t n = 0; n < body.size(); ++n) {
    if (is_unused(body[n], names_.used)) code.prepend_to(first_lines[n], "[[maybe_unused]] ");
  }
  return code;
}

StatementPrinter::Lambda StatementPrinter::print_lambda(const std::vector<std::string>& indices,
                                                        const Body& body,
                                                        const std::function<void(Code&)>& ending) {
  names_.open_scope();
  Lambda lambda;
  for (const std::string& index : indices)
    lambda.parameters.push_back("int64_t " + names_.declare_index(index));
  lambda.body = print_in_scope(body, ending);
  for (size_t n = 0; n < indices.size(); ++n) {
    if (!names_.used.indices.contains(indices[n])) lambda.parameters[n] = "int64_t";
  }
  names_.close_scope();
  return lambda;
}

void StatementPrinter::add_call(Code& code, const std::string& call, Lambda lambda, bool can_fail,
                                std::string_view attribute) {
  const std::string head = fmt::format("{}, [=]({}){}", call, joined(lambda.parameters), attribute);
  if (!can_fail) return code.block(head, lambda.body, ");");
  lambda.body.add("return 0;");
  code.block("if (const int status = " + head, lambda.body, ")) return status;");
}

std::string StatementPrinter::lanes_call(const std::string& function, const Lanes& lanes) {
  exprs_.runtime_files.insert("lanes.h");
  return fmt::format("{}<{}{}>({}, {}", function, exprs_.type(lanes.widest),
                     lanes.parts == 1 ? "" : fmt::format(", {}", lanes.parts),
                     exprs_.print(lanes.range.begin).text, exprs_.print(lanes.range.end).text);
}

std::string StatementPrinter::count_of(BufferId buffer) {
  return exprs_.size(product(module_.buffer(buffer).shape)).text;
}

void StatementPrinter::add(Code& code, const Declare& declare) {
  const bool is_vector = module_.buffer(declare.local).is_vector;
  const std::string value =
      (is_vector ? exprs_.exact(declare.value, true) : exprs_.print(declare.value)).text;
  code.line("{}{} {} = {};", declare.is_mutable ? "" : "const ",
            is_vector ? "auto" : exprs_.type(declare.value->type), names_.declare_buffer(declare.local),
            value);
}

void StatementPrinter::add(Code& code, const Array& array) {
  code.line("{}{} {}[{}]{};", array.is_shared ? "__shared__ " : "",
            exprs_.type(module_.buffer(array.buffer).type), names_.declare_buffer(array.buffer),
            count_of(array.buffer), array.is_shared ? "" : " = {}");
}

void StatementPrinter::add(Code& code, const Bind& bind) {
  code.line("const int64_t {} = {};", names_.declare_index(bind.index), exprs_.size(bind.value).text);
}

void StatementPrinter::add(Code& code, const Slice& slice) {
  code.line("{}* const {} = {};", exprs_.type(module_.buffer(slice.slice).type),
            names_.declare_buffer(slice.slice), exprs_.pointer(slice.whole, slice.offset));
}

void StatementPrinter::add(Code& code, const Store& store) {
  const Expr& value = store.value;
  if (!store.target->args.empty() && exprs_.varies(store.target)) {
    return code.line("lanes.store({}, {});", exprs_.lane_address(store.target), exprs_.print(value).text);
  }
  const std::string symbol = exprs_.operator_of(value);
  const bool is_update =
      value->op >= Op::Add && value->op <= Op::Div && !symbol.empty() && value->args[0] == store.target;
  if (value == store.target) return;
  code.line("{} {}= {};", exprs_.element(store.target), is_update ? symbol : "",
            exprs_.print(is_update ? value->args[1] : value).text);
}

void StatementPrinter::add(Code& code, const Require& require) {
  const std::string status = first_failure_ == kNone ? std::to_string(kFirstFailure + require.failure)
                             : require.failure == first_failure_
                                 ? "first_failure"
                                 : fmt::format("first_failure + {}", require.failure - first_failure_);
  code.line("if ({}) return {};", exprs_.print(opposite(require.condition)).text,
            is_on_device_ ? "rt::fail(failure, " + status + ")" : status);
}

std::string StatementPrinter::loop_head(const For& loop, const std::string& index) {
  const Range& range = loop.range;
  const auto bound = [&](const Expr& expr) { return exprs_.print(expr).text; };
  if (may_overflow(loop)) {
    return fmt::format("for ([[maybe_unused]] const int64_t {} : rt::Steps({}, {}, {}))", index,
                       bound(range.begin), bound(range.end), loop.downward ? -loop.step : loop.step);
  }
  const std::string first = bound(loop.downward ? apply(Op::Sub, {range.end, poly(1)}) : range.begin);
  const std::string limit = loop.downward ? ">= " + bound(range.begin) : "< " + bound(range.end);
  const char sign = loop.downward ? '-' : '+';
  const std::string step = loop.step == 1 ? fmt::format("{0}{0}{1}", sign, index)
                                          : fmt::format("{} {}= {}", index, sign, loop.step);
  return fmt::format("for (int64_t {0} = {1}; {0} {2}; {3})", index, first, limit, step);
}

void StatementPrinter::add(Code& code, const For& loop) {
  names_.open_scope();
  const std::string head = loop_head(loop, names_.declare_index(loop.range.index));
  code.block(head, print_in_scope(loop.body));
  names_.close_scope();
}

void StatementPrinter::add(Code& code, const Break& /*leave*/) { code.add("break;"); }

void StatementPrinter::add(Code& code, const If& branch) {
  const Code then = print(branch.then);
  const Code otherwise = print(branch.otherwise);
  const std::string head =
      fmt::format("if ({})", exprs_.print(then.empty() ? opposite(branch.condition) : branch.condition).text);
  if (branch.otherwise.empty() && branch.then.size() == 1 && branch.then[0].as<Break>() != nullptr)
    return code.add(head + " break;");
  code.block(head, then.empty() ? otherwise : then);
  if (!then.empty() && !otherwise.empty()) code.otherwise(otherwise);
}

void StatementPrinter::add(Code& code, const VectorFor& loop) {
  const std::string call = lanes_call("rt::for_lanes", loop.lanes);
  const std::string outer = std::exchange(exprs_.vector_index, loop.lanes.range.index);
  Lambda lambda = print_lambda({loop.lanes.range.index}, loop.body);
  exprs_.vector_index = outer;
  lambda.parameters.emplace_back(lambda.body.empty() ? "auto" : "auto lanes");
  add_call(code, call, std::move(lambda), can_fail(loop.body), " HDFG_BODY");
}

void StatementPrinter::add(Code& code, const VectorReduce& loop) {
  const DType type = loop.term->type;
  const std::string call =
      fmt::format("const {} {} = {}, {}", exprs_.type(type), names_.declare_buffer(loop.result),
                  lanes_call(config_.reductions.at(loop.reduction), loop.lanes),
                  exprs_.literal(identity(loop.reduction, type), true).text);
  const std::string outer = std::exchange(exprs_.vector_index, loop.lanes.range.index);
  Lambda lambda = print_lambda({loop.lanes.range.index}, loop.body, [&](Code& body) {
    body.line("return {};", exprs_.exact(loop.term, true).text);
  });
  exprs_.vector_index = outer;
  lambda.parameters.emplace_back("auto lanes");
  add_call(code, call, std::move(lambda), false, " HDFG_BODY");
}

void StatementPrinter::add(Code& code, const Parallel& loop) {
  exprs_.runtime_files.insert("parallel.h");
  const std::string call =
      fmt::format("rt::parallel({}, /*cycles=*/{}, {}, /*grain=*/{}", names_.index(kWorkers),
                  exprs_.print(loop.cycles).text, exprs_.size(loop.count).text, loop.grain);
  add_call(code, call, print_lambda({loop.first, loop.last, loop.worker}, loop.body), can_fail(loop.body));
}

std::string StatementPrinter::runtime_name(const RuntimeName& name) {
  if (name.name.empty()) return "";
  std::vector<std::string> parameters;
  for (const auto& parameter : name.parameters) {
    const auto* type = std::get_if<DType>(&parameter);
    parameters.push_back(type != nullptr ? exprs_.type(*type) : std::to_string(std::get<int64_t>(parameter)));
  }
  return "rt::" + name.name + (parameters.empty() ? "" : "<" + joined(parameters) + ">");
}

std::string StatementPrinter::arguments_text(const std::vector<Argument>& arguments) {
  std::vector<std::string> texts;
  for (const Argument& argument : arguments) {
    std::string text = argument.label.empty() ? "" : "/*" + argument.label + "=*/";
    if (const auto* size = std::get_if<Dim>(&argument.value)) text += exprs_.size(*size).text;
    if (const auto* expr = std::get_if<Expr>(&argument.value)) text += exprs_.exact(*expr, false).text;
    if (const auto* pointer = std::get_if<Pointer>(&argument.value))
      text += exprs_.pointer(pointer->buffer, pointer->offset);
    if (const auto* record = std::get_if<Record>(&argument.value))
      text += runtime_name(record->type) + "{" + arguments_text(record->fields) + "}";
    texts.push_back(std::move(text));
  }
  return joined(texts);
}

void StatementPrinter::add(Code& code, const Routine& routine) {
  exprs_.runtime_files.insert(routine.file);
  const std::string call = runtime_name(routine.callee) + "(" + arguments_text(routine.arguments);
  if (routine.gives_status) return code.line("if (const int status = {})) return status;", call);
  if (routine.body.empty()) return code.add(call + ");");
  const bool has_lanes = !routine.lane_index.empty();
  names_.open_scope();
  std::vector<std::string> given;
  if (has_lanes) given.emplace_back("auto lanes");
  for (const BufferId id : routine.given) {
    const Buffer& buffer = module_.buffer(id);
    const std::string type = buffer.is_vector ? "auto" : exprs_.type(buffer.type);
    given.push_back((buffer.storage == Storage::Local ? type + " " : "const " + type + "* ") +
                    names_.declare_buffer(id));
  }
  const std::string outer = std::exchange(exprs_.vector_index, routine.lane_index);
  Lambda lambda = print_lambda(routine.indices, routine.body);
  exprs_.vector_index = outer;
  names_.close_scope();
  lambda.parameters.insert(lambda.parameters.end(), given.begin(), given.end());
  add_call(code, call, std::move(lambda), can_fail(routine.body), has_lanes ? " HDFG_BODY" : "");
}

void StatementPrinter::add(Code& code, const Copy& copy) {
  const std::string to = exprs_.pointer(copy.to, 0);
  const std::string from = exprs_.pointer(copy.from, 0);
  if (exprs_.is_away_from_tensors)
    return code.line("{}.copy({}, {}, {});", names_.index(kPlatform), to, from, count_of(copy.to));
  if (product(module_.buffer(copy.to).shape) == 1) return code.line("{}[0] = {}[0];", to, from);
  code.line("rt::copy({}, {}, {});", to, from, count_of(copy.to));
}

void StatementPrinter::add(Code& code, const Clear& clear) {
  code.line("{}clear({}, {});", exprs_.is_away_from_tensors ? names_.index(kPlatform) + "." : "rt::",
            exprs_.pointer(clear.buffer, 0), count_of(clear.buffer));
}

void StatementPrinter::add(Code& code, const External& external) {
  code.line("{};", external_call_text(external, module_, config_, exprs_));
}

void StatementPrinter::add(Code& code, const Comment& comment) { code.comment(comment.text); }

}  // namespace hdfg::cpp
