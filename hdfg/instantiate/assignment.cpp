// The part of Elaborator that turns an assignment into equations.
#include <algorithm>
#include <utility>

#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

/// An untyped local that reads nothing is written into its readers, unless a chain of them has grown this
/// deep.
constexpr int kMaxInlinedDepth = 8;

bool is_dropped(const Syntax& target) { return target.is(Form::Name) && target.text == "_"; }

bool is_whole_axis(const Syntax& item) {
  return item.is(Form::Slice) &&
         std::ranges::all_of(item.args, [](const Syntax& part) { return part.is(Form::Omitted); });
}

/// Visits the names in a target's subscripts, except those of tensors that are themselves subscripted.
void for_each_subscript_name(const Syntax& target, const std::function<void(const Syntax&)>& visitor) {
  std::set<const Syntax*> tensors;
  const std::function<void(const Syntax&)> collect = [&](const Syntax& syntax) {
    if (syntax.is(Form::Subscript)) tensors.insert(syntax.args.data());
    for_each_part(syntax, collect);
  };
  collect(target);
  for_each_free_name(target, [&](const Syntax& name) {
    if (&name != &target && !tensors.contains(&name)) visitor(name);
  });
}

/// Puts the ranges in the order of the axes that they run along, where each has an axis to itself.
void order_by_axis(Equation& equation) {
  std::vector<Range> ordered;
  for (const Expr& subscript : equation.target) {
    const std::string* index = as_index(subscript);
    if (index == nullptr || std::ranges::find(ordered, *index, &Range::index) != ordered.end()) continue;
    const auto range = std::ranges::find(equation.ranges, *index, &Range::index);
    if (range != equation.ranges.end()) ordered.push_back(*range);
  }
  const auto is_fixed = [](const Range& range) { return bound_indices(range).empty(); };
  if (ordered.size() == equation.ranges.size() && std::ranges::all_of(ordered, is_fixed))
    equation.ranges = std::move(ordered);
}

/// The value that a plain definition merely copies, or kNone.
ValueId copied_value(const Equation& equation, const Shape& shape, const Builder& builder) {
  const Expr& value = equation.value;
  if (value->op != Op::Read || builder.value(value->slot).shape != shape) return kNone;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (value->args[axis] != equation.target[axis] &&
        (shape[axis] != 1 || as_dim(value->args[axis]) != Dim(0)))
      return kNone;
  }
  return value->slot;
}

/// Emits an equation over `base`, and gives the new version. An equation's bounds must be polynomials, so the
/// ranges up to the last that has others become loops around it. Each pass still reads the old version.
ValueId emit_write(Builder& builder, Node node, ValueId base, const Value& tensor) {
  const auto new_version = [&] { return builder.add_value(tensor.name, tensor.type, tensor.shape); };
  Equation& equation = *node.as<Equation>();
  if (std::ranges::all_of(equation.ranges, is_polynomial)) {
    equation.has_base = base != kNone;
    node.inputs.assign(equation.has_base ? 1 : 0, base);
  } else {
    Loop loop{.range = equation.ranges.front(), .carried = {new_version()}};
    equation.ranges.erase(equation.ranges.begin());
    const Location at = node.at;
    if (base == kNone) base = builder.zeros(tensor.name, tensor.type, tensor.shape, at);
    builder.open_block(loop.range);
    loop.body.results = {emit_write(builder, std::move(node), loop.carried[0], tensor)};
    loop.body.nodes = builder.close_block();
    node = {.op = std::move(loop), .inputs = {base}, .at = at};
  }
  const ValueId result = node.outputs.emplace_back(new_version());
  builder.emit(std::move(node));
  return result;
}

/// The type of a sum or product that may wrap before it is stored as a wider type: the value itself, or one
/// of 8 or 16 bits anywhere in it.
std::optional<DType> narrow_reduction(const Term& value, DType stored) {
  std::optional<DType> found;
  visit(value.expr, [&](const Expr& expr) {
    const bool can_wrap = expr->op == Op::Reduce && is_integer(expr->type) &&
                          (expr->reduction == Reduction::Sum || expr->reduction == Reduction::Prod);
    const int bits = info(expr->type).bits;
    if (can_wrap && bits < info(stored).bits && (bits < 32 || expr.id() == value.expr.id()))
      found = expr->type;
  });
  return found;
}

}  // namespace

