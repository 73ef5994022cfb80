// The part of Elaborator for indices, ranges, subscripts and slices.
#include <algorithm>
#include <utility>

#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

Expr plus(const Expr& a, const Expr& b) {
  if (as_dim(b) == Dim(0)) return a;
  return as_dim(a) == Dim(0) ? b : apply(Op::Add, {a, b});
}

/// Subtracts expressions that read data, by taking each thing that they read as one more unknown.
class Difference {
 public:
  std::optional<Dim> operator()(const Expr& a, const Expr& b) {
    const Dim difference = linear(a) - linear(b);
    return has_indices(difference) ? std::nullopt : std::optional<Dim>(difference);
  }

 private:
  Dim linear(const Expr& expr) {
    if (const std::optional<Dim> dim = as_dim(expr)) return *dim;
    if (expr->op == Op::Neg) return -linear(expr->args[0]);
    if (expr->op == Op::Add) return linear(expr->args[0]) + linear(expr->args[1]);
    if (expr->op == Op::Sub) return linear(expr->args[0]) - linear(expr->args[1]);
    if (expr->op == Op::Mul) return linear(expr->args[0]) * linear(expr->args[1]);
    const auto position = static_cast<size_t>(std::ranges::find(unknowns_, expr) - unknowns_.begin());
    if (position == unknowns_.size()) unknowns_.push_back(expr);
    return Dim::index(axis_index(position));
  }

  std::vector<Expr> unknowns_;
};

}  // namespace

void Elaborator::check_new_index(const std::string& name, const Location& at, std::string_view role) {
  if (const Binding* other = lookup(name))
    throw Error(at, "the {} '{}' reuses the name of {}; rename it", role, name, role_of(*other));
  if (scope_ == &frame_.scope()) frame_.note_index(name, at);
}

Index& Elaborator::new_index(const std::string& name, const Location& at) {
  const auto is_open = [&](const std::string& id) {
    const auto is_it = [&](const Index* index) { return index != nullptr && index->range.index == id; };
    const bool is_being_made = std::ranges::any_of(
        indices_, [&](const Index& index) { return index.name != index.range.index && is_it(&index); });
    return is_being_made || builder_.is_loop_variable(id) ||
           std::ranges::any_of(locals_, is_it, &Local::index) ||
           std::ranges::any_of(statement_indices_, is_it) ||
           std::ranges::any_of(chain_of(where_), is_it, &Enclosure::index);
  };
  std::string id = name;
  for (int count = 2; is_open(id); ++count) id = fmt::format("{}_{}", name, count);
  return indices_.emplace_back(Index{at.source ? name : "", at, {id, Expr(), Expr()}});
}

Index& Elaborator::bind_index(const std::string& name, const Location& at) {
  Index& index = new_index(name, at);
  index.name = name;
  locals_.push_back({name, StaticBinding{scalar_list(Dim::index(index.range.index)), true, "index"}, &index});
  return index;
}

Range Elaborator::bounds(const RangeSyntax& range) {
  const Expr begin =
      range.low.is(Form::Omitted) ? Expr() : plus(integer(range.low), poly(range.includes_low ? 0 : 1));
  return {range.index, begin, plus(integer(range.high), poly(range.includes_high ? 1 : 0))};
}

std::vector<Index*> Elaborator::bind_range(const RangeSyntax& range) {
  const bool has_range = !range.high.is(Form::Omitted);
  if (!range.is_pack) {
    const Range written = has_range ? bounds(range) : Range{};
    Index* index = index_named(range.index);
    if (index == nullptr) index = &bind_index(range.index, range.at);
    if (index->has_range) throw Error(range.at, "the index '{}' has two ranges", range.index);
    index->range = {index->range.index, written.begin, written.end};
    index->has_range = has_range;
    return {index};
  }
  if (!has_range)
    throw Error(range.at, "a pack of indices needs its sizes, as in '...{} < SIZES'", range.index);
  const Shape ends = sizes(range.high, "the range of a pack");
  const Shape begins =
      range.low.is(Form::Omitted) ? Shape(ends.size()) : sizes(range.low, "the range of a pack");
  if (begins.size() != ends.size())
    throw Error(range.at, "the two bounds of '...{}' differ in length", range.index);
  std::vector<Index*> indices;
  Shape members;
  for (size_t n = 0; n < ends.size(); ++n) {
    const Dim begin = begins[n] + (range.includes_low ? 0 : 1);
    const Dim end = ends[n] + (range.includes_high ? 1 : 0);
    members.push_back(begin);
    if (end - begin == 1) continue;  // It has one value, so it needs no index.
    Index& index = *indices.emplace_back(&new_index(range.index + std::to_string(n), range.at));
    index.name = range.index;
    index.range = {index.range.index, poly(begin), poly(end)};
    index.has_range = true;
    members.back() = Dim::index(index.range.index);
  }
  locals_.push_back({range.index, StaticBinding{vector_list(members), true, "index pack"}});
  return indices;
}

