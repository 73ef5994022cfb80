// The part of Elaborator for names, operators, lists, reductions and built-in functions.
#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>

#include "hdfg/arithmetic.h"
#include "hdfg/facts.h"
#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

constexpr size_t kMaxListLength = 1'000'000;

std::optional<double> named_constant(const std::string& name) {
  if (name == "pi") return std::numbers::pi;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names = {"clip", "len", "sum", "prod", "mean", "any", "all"};
  names.insert(names.end(), kQueries.begin(), kQueries.end());
  for (const OpInfo& row : all_ops()) {
    if (row.arity > 0 && row.symbol.empty()) names.emplace_back(row.name);
  }
  for (const DTypeInfo& row : all_types()) names.emplace_back(row.name);
  return names;
}

void check_count(const Syntax& call, size_t least, bool or_more) {
  const size_t count = call.args.size() - 1;
  if (count == least || (or_more && count > least)) return;
  const std::string& name = call.args[0].text;
  throw Error(call.at, "'{}' takes {}{} argument{}, not {}{}", name, least, or_more ? " or more" : "",
              least == 1 ? "" : "s", count,
              parse_reduction(name) ? fmt::format("; a reduction is written {}[k](x[k])", name) : "");
}

}  // namespace

Elaborator::Within::Within(Elaborator& elaborator, Scope& scope)
    : elaborator_(elaborator),
      scope_(std::exchange(elaborator.scope_, &scope)),
      first_visible_(std::exchange(elaborator.first_visible_, elaborator.locals_.size())) {}

Elaborator::Within::~Within() {
  elaborator_.scope_ = scope_;
  elaborator_.first_visible_ = first_visible_;
}

Term Elaborator::value(const Syntax& syntax) {
  try {
    Term term = dispatch(syntax);
    if (!in_index_ || !is_integer(term.type)) return term;
    if (term.expr->op == Op::Read || term.expr->op == Op::Cast) term.expr = builder_.fold_known(term.expr);
    if (term.untyped || term.type == DType::I64) return term;
    const std::optional<Dim> size = as_size(term.expr);
    if (size && !size->is_constant()) {
      builder_.require(apply(Op::Equal, {cast(DType::I64, term.expr), poly(*size)}), syntax.at, [&] {
        return fmt::format("the size {} does not fit in {}", to_string(*size), name_of(term.type));
      });
    }
    return {size ? poly(*size) : cast(DType::I64, term.expr), DType::I64, term.shape};
  } catch (Error& error) {
    error.locate(syntax.at);
    throw;
  }
}

Term Elaborator::index_value(const Syntax& syntax) {
  const bool before = std::exchange(in_index_, true);
  Term term = value(syntax);
  in_index_ = before;
  return term;
}

Term Elaborator::plain_value(const Syntax& syntax) {
  const bool before = std::exchange(in_index_, false);
  Term term = value(syntax);
  in_index_ = before;
  return term;
}

Term Elaborator::dispatch(const Syntax& syntax) {
  std::vector<Term> items;
  switch (syntax.form) {
    case Form::Number: {
      Term literal = untyped_term(constant(syntax.number));
      literal.is_literal = true;
      return literal;
    }
    case Form::Name: return name_value(syntax);
    case Form::Operator: return operator_value(syntax);
    case Form::Comparison: return comparison(syntax);
    case Form::Conditional: return conditional(syntax);
    case Form::Call: return function(syntax);
    case Form::Subscript: return subscript(syntax);
    case Form::Reduction: return reduction(syntax);
    case Form::Comprehension: comprehend(syntax, 0, items); return list_of(std::move(items), syntax.at);
    case Form::List:
      for (const Syntax& item : syntax.args) {
        if (!item.is(Form::Spread)) {
          items.push_back(value(item));
          continue;
        }
        for (Term& element : elements(value(item.args[0]), item.at)) items.push_back(std::move(element));
      }
      return list_of(std::move(items), syntax.at);
    case Form::String:
      throw Error(syntax.at, "a string can only be compared with another, or passed as a 'str' param");
    case Form::Attribute:
      throw Error(syntax.at, "'{}' is not a value; sizes come from the dimensions that a declaration names",
                  dotted_name(syntax));
    default: throw Error(syntax.at, "'...' belongs in a subscript, a shape, a list or a call of a component");
  }
}

