// Writes the statements of one kernel, and turns expressions into statements as it goes.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "translator/loops/ir.h"
#include "translator/loops/planner.h"

namespace hdfg::loops {

/// It names what is used twice, and computes before a loop what that loop does not change, where this is
/// safe. Expressions that it takes are normalised, and have their checks.
class Builder {
 public:
  using Fill = std::function<void()>;

  Builder(Module& module, const Machine& machine, Facts facts);

  Module& module;
  const Machine& machine;
  Planner planner;
  std::set<Schedule> schedules_used;  ///< Each schedule adds itself, for reports and tests.

  /// What holds where the next statement goes.
  [[nodiscard]] const Facts& facts() const { return scopes_.back().facts; }
  void add(Statement statement) { scopes_.back().body.push_back(std::move(statement)); }
  [[nodiscard]] Body finish() { return std::move(scopes_.back().body); }

  /// Begins the statements of a nest. Nothing moves before this point, since it could pass a write of what it
  /// reads. `reread` is the buffer whose elements the nest reads after writing them, if any; no read of it
  /// moves.
  void start_nest(BufferId reread);

  /// Adds the statements that `expr` needs, and gives an expression of the IR.
  [[nodiscard]] Expr value(const Expr& expr);
  void store(const Expr& target, const Expr& value);
  /// With bounds that the body cannot change.
  [[nodiscard]] Range bounds(const Range& range);

  /// The statements that `fill` adds, as a body that runs many times.
  [[nodiscard]] Body repeated(const Fill& fill);
  /// Says that an index gets its value in the current body, from within that range.
  void enter(const Range& range);
  void loops(std::span<const Range> ranges, const Fill& fill);
  /// As `repeated`, for a body that takes several values of the index at once.
  [[nodiscard]] Body on_lanes(const Range& range, const Fill& fill);
  void vector_loop(const Lanes& lanes, const Fill& fill);
  void when(const Expr& condition, const Fill& fill);

  /// Says which worker runs the current body.
  void set_worker(std::string index) { scopes_.back().worker = std::move(index); }
  /// Gives memory to a buffer that is used only in the current body: to each worker its own.
  void provide(BufferId buffer);

 private:
  struct Scope {
    Facts facts;
    std::string vector_index = {};
    std::string worker = {};
    size_t floor = 0;  ///< The outermost scope that an expression may move to.
    bool is_loop = false;
    std::set<std::string> indices = {};
    Body body = {};
    std::unordered_map<const Expr::Node*, Expr> named = {};
  };
  using Key = std::tuple<Op, DType, int, Reduction, std::vector<std::string>, std::vector<const Expr::Node*>,
                         Dim, std::array<uint64_t, 3>>;

  Body nested(bool is_loop, const Fill& fill);
  Expr intern(const Expr& root);
  void count_uses(std::span<const Expr> roots);
  bool varies(const Expr& expr);

  Expr lower(const Expr& expr);
  [[nodiscard]] std::optional<size_t> outer_scope_for(const Expr& expr);
  Expr lower_here(const Expr& expr);
  Expr lower_arguments(const Expr& expr);
  Expr lower_check(const Expr& check);
  Expr lower_choice(const Expr& expr);
  Expr declare(std::string name, const Expr& value, bool is_vector, bool is_mutable = false);
  Expr named(std::string name, const Expr& value, bool is_vector);

  // In reductions.cpp.
  Expr lower_reduction(const Expr& reduction);
  Expr lower_search(const Expr& reduction);
  Expr reduce_lanes(Reduction reduction, const Lanes& lanes, const Expr& term, std::string name);

  std::vector<Scope> scopes_;
  BufferId reread_ = kNone;
  std::map<Key, Expr> interned_;
  std::unordered_set<const Expr::Node*> shared_;
};

}  // namespace hdfg::loops
