#include "hdfg/interpret/evaluator.h"

#include <algorithm>
#include <numeric>

#include "hdfg/diagnostic.h"

namespace hdfg::interpret {
namespace {

Column uniform_integer(int64_t value) { return Column(Scalar{DType::I64, value}); }

uint64_t extent(int64_t begin, int64_t end) {
  return end > begin ? static_cast<uint64_t>(end) - static_cast<uint64_t>(begin) : 0;
}

void check_axis(const Column& subscripts, const Mask& lanes, size_t slot, size_t axis, int64_t size) {
  const auto check = [=, at = subscripts.integers()](size_t lane) {
    if (at[lane] < 0 || at[lane] >= size) throw OutOfBounds(slot, axis, at[lane], size);
  };
  if (subscripts.is_uniform()) {
    check(0);
  } else {
    lanes.for_each(check);
  }
}

/// The row-major offsets that the uniform subscripts give, or those that the others give.
Column offsets_of(std::span<const Column> subscripts, bool uniform, const Sizes& shape, size_t slot,
                  const Mask& lanes) {
  Column offsets = uniform_integer(0);
  uint64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (subscripts[axis].is_uniform() == uniform) {
      check_axis(subscripts[axis], lanes, slot, axis, shape[axis]);
      offsets = add_multiple(offsets, static_cast<int64_t>(stride), subscripts[axis], lanes);
    }
    stride *= static_cast<uint64_t>(shape[axis]);
  }
  return offsets;
}

}  // namespace

/// Gives an index its outer value back when it ends.
class Evaluator::IndexScope {
 public:
  explicit IndexScope(Evaluator& evaluator) : indices_(evaluator.indices_) {}
  IndexScope(const IndexScope&) = delete;
  IndexScope& operator=(const IndexScope&) = delete;
  ~IndexScope() {
    for (size_t n = saved_.size(); n-- > 0;) indices_[saved_[n].first] = std::move(saved_[n].second);
  }
  void save(IndexId index) { saved_.emplace_back(index, indices_[index]); }

 private:
  std::vector<IndexValue>& indices_;
  std::vector<std::pair<IndexId, IndexValue>> saved_;
};

/// Walks ranges, and collects their points into chunks.
class Evaluator::Chunker {
 public:
  Chunker(Evaluator& evaluator, std::span<const TermRange> ranges, const ChunkVisitor& visitor)
      : evaluator_(evaluator), ranges_(ranges), visitor_(visitor), point_(ranges.size()) {}

  void walk(size_t level) {
    const int64_t begin = bound(ranges_[level].begin);
    const int64_t end = bound(ranges_[level].end);
    if (level + 1 == ranges_.size()) return add_row(begin, end);
    IndexScope scope(evaluator_);
    scope.save(ranges_[level].index);
    for (int64_t value = begin; value < end; ++value) {
      point_[level] = value;
      evaluator_.bind(ranges_[level].index, uniform_integer(value));
      walk(level + 1);
    }
  }

  void flush() {
    if (width_ == 0) return;
    IndexScope scope(evaluator_);
    for (size_t level = 0; level < ranges_.size(); ++level) {
      const int64_t* values = columns_[level].mutable_integers();
      const bool is_uniform = std::equal(values + 1, values + width_, values);
      scope.save(ranges_[level].index);
      evaluator_.bind(ranges_[level].index, is_uniform ? uniform_integer(values[0]) : columns_[level]);
    }
    visitor_(Mask::all(width_));
    columns_.clear();
    width_ = 0;
  }

 private:
  int64_t bound(TermId id) {
    const Term& term = evaluator_.terms_[id];
    return term.op == Op::Const ? term.value.integer : evaluator_.evaluate_uniform(id).integer;
  }

  void add_row(int64_t begin, int64_t end) {
    while (begin < end) {
      while (columns_.size() < ranges_.size()) columns_.push_back(Column::varying(DType::I64));
      const size_t count = std::min<uint64_t>(extent(begin, end), kLanes - width_);
      for (size_t level = 0; level + 1 < ranges_.size(); ++level) {
        std::fill_n(columns_[level].mutable_integers() + width_, count, point_[level]);
      }
      int64_t* const last = columns_.back().mutable_integers() + width_;
      std::iota(last, last + count, begin);
      begin += static_cast<int64_t>(count);
      width_ += count;
      if (width_ == kLanes) flush();
    }
  }

  Evaluator& evaluator_;
  std::span<const TermRange> ranges_;
  const ChunkVisitor& visitor_;
  std::vector<int64_t> point_;
  std::vector<Column> columns_;
  size_t width_ = 0;
};

Evaluator::Evaluator(const Formula& formula, std::span<const Tensor> inputs, const LoopValues& loops)
    : terms_(formula.terms()), inputs_(inputs), indices_(formula.indices().size()), memos_(terms_.size()) {
  for (const auto& [name, value] : loops) {
    const auto found = std::ranges::find(formula.indices(), *name);
    if (found != formula.indices().end()) {
      bind(static_cast<IndexId>(found - formula.indices().begin()), uniform_integer(value));
    }
  }
}

