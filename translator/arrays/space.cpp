#include "translator/arrays/space.h"

#include <algorithm>

namespace hdfg::arrays {
namespace {

using Side = Space::Side;

Side opposite(Side side) { return side == Side::Least ? Side::Greatest : Side::Least; }

bool could_be_empty(const Dim& count, Facts facts) {
  std::set<std::string> symbols;
  collect_names(count, Atom::Kind::Symbol, symbols);
  for (const std::string& symbol : symbols)
    facts.assume(hdfg::apply(Op::Greater, {poly(Dim::symbol(symbol)), poly(0)}));
  return !facts.proves_nonnegative(count - 1);
}

}  // namespace

Space Space::inner() const {
  Space space = *this;
  space.memory_ = std::make_shared<Memory>(Memory{memory_});
  return space;
}

Space Space::with_axes(const std::vector<Axis>& axes) const {
  Space space = inner();
  for (const Axis& axis : axes) {
    space.axes_.push_back(axis);
    if (could_be_empty(axis.count, outside_)) space.doubtful_.push_back(axis.name);
    for (Facts* facts : {&space.everywhere_, &space.where_used_})
      facts->enter({axis.name, {}, poly(axis.count)});
  }
  return space;
}

Space Space::with_loop(const Range& range) const {
  Space space = inner();
  space.loops_.push_back(range);
  for (Facts* facts : {&space.outside_, &space.everywhere_, &space.where_used_}) facts->enter(range);
  return space;
}

Space Space::with_mask(const Expr& condition, Array mask) const {
  Space space = inner();
  space.masks_.push_back(std::move(mask));
  space.where_used_.assume(condition);
  return space;
}

void Space::assume(const Expr& condition, bool value) {
  for (Facts* facts : {&outside_, &everywhere_, &where_used_}) facts->assume(condition, value);
}

Names Space::doubtful_axes(const Expr& expr) const {
  return doubtful_.empty() ? Names() : without(doubtful_, axes_of(expr));
}

Facts Space::where_computed(const Expr& expr) const {
  const Names doubtful = doubtful_axes(expr);
  if (doubtful.empty()) return everywhere_;
  Facts facts = outside_;
  for (const Axis& axis : axes_) {
    if (!holds(doubtful, axis.name)) facts.enter({axis.name, {}, poly(axis.count)});
  }
  return facts;
}

const Dim& Space::count(const std::string& axis) const {
  const auto found = std::ranges::find(axes_, axis, &Axis::name);
  ensure(found != axes_.end(), "an array's axes are those of its space");
  return found->count;
}

Shape Space::shape(const Names& axes) const {
  Shape sizes;
  for (const std::string& axis : axes) sizes.push_back(count(axis));
  return sizes;
}

Names Space::ordered(const Names& axes) const { return common(names_of(axes_), axes); }

Names Space::axes_of(const Expr& expr) const {
  const std::set<std::string> indices = free_indices(expr);
  return ordered({indices.begin(), indices.end()});
}

std::string Space::loop_name(const std::string& wanted) const {
  std::string name = wanted;
  for (int count = 2; std::ranges::find(loops_, name, &Range::index) != loops_.end(); ++count)
    name = wanted + std::to_string(count);
  return name;
}

Dim Space::clamped(const Dim& size) const {
  return outside_.proves_nonnegative(size) ? size : outside_.simplify(max(size, 0));
}

int Space::direction(const std::optional<Linear>& parts) const {
  if (!parts) return 0;
  if (everywhere_.proves_nonnegative(parts->slope)) return 1;
  return everywhere_.proves_nonnegative(-parts->slope) ? -1 : 0;
}

std::optional<Dim> Space::bound_through(const Dim& dim, const Atom& atom, Side side, bool keeps_loops) const {
  const std::optional<Linear> parts = linear_in(dim, atom);
  const int sign = direction(parts);
  if (sign == 0) return std::nullopt;
  const Side own = sign > 0 ? side : opposite(side);
  const auto at = [&](const std::optional<Dim>& value) {
    return value ? bound(parts->slope * *value + parts->rest, side, keeps_loops) : std::nullopt;
  };
  if (atom.kind == Atom::Kind::Index) {
    const auto loop = std::ranges::find(loops_, atom.name, &Range::index);
    if (loop == loops_.end()) return at(own == Side::Least ? Dim(0) : count(atom.name) - 1);
    const std::optional<Dim> end = as_dim(loop->end);
    return at(own == Side::Least ? as_dim(loop->begin) : end ? std::optional(*end - 1) : std::nullopt);
  }
  if (atom.kind == Atom::Kind::FloorDiv || atom.kind == Atom::Kind::Mod) {
    if (has_indices(atom.right) || !everywhere_.proves_nonnegative(atom.right - 1)) return std::nullopt;
    if (atom.kind == Atom::Kind::Mod) return at(own == Side::Least ? Dim(0) : atom.right - 1);
    const std::optional<Dim> dividend = bound(atom.left, own, keeps_loops);
    return dividend ? at(floor_div(*dividend, atom.right)) : std::nullopt;
  }
  const std::optional<Dim> left = at(atom.left);
  const std::optional<Dim> right = at(atom.right);
  const bool either_will_do = (atom.kind == Atom::Kind::Min) == (own == Side::Greatest);
  if (!left || !right) return either_will_do ? (left ? left : right) : std::nullopt;
  if (either_will_do && left->is_constant() != right->is_constant())
    return left->is_constant() ? left : right;
  return outside_.simplify(either_will_do == (side == Side::Greatest) ? min(*left, *right)
                                                                      : max(*left, *right));
}

std::optional<Dim> Space::bound(const Dim& dim, Side side, bool keeps_loops) const {
  const auto varies = [&](const Dim& part) {
    return keeps_loops ? !axes_of(part).empty() : has_indices(part);
  };
  if (!varies(dim)) return dim;
  for (const Monomial& term : dim.terms()) {
    for (const Atom& atom : term.factors) {
      if (!atom.is_name() && varies(Dim(atom))) return bound_through(dim, atom, side, keeps_loops);
    }
  }
  Names indices = axes_of(dim);
  // A loop's bounds may use the loops around it, so the innermost goes first.
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    if (mentions_index(dim, loop->index)) indices.push_back(loop->index);
  }
  if (indices.empty()) return std::nullopt;
  return bound_through(dim, {Atom::Kind::Index, indices.front()}, side, keeps_loops);
}

