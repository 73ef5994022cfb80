#include "hdfg/passes/rearranged.h"

#include <algorithm>
#include <cstring>

#include "hdfg/passes/inlining.h"

namespace hdfg {
namespace {

struct CopyLoop {
  int64_t count;
  int64_t step;  ///< In the source, in bytes.
};

/// Writes `to` in order, and gives the end of what it wrote.
template <size_t Width>
std::byte* copy_strided(std::span<const CopyLoop> loops, const std::byte* from, std::byte* to) {
  const CopyLoop& loop = loops.front();
  for (int64_t n = 0; n < loop.count; ++n) {
    if (loops.size() > 1) {
      to = copy_strided<Width>(loops.subspan(1), from + n * loop.step, to);
    } else {
      std::memcpy(to, from + n * loop.step, Width);
      to += Width;
    }
  }
  return to;
}

/// Compares a few rows at a time, which stay in the cache.
template <size_t Width>
bool has_transposed_bytes(const std::byte* a, const std::byte* b, size_t rows, size_t columns) {
  constexpr size_t kBlock = 16;
  for (size_t top = 0; top < rows; top += kBlock) {
    for (size_t column = 0; column < columns; ++column) {
      for (size_t row = top; row < std::min(top + kBlock, rows); ++row) {
        if (std::memcmp(a + (row * columns + column) * Width, b + (column * rows + row) * Width, Width) != 0)
          return false;
      }
    }
  }
  return true;
}

/// Calls `action` with the size of an element as its template argument.
auto with_element_width(DType type, const auto& action) {
  switch (byte_size(type)) {
    case 1: return action.template operator()<1>();
    case 2: return action.template operator()<2>();
    case 4: return action.template operator()<4>();
    case 8: return action.template operator()<8>();
    default: return action.template operator()<16>();
  }
}

}  // namespace

bool is_transpose(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() && a.rank() == 2 && b.shape() == Sizes{a.shape()[1], a.shape()[0]} &&
         with_element_width(a.type(), [&]<size_t Width>() {
           return has_transposed_bytes<Width>(a.bytes().data(), b.bytes().data(),
                                              static_cast<size_t>(a.shape()[0]),
                                              static_cast<size_t>(a.shape()[1]));
         });
}

std::optional<Tensor> rearranged(const Graph& graph, const Node& node, const Tensor& source) {
  const Equation& equation = *node.as<Equation>();
  const Shape& shape = graph.value(node.outputs[0]).shape;
  if (equation.value->op != Op::Read || !is_view(equation.value) || product(shape) == 0) return std::nullopt;
  const std::optional<std::vector<Digits>> axes = digits_of(equation, shape, {});
  if (!axes || may_fail(graph, node, {})) return std::nullopt;
  Dim position = *position_of(equation.value->args, graph.value(node.inputs[0]).shape);
  if (product(shape) == source.size() && position == position_of(equation.target, shape))
    return source.reshaped(*constant_sizes(shape));

  const auto width = static_cast<int64_t>(byte_size(source.type()));
  std::vector<CopyLoop> loops = {{1, 0}};
  for (const Digits& digits : *axes) {
    for (const Range& digit : digits) {
      const std::optional<Linear> parts = linear_in_index(position, digit.index);
      if (!parts || !parts->slope.is_constant()) return std::nullopt;
      if (extent_of(digit) != Dim(1))
        loops.push_back({extent_of(digit)->offset(), parts->slope.offset() * width});
      position = parts->rest;
    }
  }
  Tensor result(source.type(), *constant_sizes(shape));
  const std::byte* from = source.bytes().data() + position.offset() * width;
  with_element_width(source.type(), [&]<size_t Width>() {
    copy_strided<Width>(loops, from, result.mutable_bytes().data());
  });
  return result;
}

}  // namespace hdfg