void Elaborator::assign(const Assignment& statement, const std::string& name) {
  statement_ = &statement;
  may_change_state_ = true;
  declare_indices(statement);
  std::vector<Target> targets;
  for (const Syntax& target : statement.targets) targets.push_back(target_of(target, statement));
  const std::vector<Term> values = values_of(statement);
  for (Index* index : statement_indices_) infer_range(*index, builder_);
  finish();

  for (size_t n = 0; n < targets.size(); ++n) {
    if (is_dropped(*targets[n].syntax)) continue;
    if (!statement.update) check_indices_in(*targets[n].syntax);
    if (targets[n].part) {
      write(targets[n], values[n], statement.update, name);
    } else {
      define_local(targets[n], values[n], name);
    }
  }
  write_state();
}

void Elaborator::write_state() {
  for (const auto& [target, value] : state_writes_) write(target, value, std::nullopt, {});
}

Expr Elaborator::branch_condition(const Syntax& syntax) {
  may_change_state_ = true;
  Expr holds = settled(scalar_condition(syntax));
  finish();
  write_state();
  return holds;
}

void Elaborator::declare_indices(const Assignment& statement) {
  for (const RangeSyntax& range : statement.ranges) check_new_index(range.index, range.at, "index");
  for (const Syntax& target : statement.targets) {
    for_each_subscript_name(target, [&](const Syntax& name) {
      const auto range = std::ranges::find(statement.ranges, name.text, &RangeSyntax::index);
      if (lookup(name.text) != nullptr || (range != statement.ranges.end() && range->is_pack)) return;
      check_new_index(name.text, name.at, "index");
      statement_indices_.push_back(&bind_index(name.text, name.at));
    });
  }
  for (const RangeSyntax& range : statement.ranges) {
    for (Index* index : bind_range(range)) {
      for (Expr* bound : {&index->range.begin, &index->range.end}) *bound = equation_bound(*bound, range.at);
      if (std::ranges::find(statement_indices_, index) == statement_indices_.end())
        statement_indices_.push_back(index);
    }
  }
  if (!statement_indices_.empty()) order_indices(statement);
}

/// A polynomial where the bound is one. Any other, such as `2 ** t`, stays as it is.
Expr Elaborator::equation_bound(const Expr& bound, const Location& at) {
  if (as_dim(bound)) return bound;
  visit(bound, [&](const Expr& part) {
    if (part->op != Op::Read || builder_.is_known(part->slot)) return;
    throw Error(at,
                "the range of an equation cannot read '{}', which is not known at translation; that of a "
                "reduction or a loop can",
                builder_.value(part->slot).name);
  });
  if (!free_indices(bound).empty()) return bound;
  const std::optional<Dim> size = as_size(settled(untyped_term(bound)));
  return size ? poly(*size) : bound;
}

/// In order of first appearance, except that an index comes after those that its bounds mention.
void Elaborator::order_indices(const Assignment& statement) {
  std::vector<std::string> mentions;
  const auto add_mention = [&](const Syntax& name) { mentions.push_back(name.text); };
  for (const Syntax& target : statement.targets) for_each_free_name(target, add_mention);
  for_each_free_name(statement.value, add_mention);
  for (const RangeSyntax& range : statement.ranges) mentions.push_back(range.index);
  std::vector<Index*> waiting = std::exchange(statement_indices_, {});
  std::ranges::stable_sort(waiting, {},
                           [&](const Index* index) { return std::ranges::find(mentions, index->name); });

  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, [&](const Index* index) {
      return std::ranges::none_of(waiting, [&](const Index* other) {
        return bound_indices(index->range).contains(other->range.index);
      });
    });
    if (next == waiting.end())
      throw Error(waiting[0]->at, "the range of '{}' depends on itself", waiting[0]->name);
    const Index& index = *statement_indices_.emplace_back(*next);
    waiting.erase(next);
    enter(index);
    if (index.name.size() < 2 || std::ranges::count(mentions, index.name) > 1) continue;
    std::vector<std::string> declared;
    for (const auto& [name, unused] : scope_->names) declared.push_back(name);
    std::ranges::sort(declared);
    if (const std::string guess = did_you_mean(index.name, declared); !guess.empty()) {
      frame_.instantiator().warn(
          index.at, fmt::format("'{}' is taken as an index, and appears only once{}", index.name, guess));
    }
  }
}

