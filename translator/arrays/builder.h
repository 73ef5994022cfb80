// Appends nodes to a function, and works out the type and shape of each result.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "translator/arrays/ir.h"

namespace hdfg::arrays {

using Axes = std::vector<int64_t>;
using Values = std::vector<ValueId>;

/// An operation that would change nothing gives its operand, one on scalar constants is folded, and one that
/// has been made before is not made again.
class Builder {
 public:
  /// Nodes go after those that `function` has.
  explicit Builder(Function& function);

  /// What the nodes that follow are given.
  void place(const Location& at, std::string name = {});
  [[nodiscard]] const Location& at() const { return at_; }

  [[nodiscard]] Function& function() { return function_; }
  [[nodiscard]] DType type(ValueId id) const { return function_.value(id).type; }
  [[nodiscard]] Shape shape(ValueId id) const { return function_.value(id).shape; }
  [[nodiscard]] size_t rank(ValueId id) const { return function_.value(id).shape.size(); }
  /// The value of all its elements, where it is a scalar constant or a Full.
  [[nodiscard]] std::optional<Scalar> uniform(ValueId id) const;
  /// Its elements, where it is a constant.
  [[nodiscard]] std::optional<Tensor> data(ValueId id) const;
  /// The Operation node that this builder made it by, or null. It lasts as long as the builder.
  [[nodiscard]] const Node* definition(ValueId id) const;

  ValueId constant(const Tensor& data);
  ValueId scalar(const Scalar& value);
  ValueId integer(int64_t value, DType type = DType::I64) { return scalar(integer_scalar(value, type)); }
  ValueId size(const Dim& size);
  ValueId arange(const Dim& count);
  ValueId full(const Shape& shape, const Scalar& value);

  ValueId apply(Op op, const Values& operands);
  ValueId cast(DType to, ValueId x);
  ValueId where(ValueId condition, ValueId x, ValueId y);

  ValueId broadcast(ValueId x, const Shape& to);
  ValueId reshape(ValueId x, const Shape& to);
  ValueId transpose(ValueId x, const Axes& axes);
  ValueId unsqueeze(ValueId x, const Axes& axes);
  ValueId flip(ValueId x, const Axes& axes);
  /// These take any cuts, one for each axis, and choose among the primitives. `values` broadcasts.
  ValueId slice(ValueId x, const std::vector<Cut>& given);
  ValueId update_slice(ValueId x, const std::vector<Cut>& given, ValueId values);
  /// `x` with one axis cut.
  ValueId slice(ValueId x, int64_t axis, const Cut& cut);
  ValueId pad(ValueId x, const Shape& before, const Shape& after, const Scalar& value);
  ValueId concat(const Values& parts, int64_t axis);
  ValueId stack(const Values& parts, int64_t axis);

  ValueId take(ValueId x, ValueId index, int64_t axis);
  ValueId gather(ValueId x, const Values& indices);
  ValueId scatter(Primitive kind, ValueId x, ValueId index, ValueId values);

  ValueId reduce(Primitive kind, ValueId x, Axes axes, bool keeps_axes = false);
  ValueId matmul(ValueId x, ValueId y);
  ValueId einsum(const std::string& subscripts, ValueId x, ValueId y);
  void check(ValueId condition, std::string message);

  /// Any operation, given its result.
  ValueId add(Operation operation, Values inputs, Value result);
  /// Any node, as it is. Its outputs have been added to the function.
  void append(Node node);

  /// The nodes that `fill` makes, with the results that it gives.
  Block block(const std::function<Values()>& fill);
  /// `for index in range(start, stop)`. `body` takes the carried values, and gives the next ones.
  Values loop(const std::string& index, ValueId start, ValueId stop, const Values& first,
              const std::function<Values(const Values&)>& body);
  Values branch(ValueId condition, const std::function<Values()>& then,
                const std::function<Values()>& otherwise);

 private:
  /// What a block has made so far.
  struct Visible {
    std::unordered_multimap<ValueId, ValueId> operations;  ///< By their first input.
    Values scalars;
    std::unordered_set<ValueId> checked;
  };

  [[nodiscard]] std::optional<ValueId> find_twin(const Operation& operation, const Values& inputs,
                                                 const Value& result) const;
  [[nodiscard]] std::optional<ValueId> join_updates(ValueId x, const std::vector<Cut>& cuts, ValueId values);
  ValueId unnamed_like(ValueId id) { return function_.add({type(id), shape(id)}); }

  Function& function_;
  std::vector<Node>* nodes_;
  Location at_;
  std::string name_;
  std::unordered_map<ValueId, Node> definitions_;
  std::unordered_map<ValueId, Scalar> scalars_;
  std::unordered_map<ValueId, Tensor> constants_;
  std::vector<Visible> visible_;  ///< One for each open block.
};

/// The cuts that take all of each axis.
[[nodiscard]] std::vector<Cut> whole_cuts(const Shape& shape);
[[nodiscard]] Shape broadcast_shapes(const Shape& a, const Shape& b);
/// 0, 1, … below `count`.
[[nodiscard]] Axes first_axes(size_t count);

}  // namespace hdfg::arrays