void Elaborator::enter(const Index& index) { where_ = &enclosures_.emplace_back(Enclosure{where_, &index}); }

Expr Elaborator::integer(const Syntax& syntax) {
  const Term term = index_value(syntax);
  if (!is_integer(term.type) || !term.shape.empty()) {
    throw Error(syntax.at, "one integer is needed here, but this is {}{}",
                term.shape.empty() ? type_words(term) : describe(term.type, term.shape),
                !term.shape.empty()   ? "; subscript it with an index"
                : is_float(term.type) ? "; divide with '//', or cast with i64(...)"
                                      : "");
  }
  return convert_term(term, DType::I64, "a subscript").expr;
}

Elaborator::AxisPart Elaborator::slice(const Syntax& syntax, const Dim& size) {
  const Expr begin = syntax.args[0].is(Form::Omitted) ? Expr() : integer(syntax.args[0]);
  const Expr end = syntax.args[1].is(Form::Omitted) ? poly(size) : integer(syntax.args[1]);
  const Dim step = syntax.args[2].is(Form::Omitted) ? 1 : this->size(syntax.args[2], "the step of a slice");
  builder_.require(apply(Op::Greater, {poly(step), Expr()}), syntax.at, [&] {
    return fmt::format("the step of a slice must be positive, not {}", to_string(step));
  });
  std::optional<Dim> span = Difference()(end, begin);
  if (!span) span = size_of(apply(Op::Sub, {end, begin}), syntax.at, "the length of a slice");
  builder_.require_size(*span, syntax.at, [] { return "the length of this slice, whose ends do not wrap,"; });
  return {begin, floor_div(*span + step - 1, step), step};
}

void Elaborator::note_subscript(const Syntax& item, const AxisPart& part, const Index::Axis& axis,
                                const Dim& size, bool is_target) {
  if (Index* index = item.is(Form::Name) ? index_named(item.text) : nullptr) {
    index->uses.push_back({axis, size, is_target});
  } else if (!is_target) {
    for_each_free_name(item, [&](const Syntax& name) {
      if (Index* mentioned = index_named(name.text)) mentioned->offset_axes.insert(axis);
    });
  }
  if (part.length && (!part.length->is_constant() || *part.length == 0)) return;
  accesses_.push_back({part.begin, size, axis, item.at, where_});
  if (part.length)
    accesses_.push_back(
        {plus(part.begin, poly((*part.length - 1) * part.step)), size, axis, item.at, where_});
}

