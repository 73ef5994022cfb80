// Where the values of a function are used once it is written as statements.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "translator/arrays/ir.h"
#include "translator/config/config.h"
#include "translator/python/dialect.h"

namespace hdfg::python {

/// Counts the statements in the order of the text.
using Position = int;

struct Use {
  const arrays::Node* node = nullptr;    ///< Null for a result of the function.
  const arrays::Block* block = nullptr;  ///< Set for a result of that block of `node`.
  size_t slot = 0;                       ///< Which input or result it is.
  Position position = 0;                 ///< Of the statement that evaluates it.
  Position until = 0;  ///< Later than `position` where a loop repeats it or a nested function defers it.
};

/// Spells each node, drops those that no text would mention, and decides which need no variable.
class Usage {
 public:
  /// Says whether a call changes state, and so must be a statement.
  using ChangesState = std::function<bool(const arrays::Call&)>;

  /// The function must outlive it.
  Usage(const arrays::Function& function, const TargetConfig& config, const Dialect& dialect,
        const ChangesState& changes_state);

  /// Of an Operation or an External; else null.
  [[nodiscard]] const RuleValue* rule(const arrays::Node& node) const;
  /// Its rule is `assign(PLACE, VALUE)`, which changes input 0.
  [[nodiscard]] bool is_assignment(const arrays::Node& node) const;
  [[nodiscard]] bool is_statement(const arrays::Node& node) const;

  /// Null for an argument, a variable or a carried value.
  [[nodiscard]] const arrays::Node* definition(ValueId id) const { return facts(id).definition; }
  [[nodiscard]] bool is_carried(ValueId id) const {
    return definition(id) == nullptr && facts(id).scope != 0;
  }
  /// Its expression stands where it is used.
  [[nodiscard]] bool is_inlined(ValueId id) const { return facts(id).is_inlined; }
  /// The node that gives it as a Python number would: a scalar constant, or a size that may have been cast.
  [[nodiscard]] const arrays::Node* number_source(ValueId id) const;
  [[nodiscard]] const std::vector<Use>& uses(ValueId id) const { return facts(id).uses; }
  /// Whether a statement that can run after that one uses it.
  [[nodiscard]] bool is_live_after(ValueId id, Position position) const;

  /// A loop takes its first values there, and reads its bounds at the next position.
  [[nodiscard]] Position position(const arrays::Node& node) const { return nodes_.at(&node).position; }
  /// Where the block's results are taken.
  [[nodiscard]] Position end(const arrays::Block& block) const { return block_ends_.at(&block); }

 private:
  struct Scope {
    int parent = kNone;
    Position end = 0;
    bool defers = false;         ///< What it reads from outside must last to its end.
    Position skipped_until = 0;  ///< It is a `then`, whose `else` ends there.
  };
  struct NodeFacts {
    Position position = 0;
    bool is_needed = false;
    std::optional<RuleValue> rule = {};
  };
  struct ValueFacts {
    const arrays::Node* definition = nullptr;
    int scope = 0;
    bool is_inlined = false;
    int weight = 0;  ///< The operations in its expression, if it is inlined.
    std::vector<Use> uses = {};
  };

  [[nodiscard]] const ValueFacts& facts(ValueId id) const { return values_[static_cast<size_t>(id)]; }
  [[nodiscard]] ValueFacts& facts(ValueId id) { return values_[static_cast<size_t>(id)]; }
  [[nodiscard]] const Scope& scope(int id) const { return scopes_[static_cast<size_t>(id)]; }
  [[nodiscard]] int scope_at(Position position) const { return scope_at_[static_cast<size_t>(position)]; }

  Position next_position(int scope);
  int open_scope(int parent, bool defers);
  void number(const std::vector<arrays::Node>& nodes, int scope);
  int number(const arrays::Block& block, int parent, bool defers);
  void find_uses(const ChangesState& changes_state);
  void add_uses(const arrays::Node& node);
  /// It is a condition, or what an assignment starts from, whose variable is that of its result.
  [[nodiscard]] bool needs_no_name(const Use& use) const;
  void choose_inlining(const arrays::Node& node, const ChangesState& changes_state);
  void place_uses(ValueId id);

  const arrays::Function& function_;
  const Dialect& dialect_;
  std::vector<const arrays::Node*> order_;
  std::unordered_map<const arrays::Node*, NodeFacts> nodes_;
  std::unordered_map<const arrays::Block*, Position> block_ends_;
  std::vector<ValueFacts> values_;
  std::vector<Scope> scopes_;
  std::vector<int> scope_at_;
  /// For each position, how many statements before it may change a tensor in place.
  std::vector<int> barriers_before_;
  int barriers_ = 0;
};

}  // namespace hdfg::python