void Evaluator::for_each_chunk(std::span<const TermRange> ranges, const ChunkVisitor& visitor) {
  if (ranges.empty()) return visitor(Mask::all(1));
  Chunker chunker(*this, ranges, visitor);
  chunker.walk(0);
  chunker.flush();
}

Column Evaluator::evaluate(TermId id, const Mask& lanes) {
  const Term& term = terms_[id];
  if (term.op == Op::Const) return Column(term.value);
  if (term.op == Op::Poly && term.args.empty()) return indices_[term.free_indices.front()].column;

  // Indices are bound and restored like a stack, so the latest version among them tells all their values.
  uint64_t version = 0;
  bool is_uniform = true;
  for (const IndexId index : term.free_indices) {
    version = std::max(version, indices_[index].version);
    is_uniform = is_uniform && indices_[index].column.is_uniform();
  }
  Memo& memo = memos_[id];
  const bool is_current = memo.version == version + 1;
  if (is_current && (is_uniform || memo.lanes.covers(lanes))) return memo.column;

  // Keeping the earlier lanes bounds how often a term that several branches share is computed.
  const Mask wanted = is_uniform ? Mask::all(1) : is_current ? lanes | memo.lanes : lanes;
  Column column = compute_term(id, wanted);
  if (is_uniform && !column.is_uniform()) column = Column(column.at(0));
  memo.version = version + 1;
  memo.lanes = wanted;
  memo.column = column;
  return column;
}

Column Evaluator::compute_term(TermId id, const Mask& lanes) {
  const Term& term = terms_[id];
  switch (term.op) {
    case Op::Poly: return polynomial(term, lanes);
    case Op::Read: return read(id, lanes);
    case Op::Pick: return pick(term, lanes);
    case Op::Cast: return convert(evaluate(term.args[0], lanes), term.type, lanes);
    case Op::Select:
    case Op::And:
    case Op::Or: return choose(term, lanes);
    case Op::Reduce: return reduce(term, lanes);
    default: {
      const Column first = evaluate(term.args[0], lanes);
      return compute(term.op, first, term.args.size() > 1 ? evaluate(term.args[1], lanes) : first, lanes);
    }
  }
}

Column Evaluator::polynomial(const Term& term, const Mask& lanes) {
  // The uniform parts go first, since they cost nothing for each lane.
  Column sum(term.value);
  for (const bool uniform : {true, false}) {
    for (size_t n = 0; n < term.args.size(); ++n) {
      const Column part = evaluate(term.args[n], lanes);
      if (part.is_uniform() == uniform) sum = add_multiple(sum, term.coefficients[n], part, lanes);
    }
  }
  return sum;
}

Column Evaluator::locate(std::span<const TermId> subscripts, const Sizes& shape, const Mask& lanes) {
  std::vector<Column> columns;
  for (const TermId subscript : subscripts) columns.push_back(evaluate(subscript, lanes));
  const Column start = offsets_of(columns, true, shape, OutOfBounds::kTarget, lanes);
  return add_multiple(start, 1, offsets_of(columns, false, shape, OutOfBounds::kTarget, lanes), lanes);
}

Column Evaluator::read(TermId id, const Mask& lanes) {
  const Term& term = terms_[id];
  const Tensor& tensor = inputs_[term.slot];
  std::vector<Column> subscripts;
  subscripts.reserve(term.args.size());
  for (const TermId arg : term.args) subscripts.push_back(evaluate(arg, lanes));
  const Column start = offsets_of(subscripts, true, tensor.shape(), term.slot, lanes);
  if (std::ranges::all_of(subscripts, &Column::is_uniform)) return gather(tensor, 0, start, lanes);

  std::unique_ptr<Offsets>& known = memos_[id].offsets;
  const auto same = [](const Column& a, const Column& b) { return a.shares_lanes_with(b); };
  if (!known || !std::ranges::equal(known->subscripts, subscripts, same) || !known->lanes.covers(lanes)) {
    Column offsets = offsets_of(subscripts, false, tensor.shape(), term.slot, lanes);
    known = std::make_unique<Offsets>(Offsets{std::move(subscripts), lanes, std::move(offsets)});
  }
  return gather(tensor, start.integers()[0], known->column, lanes);
}

Column Evaluator::pick(const Term& term, const Mask& lanes) {
  const Column positions = evaluate(term.args[0], lanes);
  const LaneView<int64_t> at = positions.integers();
  std::vector<bool> is_picked(term.args.size() - 1);
  lanes.for_each([&](size_t lane) {
    if (static_cast<uint64_t>(at[lane]) >= is_picked.size()) {
      throw Error({}, "subscript {} is outside a list of {} items", at[lane], is_picked.size());
    }
    is_picked[static_cast<size_t>(at[lane])] = true;
  });
  if (positions.is_uniform()) return evaluate(term.args[static_cast<size_t>(at[0]) + 1], lanes);
  Column result = Column::varying(term.type);
  for (size_t item = 0; item < is_picked.size(); ++item) {
    if (!is_picked[item]) continue;
    const Mask picking = lanes.where([&](size_t lane) { return static_cast<size_t>(at[lane]) == item; });
    copy_lanes(evaluate(term.args[item + 1], picking), picking, result);
  }
  return result;
}

