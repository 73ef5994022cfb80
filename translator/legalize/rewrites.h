// The ways to write one operation as others. None knows what a target has: `legalize` tries them in turn.
#pragma once

#include <functional>
#include <string>

#include "translator/arrays/builder.h"

namespace hdfg::legalization {

using arrays::Axes;
using arrays::Builder;
using arrays::Cut;
using arrays::Operation;
using arrays::Primitive;
using arrays::Values;

/// One operation, and the builder in which its replacement is made.
struct Site {
  Builder& b;
  const Operation& operation;
  Values inputs;
  DType type;  ///< The one that a rule's `types` is about.
  arrays::Value result;
  std::string index;  ///< Free for a new loop.

  [[nodiscard]] bool is(Primitive primitive) const { return operation.primitive == primitive; }
  [[nodiscard]] ValueId x() const { return inputs.front(); }
  [[nodiscard]] ValueId y() const { return inputs.back(); }
  [[nodiscard]] int64_t axis() const { return operation.axes.front(); }
  [[nodiscard]] Dim size(ValueId id, int64_t axis) const { return b.shape(id)[static_cast<size_t>(axis)]; }
};

/// Makes the same result in another way, or gives kNone where it does not apply.
using Rewrite = std::function<ValueId(const Site&)>;

/// Whether the primitive only copies elements.
[[nodiscard]] bool is_move(Primitive primitive);
/// Whether each value of `narrow` is one of `wide`. A real type is not held by a complex one.
[[nodiscard]] bool holds(DType wide, DType narrow);
[[nodiscard]] bool may_be_zero(const Dim& size);
/// The places on its axis that a cut takes: a vector, or a scalar where it drops the axis.
ValueId positions_of(Builder& b, const Cut& cut);

// conversions.cpp
/// The operation in `other`, and its result converted back; a cast by way of `other`. Only where it is exact.
ValueId in_other_type(const Site& site, DType other);
ValueId order_with_flipped_sign(const Site& site);
ValueId cast_by_choice(const Site& site);
ValueId by_complex_parts(const Site& site);
ValueId power_by_products(const Site& site);

// moves.cpp
ValueId fill_by_broadcast(const Site& site);
ValueId broadcast_by_choice(const Site& site);
ValueId unsqueeze_by_reshape(const Site& site);
ValueId stack_by_concat(const Site& site);
ValueId pad_by_concat(const Site& site);
ValueId concat_by_updates(const Site& site);
ValueId flip_by_take(const Site& site);
ValueId slice_by_take(const Site& site);
ValueId take_by_gather(const Site& site);
ValueId gather_by_take(const Site& site);

// updates.cpp
ValueId update_by_concat(const Site& site);
ValueId update_by_scatter(const Site& site);
ValueId update_by_choice(const Site& site);
ValueId scatter_by_loop(const Site& site);

// reductions.cpp
ValueId reduce_something(const Site& site);
ValueId reduce_then_unsqueeze(const Site& site);
ValueId reduce_axis_by_axis(const Site& site);
ValueId reduce_by_another(const Site& site);
ValueId reduce_by_loop(const Site& site);

// products.cpp
ValueId einsum_by_matmul(const Site& site);
ValueId matmul_of_matrices(const Site& site);
ValueId matmul_by_loop(const Site& site);

}  // namespace hdfg::legalization
