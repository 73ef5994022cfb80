// The array primitives: what equations are lowered to, and what a framework's op config spells.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "hdfg/op.h"

namespace hdfg::arrays {

/// Each is listed with its inputs. It takes only what frameworks agree on; the lowering adds the rest of the
/// language's meaning around it. Indices are `i64` and inside their axis. Any size may be 0.
enum class Primitive : uint8_t {
  /// (x[, y]) A scalar operation on operands that broadcast. An integer divisor is not 0, nor -1 under the
  /// least value; a shift's count is below the width; an integer exponent is not negative.
  Elementwise,
  /// (x) A float is in the range of its integer type, and truncates. Integers wrap. Never to `bool`, and
  /// never from complex to real.
  Cast,
  Where,      ///< (condition, x, y) They broadcast.
  Size,       ///< () `Operation::size` as an `i64` scalar.
  Arange,     ///< () 0, 1, … as `i64`.
  Full,       ///< () `Operation::value` everywhere.
  Broadcast,  ///< (x)
  Reshape,    ///< (x)
  Transpose,  ///< (x) Axis `n` of the result is axis `axes[n]`.
  Unsqueeze,  ///< (x) The result's `axes` are new, of size 1.
  Flip,       ///< (x) Along `axes`.
  /// (x) One cut for each axis. Only a cut that drops its axis may start at a loop's variable.
  Slice,
  DynamicSlice,        ///< (x) Each cut keeps its axis and has step 1; some start at a loop's variable.
  UpdateSlice,         ///< (x, values) `x` with its Slice replaced by `values`, of just that shape.
  DynamicUpdateSlice,  ///< (x, values) The same for a DynamicSlice.
  Pad,                 ///< (x) `before` and `after` each axis, none negative, with `Operation::value`.
  Concat,              ///< (parts…) Along `axes[0]`.
  Stack,               ///< (parts…) Along the new axis `axes[0]`.
  Take,                ///< (x, index) The index's axes replace `axes[0]`.
  Gather,              ///< (x, indices…) `x[i, j]`: two or more indices of one rank, which broadcast.
  /// (x, index, values) `x` with row `index[n]` replaced by row `n` of `values`. The index is a vector. Where
  /// it repeats, any of those rows may win.
  Scatter,
  ScatterAdd,  ///< As Scatter, but every row is applied.
  ScatterMul,
  ScatterMax,  ///< NaN passes through every maximum and minimum.
  ScatterMin,
  Sum,  ///< (x) Over `axes`. These keep their operand's type, and give their identity over nothing.
  Prod,
  Mean,
  Max,
  Min,
  Any,
  All,
  ArgMax,  ///< (x) Along `axes[0]`: the first winner or the first NaN, as `i64`; -1 over nothing.
  ArgMin,
  MatMul,  ///< (x, y) As NumPy's: a side may be a vector, and leading axes broadcast.
  Einsum,  ///< (x, y) `Operation::text` is like `hse,hem->sm`; no letter repeats in an operand.
  /// (x, weight) Cross-correlation of `[B, C, In…]` with `[F, C / groups, K…]`, with `before` zeros at both
  /// ends of each spatial axis. No size is 0 but `B`.
  Conv,
  Softmax,  ///< (x) `exp(x - max(x))` over its sum, along `axes[0]`.
  CumSum,   ///< (x) Along `axes[0]`, in its operand's type.
  Check,    ///< (condition) Fails the run with `Operation::text` unless all of it is true. Has no output.
};

struct PrimitiveInfo {
  Primitive primitive;
  std::string_view name;  ///< A config calls it `primitive.NAME`. Elementwise goes by its operation's name.
  /// What a rule may use, inputs first, with spaces between. `result` is there for its `.shape` and `.type`
  /// only.
  std::string_view arguments;
};

[[nodiscard]] std::span<const PrimitiveInfo> all_primitives();
[[nodiscard]] const PrimitiveInfo& info(Primitive primitive);
[[nodiscard]] std::optional<Primitive> parse_primitive(std::string_view name);

[[nodiscard]] inline bool is_reduction(Primitive primitive) {
  return primitive >= Primitive::Sum && primitive <= Primitive::ArgMin;
}
/// The reductions are in one order in both tables.
[[nodiscard]] inline Primitive primitive_of(Reduction reduction) {
  return static_cast<Primitive>(static_cast<int>(Primitive::Sum) + static_cast<int>(reduction));
}
[[nodiscard]] inline Reduction reduction_of(Primitive primitive) {
  return static_cast<Reduction>(static_cast<int>(primitive) - static_cast<int>(Primitive::Sum));
}
[[nodiscard]] inline bool is_scatter(Primitive primitive) {
  return primitive >= Primitive::Scatter && primitive <= Primitive::ScatterMin;
}

}  // namespace hdfg::arrays
