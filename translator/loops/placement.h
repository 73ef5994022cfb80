// Which buffer holds each value of a graph, as its nodes are lowered in order.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "translator/loops/ir.h"

namespace hdfg::loops {

/// A value is put where its last version must end up, such as in an output, whenever that buffer is free.
/// What could not be put there is copied at the end of its block.
class Placement {
 public:
  /// The live value in each buffer that can be written.
  using Occupants = std::unordered_map<BufferId, ValueId>;
  struct Move {
    BufferId to;
    BufferId from;
  };

  Placement(const Graph& graph, Module& module);

  [[nodiscard]] BufferId buffer_of(ValueId value) const { return buffers_[static_cast<size_t>(value)]; }
  [[nodiscard]] bool is_writable(BufferId buffer) const;
  [[nodiscard]] ValueId occupant_of(BufferId buffer) const;

  /// Asks for the value, and the versions that lead to it, to be in that buffer.
  void aim(ValueId value, BufferId buffer);
  /// The buffer asked for, or kNone.
  [[nodiscard]] BufferId aim_of(ValueId value) const;
  [[nodiscard]] bool is_aimed_at(BufferId buffer) const { return aimed_at_.contains(buffer); }

  void put(ValueId value, BufferId buffer);
  /// Puts it where it is aimed if that is free, else in a new temporary.
  BufferId put_anywhere(ValueId value);
  BufferId new_temporary(ValueId value);
  void release(ValueId value);

  /// Copies that act as if all were made at once. No two go to one buffer.
  [[nodiscard]] Body copies_for(std::vector<Move> moves);

  Occupants occupants;

 private:
  const Graph& graph_;
  Module& module_;
  std::vector<BufferId> buffers_;
  std::vector<BufferId> aims_;
  std::set<BufferId> aimed_at_;
  std::vector<ValueId> next_versions_;
};

/// For each node, the values that are last used or defined there: those that the nodes define, and `owned`.
/// One more entry, at the end, has the `owned` that nothing uses. The results never die.
[[nodiscard]] std::vector<std::vector<ValueId>> deaths_in(std::span<const Node* const> nodes,
                                                          std::span<const ValueId> owned,
                                                          std::span<const ValueId> results);

}  // namespace hdfg::loops
