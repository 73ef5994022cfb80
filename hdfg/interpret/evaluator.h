// Evaluates a formula at chunks of points.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "hdfg/interpret/accumulator.h"
#include "hdfg/interpret/column.h"
#include "hdfg/interpret/formula.h"

namespace hdfg::interpret {

/// The variables of the enclosing loops, outermost first.
using LoopValues = std::vector<std::pair<const std::string*, int64_t>>;

/// Thrown for a subscript outside its axis; the caller knows what the tensor is called.
struct OutOfBounds : std::exception {
  static constexpr size_t kTarget = ~size_t{0};
  OutOfBounds(size_t slot, size_t axis, int64_t subscript, int64_t size)
      : slot(slot), axis(axis), subscript(subscript), size(size) {}
  size_t slot;
  size_t axis;
  int64_t subscript;
  int64_t size;
};

/// Remembers each term's column until an index that it uses changes, so shared terms are computed once, and
/// so are those that an inner loop does not affect.
class Evaluator {
 public:
  using ChunkVisitor = std::function<void(const Mask&)>;

  Evaluator(const Formula& formula, std::span<const Tensor> inputs, const LoopValues& loops);

  /// Gives the indices the values of each combination, in row-major order, a chunk at a time.
  void for_each_chunk(std::span<const TermRange> ranges, const ChunkVisitor& visitor);
  /// `lanes` is not empty. Only what they need is read, so only that can fail.
  Column evaluate(TermId id, const Mask& lanes);
  /// A term whose indices have one value each.
  Scalar evaluate_uniform(TermId id) { return evaluate(id, Mask::all(1)).at(0); }
  /// Row-major offsets into a target of this shape.
  Column locate(std::span<const TermId> subscripts, const Sizes& shape, const Mask& lanes);

 private:
  struct IndexValue {
    Column column;
    uint64_t version = 0;
  };
  /// What the varying subscripts of a read add up to. It stands as long as they do.
  struct Offsets {
    std::vector<Column> subscripts;
    Mask lanes;
    Column column;
  };
  /// The lanes at which a condition's column holds.
  struct Truth {
    Column column;
    Mask lanes;
    Mask holds;
  };
  struct Memo {
    uint64_t version = 0;  ///< One more than that of its indices; 0 before it is computed.
    Mask lanes;
    Column column;
    std::unique_ptr<Offsets> offsets;
    std::unique_ptr<Truth> truth;
  };
  class IndexScope;
  class Chunker;

  void bind(IndexId index, Column column) { indices_[index] = {std::move(column), ++latest_version_}; }
  Column compute_term(TermId id, const Mask& lanes);
  Column polynomial(const Term& term, const Mask& lanes);
  Column read(TermId id, const Mask& lanes);
  Column pick(const Term& term, const Mask& lanes);
  Column choose(const Term& term, const Mask& lanes);
  Mask lanes_where(TermId condition, const Mask& lanes);

  Column reduce(const Term& term, const Mask& lanes);
  bool suits_lockstep(const Term& term, const Mask& lanes);
  void reduce_in_lockstep(const Term& term, size_t level, const Mask& lanes, Accumulator& accumulator);
  void reduce_lane(const Term& term, size_t lane, Accumulator& accumulator);
  void accumulate(const Term& term, const Mask& lanes, std::optional<size_t> into, Accumulator& accumulator);

  const std::vector<Term>& terms_;
  std::span<const Tensor> inputs_;
  std::vector<IndexValue> indices_;
  std::vector<Memo> memos_;
  uint64_t latest_version_ = 0;
};

}  // namespace hdfg::interpret
