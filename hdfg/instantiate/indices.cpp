#include "hdfg/instantiate/indices.h"

#include <algorithm>

#include "hdfg/facts.h"
#include "hdfg/names.h"

namespace hdfg::instantiation {
namespace {

bool is_scalar(const Expr& condition) { return std::ranges::none_of(free_indices(condition), is_axis_index); }

/// Where an index's axis of the box starts.
Dim origin_of(const Index& index) { return is_polynomial(index.range) ? *as_dim(index.range.begin) : Dim(0); }

std::string how_to_give_range(const Index& index, const std::string& end) {
  const std::string range = fmt::format("{} < {}", quote_name(index.name), end);
  return index.reduces ? fmt::format("write its range in the brackets, '[{}]'", range)
                       : fmt::format("add 'for {}'", range);
}

/// Looks for index values that put a subscript outside its axis: at the corners of the ranges, then
/// everywhere.
class WitnessSearch {
 public:
  WitnessSearch(std::vector<Range> ranges, Expr subscript, Dim size)
      : ranges_(std::move(ranges)), subscript_(std::move(subscript)), size_(std::move(size)) {}

  std::optional<std::map<std::string, Dim>> find() {
    if (search(0, true) || search(0, false)) return point_;
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<int64_t> at_point(const Expr& expr) const {
    const std::optional<Dim> dim = as_dim(substitute_indices(expr, point_));
    return dim ? dim->constant() : std::nullopt;
  }

  bool search(size_t depth, bool corners_only) {
    if (depth == ranges_.size()) {
      const std::optional<int64_t> value = at_point(subscript_);
      return value && (*value < 0 || (size_.is_constant() && *value >= size_.offset()));
    }
    const std::optional<int64_t> begin = at_point(ranges_[depth].begin);
    const std::optional<int64_t> end = at_point(ranges_[depth].end);
    if (!begin || !end) return false;
    for (int64_t value = *begin; value < *end && --steps_left_ > 0;
         value = corners_only ? std::max(value + 1, *end - 1) : value + 1) {
      point_[ranges_[depth].index] = value;
      if (search(depth + 1, corners_only)) return true;
    }
    return false;
  }

  std::vector<Range> ranges_;
  Expr subscript_;
  Dim size_;
  std::map<std::string, Dim> point_;
  int steps_left_ = 5000;
};

}  // namespace

bool is_polynomial(const Range& range) { return as_dim(range.begin) && as_dim(range.end); }

std::set<std::string> bound_indices(const Range& range) {
  std::set<std::string> indices = free_indices(range.begin);
  indices.merge(free_indices(range.end));
  return indices;
}

bool Index::is_rectangular(const Builder& builder) const {
  return is_polynomial(range) &&
         std::ranges::all_of(bound_indices(range),
                             [&](const std::string& other) { return builder.is_loop_variable(other); }) &&
         !has_indices(*as_dim(range.end) - *as_dim(range.begin));
}

void infer_range(Index& index, Builder& builder) {
  if (index.has_range) return;
  const Index::Use* first = nullptr;
  for (const Index::Use& use : index.uses) {
    if (!use.is_target && index.offset_axes.contains(use.axis)) continue;
    if (first == nullptr) first = &use;
    builder.require_equal(first->size, use.size, index.at, [&] {
      const Dim shorter = min(first->size, use.size);
      return fmt::format("the index '{}' has length {} in '{}' but {} in '{}'; if that is meant, {}",
                         index.name, to_string(first->size), first->axis.first, to_string(use.size),
                         use.axis.first, how_to_give_range(index, to_string(shorter)));
    });
  }
  if (first == nullptr) {
    throw Error(index.at, "no axis gives the index '{}' its length; {}", index.name,
                how_to_give_range(index, "END"));
  }
  index.range.end = poly(first->size);
  index.has_range = true;
}

std::vector<const Enclosure*> chain_of(const Enclosure* innermost) {
  std::vector<const Enclosure*> chain;
  for (const Enclosure* link = innermost; link != nullptr; link = link->outer) chain.push_back(link);
  std::ranges::reverse(chain);
  return chain;
}

void check_access(const Access& access, const Builder& builder) {
  const Expr& subscript = access.subscript;
  if (contains(subscript, Op::Read) || builder.in_conditional_block()) return;
  std::vector<Range> ranges = builder.loop_variables();
  for (const Enclosure* link : chain_of(access.where)) {
    if (link->index == nullptr) return;
    ranges.push_back(link->index->range);
  }
  Facts facts;
  for (const Range& range : ranges) facts.enter(range);
  if (facts.proves_within(access.subscript, access.size)) return;
  // A negative constant is wrong for every size, so ranges that only the run knows do not excuse it.
  if (subscript->op == Op::Const && subscript->value.integer < 0) {
    std::erase_if(ranges, [](const Range& range) {
      return range.begin->op != Op::Const || range.end->op != Op::Const;
    });
  }
  const auto point = WitnessSearch(std::move(ranges), subscript, access.size).find();
  if (!point) return;
  std::string when;
  for (const auto& [index, value] : *point) {
    if (free_indices(subscript).contains(index))
      when += fmt::format("{} {} = {}", when.empty() ? " at" : ",", index, to_string(value));
  }
  const int64_t value = substitute_indices(subscript, *point)->value.integer;
  throw Error(access.at, "subscript {}{} is outside axis {} of '{}', whose size is {}{}", value, when,
              access.axis.second, access.axis.first, to_string(access.size),
              value < 0 && when.empty() ? "; subscripts do not wrap" : "");
}

Mapping::Mapping(const Enclosure* where, std::set<std::string> wanted, const Builder& builder)
    : where_(where), builder_(&builder) {
  for (const Enclosure* link = where; link != nullptr; link = link->outer) {
    if (link->index == nullptr || !wanted.contains(link->index->range.index)) continue;
    indices_.insert(indices_.begin(), link->index);
    wanted.merge(bound_indices(link->index->range));
  }
}

bool Mapping::is_ready() const { return std::ranges::all_of(indices_, &Index::has_range); }

std::vector<Range> Mapping::box() const {
  std::vector<Range> outer = builder_->loop_variables();
  std::vector<Range> box;
  for (const Index* index : indices_) {
    const auto refuse = [&] {
      return Error(index->at,
                   "a call under '{}' needs a fixed bound on its range; move the call to its own statement",
                   index->name);
    };
    if (!is_polynomial(index->range) && index->uses.empty()) throw refuse();
    Dim size = is_polynomial(index->range) ? *as_dim(index->range.end) - origin_of(*index)
                                           : index->uses.front().size;
    const Range covered{index->range.index, poly(origin_of(*index)), poly(origin_of(*index) + size)};
    for (auto other = outer.rbegin(); other != outer.rend(); ++other) {
      if (!mentions_index(size, other->index)) continue;
      const std::optional<Linear> parts = linear_in_index(size, other->index);
      if (!parts || !is_polynomial(*other)) throw refuse();
      const Dim at_first = parts->slope * *as_dim(other->begin) + parts->rest;
      const Dim at_last = parts->slope * (*as_dim(other->end) - 1) + parts->rest;
      size = !parts->slope.is_constant() ? max(at_first, at_last)
             : parts->slope.offset() > 0 ? at_last
                                         : at_first;
    }
    outer.push_back(covered);
    box.push_back({index->range.index, Expr(), poly(Facts().proves_nonnegative(size) ? size : max(size, 0))});
  }
  return box;
}

std::vector<Expr> Mapping::position() const {
  std::vector<Expr> subscripts;
  subscripts.reserve(indices_.size());
  for (const Index* index : indices_)
    subscripts.push_back(poly(Dim::index(index->range.index) - origin_of(*index)));
  return subscripts;
}

Expr Mapping::localize(Expr expr) const {
  for (auto index = indices_.rbegin(); index != indices_.rend(); ++index) {
    const std::string& name = (*index)->range.index;
    if (origin_of(**index) != 0)
      expr = substitute_indices(expr, {{name, Dim::index(name) + origin_of(**index)}});
  }
  return expr;
}

Expr Mapping::guard() const {
  Expr guard = boolean(true);
  const auto add = [&](const Expr& condition) { guard = apply(Op::And, {guard, condition}); };
  for (const Enclosure* link : chain_of(where_)) {
    if (link->index == nullptr) {
      if (is_scalar(link->condition)) add(link->condition);
    } else if (std::ranges::find(indices_, link->index) != indices_.end() &&
               !link->index->is_rectangular(*builder_)) {
      const Range& range = link->index->range;
      if (!is_polynomial(range)) add(apply(Op::LessEqual, {range.begin, index_expr(range.index)}));
      add(apply(Op::Less, {index_expr(range.index), range.end}));
    }
  }
  return guard;
}

std::set<std::string> guard_indices(const Enclosure* where) {
  std::set<std::string> indices;
  for (const Enclosure* link = where; link != nullptr; link = link->outer) {
    if (link->index == nullptr && is_scalar(link->condition)) indices.merge(free_indices(link->condition));
  }
  return indices;
}

}  // namespace hdfg::instantiation
