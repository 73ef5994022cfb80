#include "translator/scalars/cells.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>

#include "hdfg/arithmetic.h"
#include "hdfg/instance_notes.h"

namespace hdfg::scalars {
namespace {

bool commutes(Op op) {
  return op == Op::Add || op == Op::Mul || op == Op::Min || op == Op::Max || op == Op::And || op == Op::Or ||
         op == Op::Equal || op == Op::NotEqual || (op >= Op::BitOr && op <= Op::BitAnd);
}

}  // namespace

std::string element_name(const std::string& tensor, DType type, const Sizes& shape, int64_t position) {
  std::string ending = !is_complex(type) ? "" : position % 2 == 0 ? ".re" : ".im";
  position /= parts_in(type);
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    ending.insert(0, fmt::format("[{}]", position % shape[axis]));
  return tensor + ending;
}

std::string name_of(const ScalarGraph& graph, const Cell& cell) {
  if (cell.tensor == kNone) return "";
  const Value& tensor = graph.program.top->value(cell.tensor);
  return element_name(tensor.name, tensor.type, *constant_sizes(tensor.shape), cell.position);
}

std::string_view operation_of(const Cell& cell) {
  if (cell.kind == Cell::Kind::Operation) return info(cell.op).name;
  return cell.kind == Cell::Kind::Mux ? "mux" : "sigmoid";
}

Error error_at(const ScalarGraph& graph, const Cell& cell, const std::string& message) {
  Error error(cell.origin != nullptr ? cell.origin->at : Location(), "{}", message);
  if (cell.origin != nullptr) note_instances(error, *graph.program.top, cell.origin->instance);
  return error;
}

Scalar part_at(const Tensor& tensor, int64_t position) {
  const Scalar element = tensor.at(position / parts_in(tensor.type()));
  if (!is_complex(element.type)) return element;
  return real_scalar(position % 2 == 0 ? element.real : element.imag, real_type(element.type));
}

void set_part(Tensor& tensor, int64_t position, const Scalar& part) {
  if (!is_complex(tensor.type())) return tensor.set(position, part);
  Scalar element = tensor.at(position / 2);
  (position % 2 == 0 ? element.real : element.imag) = part.real;
  tensor.set(position / 2, complex_scalar(element.real, element.imag));
}

bool Cells::equals(CellId id, double number) const {
  return id != kNone && is_constant(id) && convert((*this)[id].value, DType::F64).real == number;
}

CellId Cells::add(Cell cell) {
  if (cell.kind != Cell::Kind::Constant && is_discrete(cell.type) && cell.range.low == cell.range.high)
    return constant(integer_scalar(static_cast<int64_t>(cell.range.low), cell.type));
  std::vector<int64_t> key(cell.operands.begin(), cell.operands.end());
  if (cell.kind == Cell::Kind::Operation && commutes(cell.op)) std::ranges::sort(key);
  key.insert(key.end(), {cell.value.integer, std::bit_cast<int64_t>(cell.value.real),
                         static_cast<int>(cell.kind) << 16 | static_cast<int>(cell.type) << 8 |
                             static_cast<int>(cell.op)});
  const auto [entry, is_new] = known_.try_emplace(std::move(key), static_cast<CellId>(all.size()));
  if (!is_new) {
    all[static_cast<size_t>(entry->second)].is_shared = true;
    return entry->second;
  }
  for (const CellId operand : cell.operands) cell.depth = std::max(cell.depth, (*this)[operand].depth + 1);
  cell.origin = origin;
  all.push_back(std::move(cell));
  return entry->second;
}

CellId Cells::constant(const Scalar& value) {
  return add({.kind = Cell::Kind::Constant,
              .type = value.type,
              .value = value,
              .range = {wide_value(value), wide_value(value)},
              .depth = -1});
}

CellId Cells::leaf(DType type) {
  all.push_back(
      {.kind = Cell::Kind::Leaf, .type = type, .range = is_discrete(type) ? Interval::of(type) : Interval()});
  return static_cast<CellId>(all.size() - 1);
}

CellId Cells::power(CellId base, CellId exponent) {
  constexpr double kLargestMultiplied = 64;
  const DType type = (*this)[base].type;
  const double count = is_constant(exponent) ? convert((*this)[exponent].value, DType::F64).real : NAN;
  if (std::abs(count) == 0.5) return apply(count > 0 ? Op::Sqrt : Op::Rsqrt, base);
  if (count != std::floor(count) || std::abs(count) > kLargestMultiplied || (count < 0 && !is_float(type)))
    return kNone;
  // In fixed point, the inverse of a power would be that of a saturated or vanished number.
  if (count < 0) base = apply(Op::Div, number(1, type), base);
  CellId result = number(1, type);
  for (auto rest = static_cast<int>(std::abs(count)); rest != 0;
       rest >>= 1, base = apply(Op::Mul, base, base)) {
    if ((rest & 1) != 0) result = apply(Op::Mul, result, base);
  }
  return result;
}

/// kNone where there is no simpler form. A constant operand of an operation that commutes is `b`.
CellId Cells::simplified(Op op, CellId a, CellId b) {
  const Cell x = (*this)[a];
  const Cell y = (*this)[b == kNone ? a : b];
  switch (op) {
    case Op::Add:
      if (y.is(Op::Neg)) return apply(Op::Sub, a, y.operands[0]);
      [[fallthrough]];
    case Op::BitOr:
    case Op::BitXor:
    case Op::ShiftLeft:
    case Op::ShiftRight: return equals(b, 0) ? a : kNone;
    case Op::Sub:
      return equals(b, 0)    ? a
             : equals(a, 0)  ? apply(Op::Neg, b)
             : y.is(Op::Neg) ? apply(Op::Add, a, y.operands[0])
                             : kNone;
    case Op::Mul: return equals(b, 1) ? a : equals(b, 0) ? b : equals(b, -1) ? apply(Op::Neg, a) : kNone;
    case Op::And: return equals(b, 1) || a == b ? a : equals(b, 0) ? b : kNone;
    case Op::Or: return equals(b, 0) || a == b ? a : equals(b, 1) ? b : kNone;
    case Op::Min:
    case Op::Max:
      return a == b || (is_constant(b) &&
                        y.value == identity(op == Op::Min ? Reduction::Min : Reduction::Max, y.type))
                 ? a
                 : kNone;
    case Op::Neg:
    case Op::Not: return x.is(op) ? x.operands[0] : kNone;
    case Op::Pow: return power(a, b);
    case Op::Div: break;
    default: return kNone;
  }
  if (equals(b, 1)) return a;
  for (size_t side = 0; equals(a, 1) && y.is(Op::Add) && side < 2; ++side) {
    const Cell& term = (*this)[y.operands[side]];
    if (!term.is(Op::Exp) || !equals(y.operands[1 - side], 1)) continue;
    const CellId argument = apply(Op::Neg, term.operands[0]);
    return add({Cell::Kind::Sigmoid, y.type, Op::Const, {argument}});
  }
  return kNone;
}

CellId Cells::apply(Op op, CellId a, CellId b) {
  const DType type = (*this)[a].type;
  const std::vector<CellId> operands = b == kNone ? std::vector{a} : std::vector{a, b};
  if (is_constant(a) && is_constant(operands.back())) {
    const std::array values{(*this)[a].value, (*this)[operands.back()].value};
    return constant(evaluate(op, std::span(values).first(operands.size())));
  }
  if (const CellId simpler = commutes(op) && is_constant(a) ? simplified(op, b, a) : simplified(op, a, b);
      simpler != kNone)
    return simpler;
  Cell cell{Cell::Kind::Operation, result_type(op, type), op, operands};
  if (is_discrete(cell.type))
    cell.range = is_discrete(type)
                     ? interval_of(op, type, std::array{(*this)[a].range, (*this)[operands.back()].range})
                     : Interval::of(cell.type);
  return add(std::move(cell));
}

CellId Cells::cast(DType type, CellId operand) {
  const Cell& from = (*this)[operand];
  if (from.type == type) return operand;
  if (is_constant(operand)) return constant(convert(from.value, type));
  Cell cell{Cell::Kind::Operation, type, Op::Cast, {operand}};
  if (is_discrete(type))
    cell.range =
        is_discrete(from.type) && Interval::of(type).holds(from.range) ? from.range : Interval::of(type);
  return add(std::move(cell));
}

CellId Cells::select(CellId condition, CellId then, CellId otherwise) {
  if (is_constant(condition) || then == otherwise) return equals(condition, 1) ? then : otherwise;
  return add({.kind = Cell::Kind::Operation,
              .type = (*this)[then].type,
              .op = Op::Select,
              .operands = {condition, then, otherwise},
              .range = hull((*this)[then].range, (*this)[otherwise].range)});
}

CellId Cells::mux(CellId position, std::vector<CellId> items) {
  if (std::ranges::count(items, items.front()) == std::ssize(items)) return items.front();
  Cell cell{.kind = Cell::Kind::Mux,
            .type = (*this)[items.front()].type,
            .operands = {position},
            .range = (*this)[items.front()].range};
  for (const CellId item : items)
    cell.range = hull(cell.range, (*this)[cell.operands.emplace_back(item)].range);
  return add(std::move(cell));
}

CellId Cells::tree(Op op, const std::vector<CellId>& terms) {
  using Entry = std::tuple<int, size_t, CellId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  for (const CellId term : terms) ready.emplace((*this)[term].depth, ready.size(), term);
  while (ready.size() > 1) {
    const Entry first = ready.top();
    ready.pop();
    const auto [earlier, later] =
        std::minmax({std::pair(std::get<1>(first), std::get<2>(first)),
                     std::pair(std::get<1>(ready.top()), std::get<2>(ready.top()))});
    ready.pop();
    const CellId joined = apply(op, earlier.second, later.second);
    ready.emplace((*this)[joined].depth, earlier.first, joined);
  }
  return std::get<2>(ready.top());
}

}  // namespace hdfg::scalars