Mask Evaluator::lanes_where(TermId condition, const Mask& lanes) {
  const Column column = evaluate(condition, lanes);
  const LaneView<int64_t> holds = column.integers();
  if (column.is_uniform()) return holds[0] != 0 ? lanes : Mask();
  std::unique_ptr<Truth>& known = memos_[condition].truth;
  if (!known || !known->column.shares_lanes_with(column) || !known->lanes.covers(lanes)) {
    known = std::make_unique<Truth>(
        Truth{column, lanes, lanes.where([=](size_t lane) { return holds[lane] != 0; })});
  }
  return lanes & known->holds;
}

Column Evaluator::choose(const Term& term, const Mask& lanes) {
  const auto side = [&](bool holds, const Mask& part) {
    if (term.op == Op::Select) return evaluate(term.args[holds ? 1 : 2], part);
    if (holds == (term.op == Op::And)) return evaluate(term.args[1], part);
    return Column(Scalar{DType::Bool, holds ? 1 : 0});
  };
  const Mask yes = lanes_where(term.args[0], lanes);
  const Mask no = lanes - yes;
  if (yes.is_empty() || no.is_empty()) return side(no.is_empty(), lanes);
  Column result = Column::varying(term.type);
  copy_lanes(side(true, yes), yes, result);
  copy_lanes(side(false, no), no, result);
  return result;
}

Column Evaluator::reduce(const Term& term, const Mask& lanes) {
  Accumulator accumulator(term.reduction, terms_[term.args[0]].type, lanes);
  if (suits_lockstep(term, lanes)) {
    reduce_in_lockstep(term, 0, lanes, accumulator);
  } else {
    lanes.for_each([&](size_t lane) { reduce_lane(term, lane, accumulator); });
  }
  return accumulator.finish(lanes);
}

/// Whether enough lanes stay busy when all of them take their terms together. If not, each lane in turn
/// spreads its own terms over a chunk. The order of the terms is the same either way.
bool Evaluator::suits_lockstep(const Term& term, const Mask& lanes) {
  constexpr double kFewestBusyLanes = 24;
  const Column begins = evaluate(term.ranges[0].begin, lanes);
  const Column ends = evaluate(term.ranges[0].end, lanes);
  double total = 0;
  double longest = 0;
  lanes.for_each([&](size_t lane) {
    const auto length = static_cast<double>(extent(begins.integers()[lane], ends.integers()[lane]));
    total += length;
    longest = std::max(longest, length);
  });
  return total >= kFewestBusyLanes * longest;
}

void Evaluator::reduce_in_lockstep(const Term& term, size_t level, const Mask& lanes,
                                   Accumulator& accumulator) {
  if (level == term.ranges.size()) return accumulate(term, lanes, std::nullopt, accumulator);
  const TermRange& range = term.ranges[level];
  const Column begins = evaluate(range.begin, lanes);
  const Column ends = evaluate(range.end, lanes);
  IndexScope scope(*this);
  scope.save(range.index);
  Mask busy = lanes;
  for (uint64_t pass = 0;; ++pass) {
    const auto goes_on = [pass, begin = begins.integers(), end = ends.integers()](size_t lane) {
      return pass < extent(begin[lane], end[lane]);
    };
    if (!begins.is_uniform() || !ends.is_uniform()) {
      busy = busy.where(goes_on);
      if (busy.is_empty()) return;
    } else if (!goes_on(0)) {
      return;
    }
    bind(range.index, add_multiple(begins, 1, uniform_integer(static_cast<int64_t>(pass)), busy));
    reduce_in_lockstep(term, level + 1, busy, accumulator);
  }
}

void Evaluator::reduce_lane(const Term& term, size_t lane, Accumulator& accumulator) {
  IndexScope scope(*this);
  for (const IndexId index : term.free_indices) {
    if (indices_[index].column.is_uniform()) continue;
    scope.save(index);
    bind(index, Column(indices_[index].column.at(lane)));
  }
  for_each_chunk(term.ranges, [&](const Mask& points) { accumulate(term, points, lane, accumulator); });
}

void Evaluator::accumulate(const Term& term, const Mask& lanes, std::optional<size_t> into,
                           Accumulator& accumulator) {
  const Mask kept = lanes_where(term.args[1], lanes);
  if (kept.is_empty()) return;
  const Column terms = evaluate(term.args[0], kept);
  accumulator.add(terms, indices_[term.ranges[0].index].column, kept, into);
}

}  // namespace hdfg::interpret
