// A graph under construction, and what is known of its values at translation.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "hdfg/facts.h"
#include "hdfg/graph.h"
#include "hdfg/instantiate/sizes.h"
#include "hdfg/instantiate/symbolic.h"
#include "hdfg/instantiate/term.h"

namespace hdfg::instantiation {

/// A value is needed at translation and cannot be had: it depends on an input, a symbol or a missing param.
class Unavailable : public Error {
 public:
  using Error::Error;
};

/// The Unavailable for a value that depends on these symbols.
[[nodiscard]] Unavailable needs_symbols(const std::set<std::string>& symbols);

class Builder {
 public:
  /// Gives a param's elements when they are first needed, or throws Unavailable.
  using Supplier = std::function<Contents()>;

  struct Options {
    bool matches_symbols = false;  ///< Two different symbols that meet are checked at run time.
    bool folds = false;  ///< Small values that need no weights are written out, and dropped if unused.
  };

  explicit Builder(Options options);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Value& value(ValueId id) const { return graph_.value(id); }
  ValueId add_value(const std::string& name, DType type, Shape shape);
  [[nodiscard]] Term whole(ValueId id) const;

  /// Appends a node to the open block. Its expressions read by ValueId, and what they read is added to its
  /// inputs.
  void emit(Node node);
  /// Gives `output` the term at each position of `leading` indices, which are its first axes.
  void define(ValueId output, const Term& term, const std::vector<Range>& leading, const Location& at);
  /// A value that holds the term: the tensor that it is, else a new one.
  ValueId materialize(const Term& term, const std::string& name, const Location& at);
  ValueId zeros(const std::string& name, DType type, const Shape& shape, const Location& at);
  /// The value of which the term is all, at each position of `leading`; else kNone.
  [[nodiscard]] ValueId identify(const Term& term, const std::vector<Range>& leading = {}) const;
  /// Ranges over the axes of `shape`, under names that `taken` lacks.
  [[nodiscard]] std::vector<Range> axis_ranges(const Shape& shape, std::set<std::string> taken) const;

  /// Nodes go into a new block until it is closed. `variable` is a loop's range; a block without one may not
  /// run.
  void open_block(std::optional<Range> variable = {});
  std::vector<Node> close_block();
  /// Appends the nodes of a closed block to the open one.
  void adopt(std::vector<Node> nodes);
  [[nodiscard]] bool in_block() const { return blocks_.size() > 1; }
  [[nodiscard]] bool in_conditional_block() const;
  [[nodiscard]] std::vector<Range> loop_variables() const;
  [[nodiscard]] bool is_loop_variable(const std::string& index) const;
  Graph finish();

  /// Throws where the condition is false, and adds a Check where only the run can tell.
  void require(const Expr& condition, const Location& at, const std::function<std::string()>& message);
  void require_size(const Dim& size, const Location& at, const std::function<std::string()>& what);
  /// What the checks so far show of the symbols.
  [[nodiscard]] Facts facts() const;
  /// `max(size, 0)`, in its plain form where the checks so far show its sign.
  [[nodiscard]] Dim at_least_zero(const Dim& size) const;
  /// Notes a size that a caller has checked.
  void assume_size(const Dim& size);
  /// Requires that two sizes match.
  void require_equal(const Dim& a, const Dim& b, const Location& at,
                     const std::function<std::string()>& message);
  /// The shape to which two shapes broadcast.
  Shape broadcast(const Shape& a, const Shape& b, const Location& at,
                  const std::function<std::string()>& message);

  void supply(ValueId id, Supplier supplier, bool needs_weights);
  /// For a value that a node will define later, from known values only.
  void promise(ValueId id) { known_[id].needs_weights = true; }
  [[nodiscard]] bool is_known(ValueId id) const { return known_.contains(id); }
  /// The name of something in `expr` that is not known at translation; empty if there is none.
  [[nodiscard]] std::string unknown_in(const Expr& expr) const;
  /// Whether evaluating a known expression would fix a param that is no setting.
  [[nodiscard]] bool needs_weights(const Expr& expr) const;
  /// Whether the value is small and known, and needs no weights.
  [[nodiscard]] bool is_plain(ValueId id) const;
  /// What the nodes so far read, and what leaves through the graph's ports.
  [[nodiscard]] std::unordered_set<ValueId> used_values() const;
  /// The elements of a small value, where they can be had without weights.
  std::optional<List> plain_contents(ValueId id);
  /// These throw Unavailable.
  const Contents& contents(ValueId id);
  Contents evaluate(const Term& term);
  /// Replaces the reads of known integers at constant subscripts by their values, where those can be had.
  Expr fold_known(const Expr& expr);

 private:
  struct OpenBlock {
    std::optional<Range> variable = {};
    std::vector<Node> nodes = {};
    std::multimap<std::string, Expr> checked = {};  ///< By the symbols that each condition mentions.
  };

  /// Nothing is evaluated until it is needed, as most known values are weights.
  struct Knowledge {
    std::shared_ptr<const Node> recipe = {};
    Supplier supplier = {};
    std::optional<Contents> contents = {};
    bool needs_weights = false;
  };

  [[nodiscard]] Node definition(ValueId output, const Term& term, const std::vector<Range>& leading) const;
  void remember(const Node& node);
  Evaluation run(const Node& node);
  /// Emits the results of a node in its place, if they are small and can be had without weights.
  bool fold(const Node& node);
  void drop_unused_lists();

  Options options_;
  Graph graph_;
  std::vector<OpenBlock> blocks_;
  Facts assumed_;
  std::unordered_map<ValueId, Knowledge> known_;
};

/// Turns the ValueIds that the node's expressions read into slots, adding to its inputs.
void assign_slots(Node& node);

}  // namespace hdfg::instantiation
