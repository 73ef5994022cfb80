// Rewrites a flat graph, node by node, for the blocks of one rank.
#pragma once

#include <unordered_map>

#include "hdfg/passes/inlining.h"
#include "translator/mpi/distribute.h"
#include "translator/mpi/splits.h"

namespace hdfg::mpi {

/// Ids are those of the whole graph, where it has the value. `held_` says which buffer of the rank has it.
class Distributor {
 public:
  Distributor(const Program& program, const Grid& grid, const Pins& pins, const AxisClasses& classes,
              const ClassPlacement& placement);

  Distributed run();

 private:
  /// A block whose nodes are being made.
  struct Level {
    Facts facts;
    Dim times = 1;
    std::vector<Node> nodes = {};
    std::map<std::pair<ValueId, Layout>, ValueId> fetched = {};
  };
  /// A value is fetched in the block that defines it, and so before the loops that only read it.
  struct Held {
    Source source;
    size_t level;
  };
  /// A stencil that has been computed from the rank's own blocks, and is still wrong near their ends.
  struct Unfinished {
    Node node;
    Splits splits;
    Facts facts;
    std::vector<Need> needs;
    std::vector<std::pair<int64_t, int64_t>> margins;  ///< At the head and the tail of each split.
    int depth = 1;                                     ///< Of the chain that it ends.
  };

  [[nodiscard]] const Facts& facts() const { return levels_.back().facts; }
  [[nodiscard]] Placement placement_for(ValueId value) const;
  [[nodiscard]] Layout layout_for(ValueId value) const {
    return layout_of(whole_.value(value).shape, placement_for(value));
  }
  [[nodiscard]] const Layout& layout_held(ValueId value) const { return held_.at(value).source.layout; }
  [[nodiscard]] const Placement* pin_of(ValueId value) const;
  [[nodiscard]] bool is_covered(const Layout& held, const Layout& wanted);

  ValueId add_whole_value(ValueId like, std::string_view suffix, DType type, Shape shape);
  ValueId add_buffer(ValueId like, const Layout& layout, std::string_view suffix = {});
  /// The value's own id becomes a buffer of that layout.
  void define(ValueId value, const Layout& layout);
  ValueId add_transfer(const Source& from, ValueId like, Transfer transfer, size_t level);
  /// A buffer of exactly that layout.
  ValueId fetch(ValueId value, const Layout& layout);
  /// A buffer that has at least these parts.
  Source source_for(ValueId value, const Layout& wanted);
  ValueId fetch_whole(ValueId value) { return fetch(value, layout_of(whole_.value(value).shape)); }
  /// A condition or a bound on which no two ranks can differ, whatever their rounding.
  ValueId agreed(ValueId condition);
  [[nodiscard]] size_t count_messages() const;

  void add_nodes(const std::vector<Node>& nodes);
  /// `fill` adds what follows the block's own nodes, and gives its results.
  Block block_of(const Block& block, Level level, const std::function<std::vector<ValueId>()>& fill);
  std::vector<ValueId> fetch_like(const std::vector<ValueId>& values, const std::vector<ValueId>& patterns);
  void add_loop(Node node);
  void add_branch(Node node);
  void add_equation(Node node, const Placement& wanted);
  void note_replicated(const Node& node, const std::string& name, std::string_view reason);
  void split_reductions(Node& node, const Splits& splits);
  std::optional<Expr> split_reduction(Node& node, const Expr& reduction, const Splits& splits);
  bool split_updates(const Node& node, Splits splits);
  [[nodiscard]] Node local_node(const Node& node, const Splits& splits);
  void add_local(Node local, const Node& node, const Facts& facts, size_t level);
  /// Joins the parts of the value that the ranks along `axes` have computed.
  void join_parts(ValueId value, Reduction reduction, Axes axes);

  // In stencils.cpp.
  bool add_stencil(const Node& original, const Splits& splits);
  [[nodiscard]] bool can_follow(ValueId value, const Node& reader) const;
  [[nodiscard]] std::optional<Unfinished> as_stencil(const Node& node, const Splits& splits);
  /// For a reduction whose terms are a stencil. `opened` has its ranges after the first `kept`.
  bool add_stencil_terms(const Node& opened, const Splits& splits, size_t kept, Reduction reduction);
  void add_interior(const Unfinished& stencil);
  void finish(ValueId value);
  Node on_strip(const Unfinished& stencil, const Splits& regions, const Layout& result, size_t level);

  const Program& program_;
  const Pins& pins_;
  const AxisClasses& classes_;
  const ClassPlacement& placement_;
  Graph whole_;
  Graph local_;
  Distributed result_;
  UseCounts uses_;
  std::set<ValueId> constants_;
  std::set<std::string> port_names_;
  std::vector<Level> levels_;
  std::unordered_map<ValueId, Held> held_;
  std::map<ValueId, Unfinished> unfinished_;
};

}  // namespace hdfg::mpi