const Binding* Elaborator::lookup(const std::string& name) const {
  for (size_t n = locals_.size(); n-- > first_visible_;) {
    if (locals_[n].name == name) return &locals_[n].binding;
  }
  return scope_->find(name);
}

Index* Elaborator::index_named(const std::string& name) const {
  for (size_t n = locals_.size(); n-- > first_visible_;) {
    if (locals_[n].name == name) return locals_[n].index;
  }
  return nullptr;
}

void Elaborator::fail_unknown(const Syntax& name) const {
  if (const Remark* reason = frame_.why_ended(name.text)) {
    Error error(name.at, "'{}' is not visible here: {}", name.text, reason->message);
    error.note(reason->at, "the block is here");
    throw std::move(error);
  }
  if (scope_->find_component(name))
    throw Error(name.at, "'{0}' is a component; call it, as in {0}(x)", name.text);
  std::vector<std::string> visible = {"pi", "inf", "nan", "true", "false"};
  for (const auto& [other, unused] : scope_->names) visible.push_back(other);
  for (const Local& local : locals_) visible.push_back(local.name);
  std::ranges::sort(visible);
  std::string hint = did_you_mean(name.text, visible);
  if (hint.empty() && in_index_ && statement_ != nullptr) {
    hint = fmt::format(
        "; nothing is summed implicitly, so if it is an index, put it in the target, in a 'for' clause or in "
        "sum[{}](...)",
        name.text);
  }
  throw Error(name.at, "unknown name '{}'{}", name.text, hint);
}

Term Elaborator::name_value(const Syntax& name) {
  const Binding* binding = lookup(name.text);
  if (binding == nullptr) {
    if (const std::optional<double> number = named_constant(name.text))
      return untyped_term(constant(real_scalar(*number)));
    fail_unknown(name);
  }
  if (const auto* term = std::get_if<Term>(binding)) return *term;
  if (const auto* tensor = std::get_if<TensorBinding>(binding)) {
    return tensor_element(*tensor, name, {whole_axes(tensor->shape), tensor->shape});
  }
  const auto* numbers = std::get_if<StaticBinding>(binding);
  if (numbers == nullptr)
    throw Error(name.at, "'{}' is {}, and a number is needed here", name.text, role_of(*binding));
  Term term = list_term(numbers->list);
  term.untyped = numbers->untyped;
  return term;
}

Shape Elaborator::common_shape(const std::vector<Term>& terms, const Location& at) {
  Shape shape;
  for (const Term& term : terms) {
    shape = builder_.broadcast(shape, term.shape, at, [&] {
      return fmt::format("the shapes {} and {} do not broadcast together", to_string(shape),
                         to_string(term.shape));
    });
  }
  return shape;
}

Term Elaborator::operation(Op op, std::vector<Term> operands, const Location& at) {
  Shape shape = common_shape(operands, at);
  Term result = operate(op, std::move(operands));
  result.shape = std::move(shape);
  return result;
}

Term Elaborator::under(const Expr& condition, const std::function<Term()>& elaborate) {
  const Enclosure* before =
      std::exchange(where_, &enclosures_.emplace_back(Enclosure{where_, nullptr, condition}));
  Term term = elaborate();
  where_ = before;
  return term;
}

Term Elaborator::condition(const Syntax& syntax) {
  Term term = value(syntax);
  try {
    expect_condition(term);
  } catch (Error& error) {
    error.locate(syntax.at);
    throw;
  }
  return term;
}

Term Elaborator::scalar_condition(const Syntax& syntax) {
  Term term = condition(syntax);
  if (term.shape.empty()) return term;
  throw Error(syntax.at,
              "this condition must be one bool, but it has the shape {}; use any[i](...) or all[i](...)",
              to_string(term.shape));
}