Elaborator::Part Elaborator::select_part(const Syntax& syntax, const Shape& shape, bool is_target) {
  const Syntax* base = tensor_name(syntax);
  const std::string name = base != nullptr ? base->text : "this value";
  std::map<const Syntax*, std::vector<Term>> spreads;
  size_t given = 0;
  size_t ellipses = 0;
  for (size_t n = 1; n < syntax.args.size(); ++n) {
    const Syntax& item = syntax.args[n];
    if (item.is(Form::Spread)) {
      const bool before = std::exchange(in_index_, true);
      given += (spreads[&item] = elements(value(item.args[0]), item.at)).size();
      in_index_ = before;
    } else if (!item.is(Form::Ellipsis)) {
      ++given;
    } else if (++ellipses > 1) {
      throw Error(item.at, "a subscript can have only one '...'");
    }
  }
  if (given > shape.size()) {
    throw Error(syntax.at, "'{}' has the shape {}, so it takes at most {} subscript{}, not {}", name,
                to_string(shape), shape.size(), shape.size() == 1 ? "" : "s", given);
  }

  std::vector<AxisPart> axes;
  const auto add = [&](const Syntax& item, AxisPart part) {
    note_subscript(item, part, {name, axes.size()}, shape[axes.size()], is_target);
    axes.push_back(std::move(part));
  };
  const auto add_whole = [&](size_t count) {
    for (; count > 0; --count) axes.push_back({Expr(), shape[axes.size()]});
  };
  for (size_t n = 1; n < syntax.args.size(); ++n) {
    const Syntax& item = syntax.args[n];
    if (item.is(Form::Ellipsis)) {
      add_whole(shape.size() - given);
    } else if (item.is(Form::Spread)) {
      for (const Term& element : spreads.at(&item))
        add(item, {convert_term(element, DType::I64, "a subscript").expr});
    } else {
      add(item, item.is(Form::Slice) ? slice(item, shape[axes.size()]) : AxisPart{integer(item)});
    }
  }
  add_whole(shape.size() - axes.size());

  Part part;
  for (const AxisPart& axis : axes) {
    if (axis.length) part.shape.push_back(*axis.length);
  }
  const std::vector<Expr> remaining = whole_axes(part.shape);
  size_t next = 0;
  for (const AxisPart& axis : axes) {
    part.subscripts.push_back(axis.length ? plus(axis.begin, poly(*as_dim(remaining[next++]) * axis.step))
                                          : axis.begin);
  }
  return part;
}

Term Elaborator::tensor_element(const TensorBinding& tensor, const Syntax& name, const Part& part) {
  ValueId source = tensor.value;
  if (source == kNone) {
    const auto is_own = [&](const Syntax& target) { return tensor_name(target)->text == name.text; };
    if (statement_ != nullptr && std::ranges::any_of(statement_->targets, is_own)) {
      frame_.instantiator().warn(
          name.at, fmt::format("this reads '{}' before anything has written it, so it reads zeros: a "
                               "statement reads all before it writes. For a recurrence, use a 'for' block",
                               name.text));
    }
    source = builder_.zeros(name.text, tensor.type, tensor.shape, name.at);
  }
  Term term = stored_term(read(source, tensor.type, part.subscripts), part.shape);
  term.untyped = tensor.untyped;
  return term;
}

Term Elaborator::subscript(const Syntax& syntax) {
  const Syntax* name = tensor_name(syntax);
  const Binding* binding = name != nullptr ? lookup(name->text) : nullptr;
  if (const auto* tensor = std::get_if<TensorBinding>(binding))
    return tensor_element(*tensor, *name, select_part(syntax, tensor->shape, false));
  if (const auto* numbers = std::get_if<StaticBinding>(binding)) {
    const Part part = select_part(syntax, to_shape(numbers->list.shape), false);
    Term term = stored_term(read_list(numbers->list, part.subscripts), part.shape);
    term.untyped = numbers->untyped;
    return term;
  }
  if (const auto* variadic = std::get_if<VariadicBinding>(binding)) {
    if (syntax.args.size() != 2)
      throw Error(syntax.at, "first choose one of the inputs, as in {}[0][i]", name->text);
    const int64_t position = constant_size(syntax.args[1], fmt::format("the position in '{}'", name->text));
    if (position < 0 || position >= std::ssize(variadic->values)) {
      throw Error(syntax.args[1].at, "'{}' has {} inputs, and none at {}", name->text,
                  variadic->values.size(), position);
    }
    return builder_.whole(variadic->values[static_cast<size_t>(position)]);
  }
  if (name != nullptr && binding == nullptr && parse_reduction(name->text)) {
    throw Error(syntax.at, "a reduction takes its terms in parentheses, as in {}[k](x[k])", name->text);
  }
  return subscript_expression(syntax);
}

void Elaborator::finish() {
  emit_ready();
  ensure(deferred_.empty(), "every range is known when a statement ends");
  for (const Access& access : accesses_) check_access(access, builder_);
  accesses_.clear();
}

}  // namespace hdfg::instantiation