const Array* Space::recall(const Expr& expr) const {
  for (const Memory* memory = memory_.get(); memory != nullptr; memory = memory->outer.get()) {
    const auto found = memory->arrays.find(expr.id());
    if (found != memory->arrays.end()) return &found->second.second;
  }
  return nullptr;
}

void Space::remember(const Expr& expr, const Array& array) const {
  if (memory_) memory_->arrays.emplace(expr.id(), std::pair(expr, array));
}

bool holds(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

bool covers(const Names& names, const Names& others) { return without(others, names).empty(); }

Names common(const Names& names, const Names& others) {
  Names kept = names;
  std::erase_if(kept, [&](const std::string& name) { return !holds(others, name); });
  return kept;
}

Names without(const Names& names, const Names& others) {
  Names kept = names;
  std::erase_if(kept, [&](const std::string& name) { return holds(others, name); });
  return kept;
}

Names joined(const Names& names, const Names& others) {
  Names all = names;
  for (const std::string& name : others) {
    if (!holds(all, name)) all.push_back(name);
  }
  return all;
}

Names names_of(const std::vector<Axis>& axes) {
  Names names;
  for (const Axis& axis : axes) names.push_back(axis.name);
  return names;
}

int64_t position_of(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) - names.begin();
}

}  // namespace hdfg::arrays