Elaborator::Target Elaborator::target_of(const Syntax& syntax, const Assignment& statement) {
  const Syntax& name = *tensor_name(syntax);
  const Binding* binding = is_dropped(syntax) ? nullptr : lookup(name.text);
  const auto* tensor = std::get_if<TensorBinding>(binding);
  const auto* numbers = std::get_if<StaticBinding>(binding);
  const bool is_plain = syntax.is(Form::Name) && !statement.update;
  if (binding == nullptr && statement.update) fail_unknown(name);
  if (binding == nullptr || (numbers != nullptr && numbers->role == kLocalRole))
    return {&syntax, name.text, std::nullopt};
  if (tensor == nullptr || tensor->kind == Kind::Input || is_param(tensor->kind)) {
    throw Error(name.at, "'{}' is {}, so it cannot be written; copy it to a new name first", name.text,
                role_of(*binding));
  }
  if (is_plain && !tensor->is_declared) return {&syntax, name.text, std::nullopt};
  return {&syntax, name.text,
          syntax.is(Form::Name) ? Part{whole_axes(tensor->shape), tensor->shape}
                                : select_part(syntax, tensor->shape, true)};
}

std::vector<Term> Elaborator::values_of(const Assignment& statement) {
  const Syntax& written = statement.value;
  const size_t count = statement.targets.size();
  const std::optional<ComponentRef> callee =
      written.is(Form::Call) ? scope_->find_component(written.args[0]) : std::nullopt;
  if (!callee) {
    Term term = value(written);
    if (count == 1) return {std::move(term)};
    throw Error(written.at, "this gives one value, so the statement needs one target, not {}", count);
  }
  const auto outputs =
      static_cast<size_t>(std::ranges::count(callee->definition->args, Kind::Output, &Declaration::kind));
  if (outputs == count) return call(written, *callee);
  std::string names;
  for (const Declaration& declared : callee->definition->args) {
    if (declared.kind == Kind::Output) names += (names.empty() ? " (" : ", ") + declared.name;
  }
  throw Error(written.at, "'{}' has {} output{}{}, but the statement has {} target{}{}", callee->name(),
              outputs, outputs == 1 ? "" : "s", names.empty() ? "" : names + ")", count,
              count == 1 ? "" : "s", outputs > count ? "; '_' drops an output" : "");
}

void Elaborator::check_indices_in(const Syntax& target) const {
  const std::set<std::string> names =
      statement_indices_.empty() ? std::set<std::string>() : free_names(target);
  for (const Index* index : statement_indices_) {
    if (names.contains(index->name)) continue;
    throw Error(
        target.at,
        "the index '{0}' is not in this target, so '=' would overwrite itself; use '+=' or sum[{0}](...)",
        index->name);
  }
}

std::optional<Dim> Elaborator::stack_size(const Syntax& target) {
  const bool may_count =
      target.args.size() > 1 && (target.args[1].is(Form::Name) || target.args[1].is(Form::Operator));
  return may_count && builder_.in_block() ? frame_.stack_size(index_value(target.args[1]).expr)
                                          : std::nullopt;
}

