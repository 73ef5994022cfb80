// Makes the cells of a scalar graph. It folds constants, and gives equal cells one id.
#pragma once

#include <map>

#include "translator/scalars/graph.h"

namespace hdfg::scalars {

/// It takes it that no number is an infinity or NaN, as in hardware, so `x * 0` is 0.
class Cells {
 public:
  [[nodiscard]] const Cell& operator[](CellId id) const { return all[static_cast<size_t>(id)]; }
  [[nodiscard]] bool is_constant(CellId id) const { return (*this)[id].kind == Cell::Kind::Constant; }
  [[nodiscard]] bool equals(CellId id, double number) const;

  CellId constant(const Scalar& value);
  CellId number(double value, DType type) { return constant(convert(real_scalar(value), type)); }
  CellId index(int64_t value) { return constant(integer_scalar(value)); }
  CellId leaf(DType type);
  CellId apply(Op op, CellId a, CellId b = kNone);
  CellId cast(DType type, CellId operand);
  CellId select(CellId condition, CellId then, CellId otherwise);
  CellId mux(CellId position, std::vector<CellId> items);
  /// A tree that joins the earliest terms first, and so is balanced where they are equally deep.
  CellId tree(Op op, const std::vector<CellId>& terms);

  std::vector<Cell> all;
  const Node* origin = nullptr;  ///< Of the cells to come.

 private:
  CellId add(Cell cell);
  CellId simplified(Op op, CellId a, CellId b);
  CellId power(CellId base, CellId exponent);

  std::map<std::vector<int64_t>, CellId> known_;
};

/// A real number, or a complex one.
struct Number {
  CellId real;
  CellId imag = kNone;
};

// In complex.cpp.
[[nodiscard]] Number constant_number(Cells& cells, const Scalar& value);
[[nodiscard]] Number cast_number(Cells& cells, DType type, Number operand);
[[nodiscard]] Number select_number(Cells& cells, CellId condition, Number then, Number otherwise);
/// Throws Error for a function of complex numbers that has no form here.
[[nodiscard]] Number apply_to_numbers(Cells& cells, Op op, DType type, Number a, Number b);
[[nodiscard]] Number tree_of_numbers(Cells& cells, Op op, DType type, std::vector<Number> terms);

}  // namespace hdfg::scalars
