// Which part of a tensor each process of a grid holds, or needs. The translator's report uses this too.
#pragma once

#include <vector>

#include "translator/runtime/scalar.h"

namespace {
namespace rt {

struct Interval {
  int64_t first;
  int64_t end;

  [[nodiscard]] int64_t count() const { return max<int64_t>(end - first, 0); }
};
using Box = std::vector<Interval>;

inline Box overlap(Box a, const Box& b) {
  for (size_t axis = 0; axis < a.size(); ++axis)
    a[axis] = {max(a[axis].first, b[axis].first), min(a[axis].end, b[axis].end)};
  return a;
}

inline int64_t elements_in(const Box& box) {
  int64_t count = 1;
  for (const Interval& interval : box) count *= interval.count();
  return count;
}

/// The part of one axis of a tensor that a buffer has. A range of `length` is cut into blocks, one for each
/// place along the grid's `axes`, which are a set of bits. For the block [first, end), the buffer goes from
/// `scale * first + low` to `scale * end + high`. A head has `first` in both places, and a tail `end`. It may
/// stick out of the tensor.
struct Span {
  enum Part : uint8_t { kBlock, kHead, kTail };
  int64_t size;
  unsigned axes;
  int64_t length;
  int64_t scale;
  int64_t low;
  int64_t high;
  Part part;
};
using Spans = std::vector<Span>;

struct Whole : Span {
  explicit Whole(int64_t size) : Span{size, 0, size, 1, 0, 0, kBlock} {}
};
struct Split : Span {
  Split(int64_t size, unsigned axes) : Span{size, axes, size, 1, 0, 0, kBlock} {}
};
template <Span::Part ThePart>
struct Around : Span {
  Around(int64_t size, unsigned axes, int64_t length, int64_t scale, int64_t low, int64_t high)
      : Span{size, axes, length, scale, low, high, ThePart} {}
};
using WithHalo = Around<Span::kBlock>;
using Head = Around<Span::kHead>;
using Tail = Around<Span::kTail>;

inline unsigned axes_of(const Spans& spans) {
  unsigned axes = 0;
  for (const Span& span : spans) axes |= span.axes;
  return axes;
}

/// Ranks count through it in row-major order, as those of an MPI Cartesian topology do.
struct GridShape {
  std::vector<int> sizes;

  [[nodiscard]] int count(unsigned axes = ~0U) const {
    int places = 1;
    for (size_t axis = 0; axis < sizes.size(); ++axis) places *= (axes >> axis & 1) != 0 ? sizes[axis] : 1;
    return places;
  }

  /// Which of the `count(axes)` places the rank has.
  [[nodiscard]] int place(int rank, unsigned axes) const {
    int found = 0;
    int stride = 1;
    for (size_t axis = sizes.size(); axis-- > 0; rank /= sizes[axis]) {
      if ((axes >> axis & 1) == 0) continue;
      found += rank % sizes[axis] * stride;
      stride *= sizes[axis];
    }
    return found;
  }

  /// The rank that has this place along `axes`, and is where `rank` is along the others.
  [[nodiscard]] int peer(int rank, unsigned axes, int place) const {
    int stride = 1;
    for (size_t axis = sizes.size(); axis-- > 0; stride *= sizes[axis]) {
      if ((axes >> axis & 1) == 0) continue;
      rank += (place % sizes[axis] - rank / stride % sizes[axis]) * stride;
      place /= sizes[axis];
    }
    return rank;
  }

  /// The counts of two blocks differ by at most one.
  [[nodiscard]] Interval block(int rank, unsigned axes, int64_t length) const {
    const int64_t parts = count(axes);
    const auto start = [&](int64_t part) { return length / parts * part + length % parts * part / parts; };
    const int part = place(rank, axes);
    return length < 0 ? Interval{0, 0} : Interval{start(part), start(part + 1)};
  }

  /// What the rank's buffer spans.
  [[nodiscard]] Box buffer(int rank, const Spans& spans) const {
    Box box;
    for (const Span& span : spans) {
      const Interval own = block(rank, span.axes, span.length);
      box.push_back({span.scale * (span.part == Span::kTail ? own.end : own.first) + span.low,
                     span.scale * (span.part == Span::kHead ? own.first : own.end) + span.high});
    }
    return box;
  }

  /// The elements of the tensor in it. A rank whose block is empty needs none.
  [[nodiscard]] Box contents(int rank, const Spans& spans) const {
    Box tensor;
    for (const Span& span : spans)
      tensor.push_back({0, block(rank, span.axes, span.length).count() > 0 ? span.size : 0});
    return overlap(buffer(rank, spans), tensor);
  }
};

/// Calls `visit(offset in a, offset in b, count)` for each row of `part`, which lies in two row-major boxes.
template <class Visit>
void for_each_row(const Box& part, const Box& a, const Box& b, const Visit& visit, size_t axis = 0,
                  int64_t in_a = 0, int64_t in_b = 0) {
  if (part.empty()) return visit(0, 0, 1);
  if (axis == 0 && elements_in(part) == 0) return;
  in_a = in_a * a[axis].count() - a[axis].first;
  in_b = in_b * b[axis].count() - b[axis].first;
  if (axis + 1 == part.size())
    return visit(in_a + part[axis].first, in_b + part[axis].first, part[axis].count());
  for (int64_t n = part[axis].first; n < part[axis].end; ++n)
    for_each_row(part, a, b, visit, axis + 1, in_a + n, in_b + n);
}

}  // namespace rt
}  // namespace