Term Elaborator::operator_value(const Syntax& syntax) {
  if (syntax.op == Op::And || syntax.op == Op::Or) {
    const Term left = condition(syntax.args[0]);
    const Expr goes_on = syntax.op == Op::And ? left.expr : apply(Op::Not, {left.expr});
    return operation(syntax.op, {left, under(goes_on, [&] { return condition(syntax.args[1]); })}, syntax.at);
  }
  std::vector<Term> operands;
  for (const Syntax& operand : syntax.args) operands.push_back(value(operand));
  const Syntax& last = syntax.args.back();
  const bool has_minus = syntax.op == Op::Pow && last.is(Form::Operator) && last.op == Op::Neg;
  if (has_minus && operands[0].untyped && operands[1].untyped && is_integer(operands[1].type)) {
    operands[1].expr = cast(operands[1].type = DType::F64, operands[1].expr);
  }
  return operation(syntax.op, std::move(operands), syntax.at);
}

std::optional<std::string> Elaborator::text_of(const Syntax& syntax) {
  if (syntax.is(Form::String)) return syntax.text;
  if (syntax.is(Form::Conditional) && text_of(syntax.args[0])) {
    const std::optional<bool> choice = Facts().decide(settled(scalar_condition(syntax.args[1])));
    if (!choice) throw Error(syntax.args[1].at, "a choice between strings must be decided at translation");
    return text_of(syntax.args[*choice ? 0 : 2]);
  }
  const auto* word = syntax.is(Form::Name) ? std::get_if<TextBinding>(lookup(syntax.text)) : nullptr;
  return word != nullptr ? std::optional<std::string>(word->text) : std::nullopt;
}

Term Elaborator::comparison(const Syntax& syntax) {
  if (const std::optional<std::string> left = text_of(syntax.args[0])) {
    const Syntax& link = syntax.args[1];
    const std::optional<std::string> right = text_of(link.args[0]);
    if (!right || syntax.args.size() > 2 || (link.op != Op::Equal && link.op != Op::NotEqual)) {
      throw Error(link.at,
                  R"(a string can only be compared with another, by == or !=, as in mode == "same")");
    }
    return untyped_term(boolean((*left == *right) == (link.op == Op::Equal)));
  }
  Term left = value(syntax.args[0]);
  Term right = value(syntax.args[1].args[0]);
  Term holds = operation(syntax.args[1].op, {left, right}, syntax.at);
  for (size_t n = 2; n < syntax.args.size(); ++n) {
    const Syntax& link = syntax.args[n];
    left = std::exchange(right, under(holds.expr, [&] { return value(link.args[0]); }));
    holds = operation(Op::And, {holds, operation(link.op, {left, right}, link.at)}, link.at);
  }
  return holds;
}

Term Elaborator::conditional(const Syntax& syntax) {
  const Term test = condition(syntax.args[1]);
  std::vector<Term> terms = {under(test.expr, [&] { return value(syntax.args[0]); }),
                             under(apply(Op::Not, {test.expr}), [&] { return value(syntax.args[2]); }), test};
  Shape shape = common_shape(terms, syntax.at);
  unify(std::span(terms).first(2));
  return {select(test.expr, terms[0].expr, terms[1].expr), terms[0].type, std::move(shape), terms[0].untyped};
}

Term Elaborator::list_of(std::vector<Term> items, const Location& at) {
  if (items.empty()) return {Expr(), DType::I64, {0}, true};
  Shape shape = items[0].shape;
  for (const Term& item : items) {
    const auto message = [&] {
      return fmt::format("the items of this list differ in shape: {} and {}", to_string(shape),
                         to_string(item.shape));
    };
    if (item.shape.size() != shape.size()) throw Error(at, "{}", message());
    for (size_t axis = 0; axis < shape.size(); ++axis)
      builder_.require_equal(shape[axis], item.shape[axis], at, message);
  }
  const bool is_literal = std::ranges::all_of(items, &Term::is_literal);
  unify(items);
  std::vector<Expr> exprs;
  exprs.reserve(items.size());
  for (const Term& item : items) exprs.push_back(item.expr);
  shape.insert(shape.begin(), std::ssize(items));
  return {pick(whole_axes(shape).front(), std::move(exprs)), items[0].type, shape, items[0].untyped,
          is_literal};
}