Elaborator::Part Elaborator::new_local_part(const Syntax& target, const Term& value, Shape& shape) {
  Part part{{}, value.shape};
  const std::vector<Expr> remaining = whole_axes(value.shape);
  const auto slices = static_cast<size_t>(std::ranges::count_if(target.args, is_whole_axis));
  size_t next = 0;
  const auto add_remaining = [&](size_t count) {
    for (; count > 0; --count, ++next) {
      part.subscripts.push_back(remaining[next]);
      shape.push_back(value.shape[next]);
    }
  };
  const auto refuse = [&](const Syntax& item) {
    return Error(item.at,
                 "a new local takes its shape from plain indices that run from 0 to a fixed end; declare "
                 "'{}' in 'locals'",
                 tensor_name(target)->text);
  };
  const auto add_index = [&](const Syntax& item, const Expr& subscript) {
    const auto index = std::ranges::find_if(
        statement_indices_, [&](const Index* own) { return index_expr(own->range.index) == subscript; });
    const bool is_unit = item.is(Form::Spread) && as_dim(subscript) == Dim(0);
    if (!is_unit && (index == statement_indices_.end() || std::ranges::count(part.subscripts, subscript) > 0))
      throw refuse(item);
    const std::optional<Dim> size = is_unit ? Dim(1) : as_dim((*index)->range.end);
    if (!size || has_indices(*size) || (!is_unit && as_dim((*index)->range.begin) != Dim(0)))
      throw refuse(item);
    shape.push_back(builder_.at_least_zero(*size));
    if (!is_unit) (*index)->range.end = poly(shape.back());
    part.subscripts.push_back(subscript);
  };
  if (slices > remaining.size()) throw refuse(target);
  for (size_t n = 1; n < target.args.size(); ++n) {
    const Syntax& item = target.args[n];
    if (const std::optional<Dim> passes = n == 1 ? stack_size(target) : std::nullopt) {
      shape.push_back(builder_.at_least_zero(*passes));
      part.subscripts.push_back(integer(item));
    } else if (item.is(Form::Ellipsis) || is_whole_axis(item)) {
      add_remaining(
          std::min(item.is(Form::Ellipsis) ? remaining.size() - slices : 1, remaining.size() - next));
    } else if (item.is(Form::Spread)) {
      for (const Term& element : elements(index_value(item.args[0]), item.at)) add_index(item, element.expr);
    } else if (item.is(Form::Name)) {
      add_index(item, integer(item));
    } else {
      throw refuse(item);
    }
  }
  add_remaining(remaining.size() - next);
  return part;
}

void Elaborator::define_local(const Target& target, const Term& value, const std::string& name) {
  const bool stays_untyped = value.untyped && value.shape.empty() && target.syntax->is(Form::Name) &&
                             frame_.is_assigned_once(target.name);
  if (stays_untyped && value.expr->depth <= kMaxInlinedDepth && !contains(value.expr, Op::Read)) {
    scope_->names.insert_or_assign(target.name,
                                   StaticBinding{{value.type, {}, {value.expr}}, true, kLocalRole});
    return;
  }
  TensorBinding tensor{kNone,        stays_untyped ? value.type : settled_type(value), {}, Kind::Local, false,
                       stays_untyped};
  tensor.was_untyped = value.untyped;
  // An untyped value meets the tensor that a block carries, which cannot change its type.
  const auto* before = frame_.is_carried(target.name) ? scope_->find_as<TensorBinding>(target.name) : nullptr;
  if (before != nullptr && value.untyped && family_of(value.type) <= family_of(before->type))
    tensor.type = before->type;
  const Part part = new_local_part(*target.syntax, value, tensor.shape);
  if (stack_size(*target.syntax)) tensor.value = frame_.start_stack(target.name, tensor.type, tensor.shape);
  const Expr stored = stored_expr(convert_term(value, tensor.type, fmt::format("'{}'", target.name)));
  emit_equation(target, part, std::move(tensor), stored, std::nullopt, name);
}

