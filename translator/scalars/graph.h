// A design as a dataflow graph of single real numbers, with no loop and no tensor left in it.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "translator/scalars/interval.h"

namespace hdfg::scalars {

/// A position in ScalarGraph::cells.
using CellId = int;

struct Cell {
  enum class Kind : uint8_t {
    Constant,
    Leaf,       ///< An element of an input, a state, or a param that has no value.
    Operation,  ///< `op` is one that has an arity, or Cast, or Select.
    Sigmoid,
    Mux,  ///< Its first operand is a position among the others, from 0. With any other, it has one of them.
  };
  Kind kind;
  DType type;
  Op op = Op::Const;
  std::vector<CellId> operands = {};
  Scalar value = {};
  Interval range = {};  ///< Of an integer or a bool.
  int depth = 0;        ///< The most operations on a way from a leaf.
  const Node* origin = nullptr;
  /// The first element of a tensor that it is, if any. A complex number counts as two.
  ValueId tensor = kNone;
  int64_t position = 0;
  bool is_shared = false;  ///< The design computes it more than once.

  [[nodiscard]] bool is(Op other) const { return kind == Kind::Operation && op == other; }
};

/// Its elements are in row-major order, a complex one as its real and then its imaginary part.
struct ScalarPort {
  std::string name;
  Kind kind;
  DType type;
  Sizes shape;
  std::vector<CellId> incoming = {};  ///< Leaves.
  std::vector<CellId> outgoing = {};
  Tensor initial = {};  ///< Of a state.
  Location at = {};
};

struct ScalarGraph {
  Program program;  ///< The flat one that it refers to.
  /// Each comes after its operands. All but the leaves are needed for some result.
  std::vector<Cell> cells;
  std::vector<ScalarPort> ports;
  /// A run fails with the first of these whose `bool` holds.
  std::vector<std::pair<CellId, Diagnostic>> failures;

  [[nodiscard]] const Cell& cell(CellId id) const { return cells[static_cast<size_t>(id)]; }
};

/// `w[1][2]`, `z[0].im`; nothing for a cell that is no element.
[[nodiscard]] std::string name_of(const ScalarGraph& graph, const Cell& cell);
[[nodiscard]] std::string element_name(const std::string& tensor, DType type, const Sizes& shape,
                                       int64_t position);
/// `add`, `cast`, `select`, `mux`, `sigmoid`.
[[nodiscard]] std::string_view operation_of(const Cell& cell);
/// At its equation, with the chain of instances.
[[nodiscard]] Error error_at(const ScalarGraph& graph, const Cell& cell, const std::string& message);

/// How many positions a port of these elements has, and the real number at one.
[[nodiscard]] inline int64_t parts_in(DType type) { return is_complex(type) ? 2 : 1; }
[[nodiscard]] Scalar part_at(const Tensor& tensor, int64_t position);
void set_part(Tensor& tensor, int64_t position, const Scalar& part);

}  // namespace hdfg::scalars