void Elaborator::comprehend(const Syntax& syntax, size_t range, std::vector<Term>& items) {
  if (range == syntax.ranges.size()) {
    const Syntax& filter = syntax.args[1];
    const std::optional<bool> is_kept =
        filter.is(Form::Omitted) ? true : Facts().decide(settled(scalar_condition(filter)));
    if (!is_kept) throw Error(filter.at, "the filter of a list must be decided at translation");
    if (*is_kept) items.push_back(value(syntax.args[0]));
    return;
  }
  const RangeSyntax& written = syntax.ranges[range];
  if (written.high.is(Form::Omitted) || written.is_pack)
    throw Error(written.at, "a list's variable needs a range, as in '{} < N'", written.index);
  check_new_index(written.index, written.at, "variable");
  const Range values = bounds(written);
  const auto fixed = [&](const Expr& bound) {
    return constant_of(size_of(bound, written.at, "a list's length"), written.at, "a list's length");
  };
  const int64_t begin = fixed(values.begin);
  const int64_t end = fixed(values.end);
  if ((Dim(end) - begin).offset() + std::ssize(items) > static_cast<int64_t>(kMaxListLength)) {
    throw Error(written.at, "a list can have at most {} items; use an equation", kMaxListLength);
  }
  for (int64_t at = begin; at < end; ++at) {
    locals_.push_back({written.index, StaticBinding{scalar_list(at), true, "list's variable"}});
    comprehend(syntax, range + 1, items);
    locals_.pop_back();
  }
}

std::vector<Term> Elaborator::elements(const Term& list, const Location& at) {
  if (list.shape.size() != 1)
    throw Error(at, "a list is needed here, but this is {}", describe(list.type, list.shape));
  const int64_t length = constant_of(list.shape[0], at, "the length of this list");
  if (length > kMaxSettingSize)
    throw Error(at, "this list has {} items, and at most {} can be spread", length, kMaxSettingSize);
  std::vector<Term> items;
  for (int64_t n = 0; n < length; ++n) {
    const Expr element = element_at(list.expr, Shape{n});
    items.push_back({in_index_ ? builder_.fold_known(element) : element, list.type, {}, list.untyped});
  }
  return items;
}

Term Elaborator::reduction(const Syntax& syntax) {
  const Reduction kind = *parse_reduction(syntax.text);
  if (gives_index(kind) && (syntax.ranges.size() != 1 || syntax.ranges[0].is_pack))
    throw Error(syntax.at, "'{}' takes one index", syntax.text);
  const size_t outer_locals = locals_.size();
  const Enclosure* outer = where_;
  std::vector<Index*> own;
  for (const RangeSyntax& range : syntax.ranges) {
    check_new_index(range.index, range.at, "index");
    for (Index* index : bind_range(range)) {
      index->reduces = true;
      enter(*own.emplace_back(index));
    }
  }
  const bool is_filtered = !syntax.args[0].is(Form::Omitted);
  const Term filter = is_filtered ? condition(syntax.args[0]) : untyped_term(boolean(true));
  const auto terms = [&] { return value(syntax.args[1]); };
  const Term written = is_filtered ? under(filter.expr, terms) : terms();
  Term body = reducible(kind, written);
  body.shape = common_shape({body, filter}, syntax.at);
  body.is_literal = false;
  where_ = outer;
  locals_.erase(locals_.begin() + static_cast<std::ptrdiff_t>(outer_locals), locals_.end());

  std::vector<Range> ranges;
  for (Index* index : own) {
    infer_range(*index, builder_);
    ranges.push_back(index->range);
  }
  emit_ready();
  if (gives_index(kind)) return {reduce(kind, ranges, filter.expr, body.expr), DType::I64, body.shape};
  const bool is_extreme_bool =
      written.type == DType::Bool && (kind == Reduction::Max || kind == Reduction::Min);
  const Reduction applied = !is_extreme_bool         ? kind
                            : kind == Reduction::Max ? Reduction::Any
                                                     : Reduction::All;
  if (is_extreme_bool) body = {written.expr, DType::Bool, body.shape};
  body.expr = ranges.empty() ? select(filter.expr, body.expr, constant(identity(applied, body.expr->type)))
                             : reduce(applied, ranges, filter.expr, body.expr);
  return body;
}