void Elaborator::write(const Target& target, const Term& value, std::optional<Op> update,
                       const std::string& name) {
  const TensorBinding tensor = *scope_->find_as<TensorBinding>(target.name);
  const Location& at = target.syntax->at;
  const Shape& shape = target.part->shape;
  const auto mismatch = [&] {
    return fmt::format("the value has the shape {}, which does not fit {}'{}', of the shape {}",
                       to_string(value.shape), target.syntax->is(Form::Name) ? "" : "this part of ",
                       target.name, to_string(shape));
  };
  for (size_t n = 1; n <= value.shape.size(); ++n) {
    const Dim& size = value.shape[value.shape.size() - n];
    if (size != 1 && n > shape.size()) throw Error(at, "{}", mismatch());
    if (size != 1) builder_.require_equal(size, shape[shape.size() - n], at, mismatch);
  }

  const Term old = stored_term(read(kNone, tensor.type, {}));
  if (!tensor.is_declared && (family_of(value.type) > family_of(tensor.type) ||
                              (!value.untyped && meet(tensor.type, value.type) != tensor.type))) {
    throw Error(
        at,
        "'{}' became {} when it was first assigned, and this would narrow {} into it; declare it in 'locals'",
        target.name, name_of(tensor.type), type_words(value));
  }
  if (const std::optional<DType> narrow = narrow_reduction(value, tensor.type)) {
    frame_.instantiator().warn(
        statement_->value.at,
        fmt::format("this reduction is computed in {} and may wrap; cast its terms, as in {}(x[k])",
                    name_of(*narrow), name_of(tensor.type)));
  }
  const std::string what = fmt::format("'{}'", target.name);
  if (!update)
    return emit_equation(target, *target.part, tensor, stored_expr(convert_term(value, tensor.type, what)),
                         update, name);
  const Term combined = operate(*update, {old, value});
  const bool stays_bool =
      old.type == DType::Bool && value.type == DType::Bool && (update == Op::Max || update == Op::Min);
  if (!stays_bool) static_cast<void>(convert_term(combined, tensor.type, what));
  emit_equation(target, *target.part, tensor, cast(combined.expr->type, value.expr), update, name);
}

void Elaborator::emit_equation(const Target& target, const Part& part, TensorBinding tensor,
                               const Expr& value, std::optional<Op> update, const std::string& name) {
  Equation equation{.ranges = {}, .target = part.subscripts, .value = value, .update = update};
  for (const Index* index : statement_indices_) equation.ranges.push_back(index->range);
  // Axes of size 1 get a range too, so that a definition of a whole tensor always has the same form.
  Shape own_axes = part.shape;
  std::erase(own_axes, Dim(1));
  std::vector<size_t> unit_axes;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (tensor.shape[axis] == 1 && as_dim(part.subscripts[axis]) == Dim(0)) unit_axes.push_back(axis);
  }
  own_axes.insert(own_axes.end(), unit_axes.size(), 1);
  std::set<std::string> taken;
  for (const Index& index : indices_) taken.insert(index.range.index);
  const std::vector<Range> own_ranges = builder_.axis_ranges(own_axes, std::move(taken));
  equation.ranges.insert(equation.ranges.end(), own_ranges.begin(), own_ranges.end());

  auto next = own_ranges.begin();
  Shape position;
  for (const Dim& size : part.shape) position.push_back(size == 1 ? Dim(0) : Dim::index((next++)->index));
  for (Expr& subscript : equation.target) subscript = element_at(subscript, position);
  for (const size_t axis : unit_axes) equation.target[axis] = index_expr((next++)->index);
  equation.value = element_at(value, position);
  order_by_axis(equation);

  const bool is_plain = is_plain_definition(equation, tensor.shape);
  const ValueId copied = is_plain ? copied_value(equation, tensor.shape, builder_) : kNone;
  if (unnamed_results_.erase(copied) > 0) {
    Value& result = builder_.graph().value(tensor.value = copied);
    result.name = result.alias = target.name;
  } else {
    Node node{.op = std::move(equation), .name = name, .at = target.syntax->at};
    tensor.value = emit_write(builder_, std::move(node), is_plain ? kNone : tensor.value,
                              {target.name, tensor.type, tensor.shape});
  }
  scope_->names.insert_or_assign(target.name, std::move(tensor));
}

}  // namespace hdfg::instantiation
