// Moves parts of tensors between the processes of a grid. Each `start` is ended by `wait`.
#pragma once

#include "translator/runtime/grid.h"
#include "translator/runtime/weights.h"

namespace {
namespace rt {

/// The elements of `part`, in a buffer that spans `box`.
inline MPI_Datatype subarray(Grid::Pending& pending, const Box& part, const Box& box, size_t element_bytes) {
  std::vector<int> sizes;
  std::vector<int> counts;
  std::vector<int> starts;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    sizes.push_back(int(box[axis].count()));
    counts.push_back(int(part[axis].count()));
    starts.push_back(int(part[axis].first - box[axis].first));
  }
  sizes.push_back(int(element_bytes));
  counts.push_back(int(element_bytes));
  starts.push_back(0);
  MPI_Datatype& type = pending.types.emplace_back();
  MPI_Type_create_subarray(int(sizes.size()), sizes.data(), counts.data(), starts.data(), MPI_ORDER_C,
                           MPI_BYTE, &type);
  MPI_Type_commit(&type);
  return type;
}

/// Copies what the rank has itself. What lies outside the tensor becomes zeros.
template <class T>
void take_own_part(const Grid& grid, T* to, const Spans& wanted, const T* from, const Spans& held) {
  const Box to_box = grid.shape.buffer(grid.rank, wanted);
  const Box from_box = grid.shape.buffer(grid.rank, held);
  const Box needed = grid.shape.contents(grid.rank, wanted);
  if (elements_in(needed) < elements_in(to_box)) clear(to, elements_in(to_box));
  for_each_row(
      overlap(needed, from_box), to_box, from_box,
      [&](int64_t in_to, int64_t in_from, int64_t count) { copy(to + in_to, from + in_from, count); });
}

/// The same from the next constant of the weights file, which is never in memory whole.
template <class T>
bool load_own_part(WeightsFile& file, size_t bytes, uint64_t checksum, const Grid& grid, T* to,
                   const Spans& wanted, const Spans& whole) {
  const Box to_box = grid.shape.buffer(grid.rank, wanted);
  const Box needed = grid.shape.contents(grid.rank, wanted);
  clear(to, elements_in(to_box));
  std::vector<char> piece(WeightsFile::kPiece);
  const auto take = [&](size_t done, size_t size) {
    const auto first = int64_t(done / sizeof(T));
    const auto end = int64_t((done + size) / sizeof(T));
    const Box tensor = grid.shape.buffer(grid.rank, whole);
    const int64_t stride = elements_in(tensor) / tensor[0].count();
    Box near = needed;
    near[0] = {max(near[0].first, first / stride), min(near[0].end, end / stride + 1)};
    for_each_row(near, to_box, tensor, [&](int64_t in_to, int64_t in_file, int64_t count) {
      const Interval part{max(in_file, first), min(in_file + count, end)};
      if (part.count() > 0)
        copy(to + in_to + (part.first - in_file), reinterpret_cast<T*>(piece.data()) + (part.first - first),
             part.count());
    });
  };
  return file.read_pieces(
      bytes, checksum, [&](size_t) { return piece.data(); }, take);
}

/// Gives each rank the part that it wants, from the ranks that hold it: halos, or another placement.
template <class T>
void start_exchange(Grid& grid, int64_t transfer, T* to, const Spans& wanted, const T* from,
                    const Spans& held) {
  take_own_part(grid, to, wanted, from, held);
  const GridShape& shape = grid.shape;
  const unsigned axes = axes_of(held);
  const Box own = shape.buffer(grid.rank, held);
  const Box needed = shape.contents(grid.rank, wanted);
  Grid::Pending& pending = grid.pending[transfer];
  for (int place = 0; place < shape.count(axes); ++place) {
    const int peer = shape.peer(grid.rank, axes, place);
    if (peer == grid.rank) continue;
    if (const Box part = overlap(needed, shape.buffer(peer, held)); elements_in(part) > 0) {
      MPI_Irecv(to, 1, subarray(pending, part, shape.buffer(grid.rank, wanted), sizeof(T)), peer, 0,
                grid.all(), &pending.requests.emplace_back());
      grid.received_bytes += elements_in(part) * int64_t{sizeof(T)};
    }
    if (const Box part = overlap(own, shape.contents(peer, wanted)); elements_in(part) > 0) {
      MPI_Isend(from, 1, subarray(pending, part, own, sizeof(T)), peer, 0, grid.all(),
                &pending.requests.emplace_back());
      grid.sent_bytes += elements_in(part) * int64_t{sizeof(T)};
    }
  }
}

/// The same where some axes become whole, and the others stay: each rank broadcasts its block to a sub-grid.
template <class T>
void start_broadcasts(Grid& grid, int64_t transfer, T* to, const Spans& wanted, const T* from,
                      const Spans& held) {
  take_own_part(grid, to, wanted, from, held);
  const unsigned axes = axes_of(held) & ~axes_of(wanted);
  const int places = grid.shape.count(axes);
  MPI_Comm comm = grid.along(axes);
  Grid::Pending& pending = grid.pending[transfer];
  for (int place = 0; place < places; ++place) {
    const int peer = grid.shape.peer(grid.rank, axes, place);
    const Box part = grid.shape.buffer(peer, held);
    const int64_t bytes = elements_in(part) * int64_t{sizeof(T)};
    if (bytes == 0) continue;
    MPI_Ibcast(to, 1, subarray(pending, part, grid.shape.buffer(grid.rank, wanted), sizeof(T)), place, comm,
               &pending.requests.emplace_back());
    (peer == grid.rank ? grid.sent_bytes : grid.received_bytes) +=
        peer == grid.rank ? bytes * (places - 1) : bytes;
  }
}

/// MPI's own operations neither keep a NaN nor wrap an integer.
enum Joining : uint8_t { kAdd, kMultiply, kGreatest, kLeast };

template <Joining How, class T>
T joined(T a, T b) {
  if constexpr (How == kGreatest) {
    return max(a, b);
  } else if constexpr (How == kLeast) {
    return min(a, b);
  } else if constexpr (std::is_integral_v<T>) {
    return How == kAdd ? add(a, b) : mul(a, b);
  } else {
    return How == kAdd ? a + b : a * b;
  }
}

template <Joining How, class T>
void start_reduction(Grid& grid, int64_t transfer, T* to, const T* from, int64_t count, unsigned axes) {
  Grid::Pending& pending = grid.pending[transfer];
  MPI_Datatype& type = pending.types.emplace_back();
  MPI_Type_contiguous(int{sizeof(T)}, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  const auto join = [](void* terms, void* totals, int* length, MPI_Datatype*) {
    for (int n = 0; n < *length; ++n)
      static_cast<T*>(totals)[n] = joined<How>(static_cast<T*>(terms)[n], static_cast<T*>(totals)[n]);
  };
  MPI_Op_create(join, /*commute=*/1, &pending.operation);
  MPI_Comm comm = grid.along(axes);
  for (int64_t done = 0; done < count; done += INT_MAX) {
    MPI_Iallreduce(from + done, to + done, int(min<int64_t>(count - done, INT_MAX)), type, pending.operation,
                   comm, &pending.requests.emplace_back());
  }
  grid.sent_bytes += count * int64_t{sizeof(T)};
  grid.received_bytes += count * int64_t{sizeof(T)};
}

// clang-format off
template <class T> void start_sum(Grid& grid, int64_t transfer, T* to, const T* from, int64_t count, unsigned axes) { start_reduction<kAdd>(grid, transfer, to, from, count, axes); }
template <class T> void start_prod(Grid& grid, int64_t transfer, T* to, const T* from, int64_t count, unsigned axes) { start_reduction<kMultiply>(grid, transfer, to, from, count, axes); }
template <class T> void start_max(Grid& grid, int64_t transfer, T* to, const T* from, int64_t count, unsigned axes) { start_reduction<kGreatest>(grid, transfer, to, from, count, axes); }
template <class T> void start_min(Grid& grid, int64_t transfer, T* to, const T* from, int64_t count, unsigned axes) { start_reduction<kLeast>(grid, transfer, to, from, count, axes); }
// clang-format on

/// A port or a state. It has no bytes where the name is unknown.
struct PlacedTensor {
  size_t element_bytes;
  Spans spans;
};

inline bool find_block(const Grid& grid, const PlacedTensor& tensor, int64_t* firsts, int64_t* counts) {
  for (const Interval& interval : grid.shape.buffer(grid.rank, tensor.spans)) {
    *firsts++ = interval.first;
    *counts++ = interval.count();
  }
  return tensor.element_bytes > 0;
}

enum Direction : uint8_t { kScatter, kGather };

/// Between a whole tensor on `root` and the blocks on all ranks. Says whether there is such a tensor and
/// rank.
inline bool move_blocks(Grid& grid, Direction direction, const PlacedTensor& tensor, void* to,
                        const void* from, int root) {
  constexpr int64_t kTransfer = -1;
  constexpr int kTag = 1;
  const GridShape& shape = grid.shape;
  if (tensor.element_bytes == 0 || root < 0 || root >= shape.count()) return false;
  Grid::Pending& pending = grid.pending[kTransfer];
  const auto post = [&](bool sends, int peer, const Box& part, const Box& box) {
    if (elements_in(part) == 0) return;
    MPI_Datatype type = subarray(pending, part, box, tensor.element_bytes);
    if (sends) MPI_Isend(from, 1, type, peer, kTag, grid.all(), &pending.requests.emplace_back());
    if (!sends) MPI_Irecv(to, 1, type, peer, kTag, grid.all(), &pending.requests.emplace_back());
  };
  // Of the ranks that hold the same block, one sends it.
  const unsigned others = ~axes_of(tensor.spans);
  const auto takes_part = [&](int rank) {
    return direction == kScatter || shape.place(rank, others) == shape.place(root, others);
  };
  Box whole;
  for (const Span& span : tensor.spans) whole.push_back({0, span.size});
  for (int peer = 0; grid.rank == root && peer < shape.count(); ++peer) {
    if (takes_part(peer)) post(direction == kScatter, peer, shape.buffer(peer, tensor.spans), whole);
  }
  const Box own = shape.buffer(grid.rank, tensor.spans);
  if (takes_part(grid.rank)) post(direction == kGather, root, own, own);
  grid.wait(kTransfer);
  return true;
}

}  // namespace rt
}  // namespace