Term Elaborator::whole_reduction(Reduction reduction, const Term& term) {
  Term result = reducible(reduction, term);
  result.is_literal = false;
  const Shape shape = std::exchange(result.shape, {});
  const std::optional<Sizes> sizes = constant_sizes(shape);
  // Short lists of sizes unroll, so that the result is a polynomial or a plain condition.
  if (shape.empty() || (sizes && element_count(*sizes) <= kMaxSettingSize && is_discrete(result.type))) {
    Expr total = constant(identity(reduction, result.expr->type));
    for (int64_t offset = 0; offset < element_count(*sizes); ++offset) {
      const Expr element = element_at(result.expr, position_of(offset, *sizes));
      total = offset == 0 ? element : apply(info(reduction).step, {total, element});
    }
    result.expr = total;
    return result;
  }
  std::vector<Range> ranges;
  Shape position;
  for (const Dim& size : shape) {
    ranges.push_back({new_index("k", {}).range.index, Expr(), poly(size)});
    position.push_back(Dim::index(ranges.back().index));
  }
  result.expr = reduce(reduction, ranges, boolean(true), element_at(result.expr, position));
  return result;
}

Term Elaborator::function(const Syntax& call) {
  const Syntax& callee = call.args[0];
  const std::string name = dotted_name(callee);
  const std::optional<DType> type = scope_->find_type(name);
  std::optional<ComponentRef> component = scope_->find_component(callee);
  if (!component && !type) {
    std::vector<std::string> known = function_names();
    if (name == "file") throw Error(call.at, "file(...) can only be the whole default of a declaration");
    if (lookup(name) != nullptr && std::ranges::find(known, name) == known.end()) {
      throw Error(call.at, "'{0}' is {1}, not a function; an element is written {0}[i]", name,
                  role_of(*lookup(name)));
    }
    if (parse_reduction(name) && gives_index(*parse_reduction(name)))
      throw Error(call.at, "'{0}' is written {0}[k](x[k])", name);
    if (std::ranges::find(known, name) == known.end())
      component = scope_->component(callee, std::move(known));
  }
  if (component) {
    std::vector<Term> outputs = this->call(call, *component);
    if (outputs.size() == 1) return outputs[0];
    throw Error(call.at, "'{}' has {} outputs, so it cannot be called inside an expression", name,
                outputs.size());
  }
  for (const Syntax& argument : call.args) {
    if (argument.is(Form::Keyword))
      throw Error(
          argument.at, "the function '{}' takes no keywords{}", name,
          parse_reduction(name) ? fmt::format("; over one axis, write y[i] = {}[k](x[i, k])", name) : "");
  }
  if (std::ranges::count(kQueries, name) > 0) {
    check_count(call, name == "cast_like" || name == "exact_div" ? 2 : 1, false);
    return query(call);
  }
  const std::optional<Op> op = parse_op(name);
  const bool is_extreme = op == Op::Min || op == Op::Max;
  check_count(call, name == "clip" ? 3 : op ? static_cast<size_t>(info(*op).arity) : 1, is_extreme);
  const auto* variadic =
      call.args[1].is(Form::Name) ? std::get_if<VariadicBinding>(lookup(call.args[1].text)) : nullptr;
  if (name == "len" && variadic != nullptr) return untyped_term(poly(std::ssize(variadic->values)));

  // These two read their operand's own bits, also in a subscript.
  const bool reads_bits = op == Op::Popcount || op == Op::Clz;
  std::vector<Term> operands;
  for (size_t n = 1; n < call.args.size(); ++n)
    operands.push_back(reads_bits ? plain_value(call.args[n]) : value(call.args[n]));
  if (type) return cast_term(operands[0], *type);
  if (name == "clip")
    return operation(Op::Min, {operation(Op::Max, {operands[0], operands[1]}, call.at), operands[2]},
                     call.at);
  if (name == "len" && operands[0].shape.empty()) throw Error(call.at, "a scalar has no length");
  if (name == "len") return untyped_term(poly(operands[0].shape[0]));
  if (!op) return whole_reduction(*parse_reduction(name), operands[0]);
  if (!is_extreme) return operation(*op, std::move(operands), call.at);
  Term result = operands[0];
  for (size_t n = 1; n < operands.size(); ++n) result = operation(*op, {result, operands[n]}, call.at);
  return result;
}

}  // namespace hdfg::instantiation
