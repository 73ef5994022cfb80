// An instance's processes: their communicators, the transfers under way, and how they agree on a failure.
#pragma once

#include <limits.h>
#include <mpi.h>

#include <map>

#include "translator/runtime/blocks.h"
#include "translator/runtime/memory.h"

namespace {
namespace rt {

/// Says whether it holds on every rank.
inline bool holds_everywhere(MPI_Comm comm, bool holds) {
  int all = holds ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm);
  return all != 0;
}

class Grid {
 public:
  struct Pending {
    std::vector<MPI_Request> requests;
    MPI_Op operation = MPI_OP_NULL;
    std::vector<MPI_Datatype> types;
  };

  explicit Grid(std::vector<int> sizes) : shape{static_cast<std::vector<int>&&>(sizes)} {}
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended != 0 || all_ == MPI_COMM_NULL) return;
    for (auto& [axes, comm] : parts_) MPI_Comm_free(&comm);
    MPI_Comm_free(&all_);
  }

  /// Says whether `comm` has as many ranks as the grid. They keep their numbers.
  bool join(MPI_Comm comm) {
    int size = 0;
    MPI_Comm_size(comm, &size);
    if (size != shape.count()) return false;
    const std::vector<int> wraps(shape.sizes.size());
    MPI_Cart_create(comm, int(shape.sizes.size()), shape.sizes.data(), wraps.data(), /*reorder=*/0, &all_);
    // Nothing could be mended after a transfer has failed half way.
    MPI_Comm_set_errhandler(all_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(all_, &rank);
    return true;
  }

  [[nodiscard]] MPI_Comm all() const { return all_; }
  /// The ranks that differ from this one only along these axes, numbered by their places.
  MPI_Comm along(unsigned axes) {
    const auto [entry, is_new] = parts_.try_emplace(axes, MPI_COMM_NULL);
    if (!is_new) return entry->second;
    std::vector<int> stays;
    for (size_t axis = 0; axis < shape.sizes.size(); ++axis) stays.push_back(int(axes >> axis & 1));
    MPI_Cart_sub(all_, stays.data(), &entry->second);
    return entry->second;
  }

  [[nodiscard]] int64_t place(unsigned axes) const { return shape.place(rank, axes); }
  [[nodiscard]] int64_t first(Size length, unsigned axes) const {
    return shape.block(rank, axes, length.value).first;
  }
  [[nodiscard]] int64_t count(Size length, unsigned axes) const {
    return shape.block(rank, axes, length.value).count();
  }

  /// Says whether every rank was given these sizes, and MPI can count that far.
  [[nodiscard]] bool shares_sizes(std::initializer_list<int64_t> sizes) const {
    std::vector<int64_t> extremes;
    for (const int64_t size : sizes) extremes.insert(extremes.end(), {size, ~size});
    MPI_Allreduce(MPI_IN_PLACE, extremes.data(), int(extremes.size()), MPI_INT64_T, MPI_MAX, all_);
    for (size_t n = 0; n < extremes.size(); n += 2) {
      if (extremes[n] != ~extremes[n + 1] || extremes[n] < 0 || extremes[n] > INT_MAX) return false;
    }
    return true;
  }

  /// The least status of all ranks that is not zero, if any. A rank that has failed goes straight here, and
  /// the others come here before they next start a transfer.
  int agree(int status) {
    unsigned least = unsigned(status) - 1;
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_UNSIGNED, MPI_MIN, all_);
    has_agreed_on_failure_ = least + 1 != 0;
    return int(least + 1);
  }

  /// Ends a run that could fail, and gives the status of all ranks.
  int finish(int status) {
    if (!has_agreed_on_failure_) status = agree(status);
    has_agreed_on_failure_ = false;
    for (auto& [transfer, left] : pending) wait(transfer);
    return status;
  }

  void wait(int64_t transfer) {
    Pending& left = pending[transfer];
    MPI_Waitall(int(left.requests.size()), left.requests.data(), MPI_STATUSES_IGNORE);
    for (MPI_Datatype& type : left.types) MPI_Type_free(&type);
    if (left.operation != MPI_OP_NULL) MPI_Op_free(&left.operation);
    left.requests.clear();
    left.types.clear();
  }

  GridShape shape;
  int rank = 0;
  std::map<int64_t, Pending> pending;  ///< By the transfer's number.
  int64_t sent_bytes = 0;
  int64_t received_bytes = 0;

 private:
  MPI_Comm all_ = MPI_COMM_NULL;
  std::map<unsigned, MPI_Comm> parts_;
  bool has_agreed_on_failure_ = false;
};

inline int agree(Grid& grid) { return grid.agree(0); }
inline void wait(Grid& grid, int64_t transfer) { grid.wait(transfer); }

}  // namespace rt
}  // namespace
