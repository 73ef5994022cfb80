// One specialisation while its graph is being built: declarations in frame.cpp, statements in blocks.cpp, and
// the ends of their blocks in meetings.cpp.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "hdfg/instantiate/instantiator.h"
#include "hdfg/names.h"

namespace hdfg::instantiation {

/// What the scope has fixed of a component's dimensions, type variables and params, in declared order.
[[nodiscard]] std::vector<Setting> settings_of(const Template& component, const Survey& survey,
                                               const Scope& scope);

class Frame {
 public:
  Frame(Instantiator& instantiator, const ComponentRef& component, Scope scope, std::string path,
        bool matches_symbols);

  /// Declares the arguments that a caller passes as tensors.
  void accept(const std::vector<Request::Argument>& arguments);
  /// Declares an argument of the top, or a private param or state: its value is given from outside, or its
  /// default.
  void declare_external(const Declaration& declared, Kind kind);
  /// The same, with a type and shape that the declaration need not give.
  void declare_external(const Declaration& declared, Kind kind, DType type, const Shape& shape);
  /// Declares the rest, and elaborates the body.
  Specialisation build();

  [[nodiscard]] Instantiator& instantiator() { return instantiator_; }
  [[nodiscard]] Builder& builder() { return builder_; }
  [[nodiscard]] Scope& scope() { return scope_; }
  [[nodiscard]] Traits& traits() { return traits_; }
  [[nodiscard]] const Template& definition() const { return *component_.definition; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The symbols of the run-time `if`s that are open here, and that fixing those symbols would decide.
  [[nodiscard]] const std::set<std::string>& undecided_symbols() const { return undecided_symbols_; }

  /// The scope of a call in the current statement, or null where no component may be called.
  [[nodiscard]] const std::string* scope_of(const Syntax& call) const;
  /// Whether one statement assigns the name, and it is no output.
  [[nodiscard]] bool is_assigned_once(const std::string& name) const;
  /// Why a name that was assigned is no longer visible, or null.
  [[nodiscard]] const Remark* why_ended(const std::string& name) const;
  /// Whether the name is carried into the innermost run-time block, so that it must keep its type.
  [[nodiscard]] bool is_carried(const std::string& name) const { return carried_.contains(name); }
  void note_index(const std::string& name, const Location& at) { index_names_.emplace(name, at); }
  /// The number of passes of the loop directly around here, if `position` is its `t` or `N - 1 - t`.
  [[nodiscard]] std::optional<Dim> stack_size(const Expr& position) const;
  /// Has that loop carry a new tensor, which outlives it. Gives its value at the start of a pass.
  ValueId start_stack(const std::string& name, DType type, const Shape& shape);

 private:
  /// A rolled loop whose passes can each fill one row of a new tensor.
  struct Stacking {
    Range range;
    std::vector<ValueId> stacks = {};
  };
  /// The bindings, before a run-time block, of the names that it writes.
  using Snapshot = std::map<std::string, std::optional<Binding>>;

  void declare_word(const Declaration& declared);
  void declare_local(const Declaration& declared);
  void declare_locals();
  void declare_let(const Assignment& let);
  Default default_of(const Declaration& declared, DType type, const Shape& shape);
  Contents external_contents(const Declaration& declared);
  void add_port(const Declaration& declared, Port port);
  void check_requirements(bool all);
  void require(const Expression& condition);
  std::vector<Port> finish_ports(const std::vector<Declaration>& declarations);
  void check_outputs_written() const;
  [[nodiscard]] const TensorBinding& final_tensor(const Declaration& declared) const;
  void note_outputs(Specialisation& made);
  /// Leaves out the open arguments that only carry sizes in or out at translation.
  void drop_known_ports(Specialisation& made);
  void warn_about_names();

  void run(const std::vector<Statement>& body);
  void run(const Statement& statement);
  void run_for(const ForBlock& block, const Location& at);
  void run_unrolled(const ForBlock& block, const Loop& loop);
  void run_while(const WhileBlock& block, const Location& at);
  void run_loop(Loop loop, const std::vector<Statement>& body, const Location& at,
                const Expression* condition);
  /// Elaborates a loop's body, and gives the stacks that it starts.
  std::vector<ValueId> run_pass(Loop& loop, const std::vector<Statement>& body);
  void run_if(const IfBlock& block, const Location& at);
  /// `symbols` are those that would decide the condition if they were fixed.
  void run_branches(const IfBlock& block, const Expr& condition, const std::set<std::string>& symbols,
                    const Location& at);
  /// Gives each call of the statement its scope, and returns the name of the statement's own node.
  std::string name_calls(const Statement& statement);
  void skip(const std::vector<Statement>& body);
  Snapshot snapshot(std::initializer_list<const std::vector<Statement>*> bodies);
  void restore(const Snapshot& before);
  /// The tensor's current value, which is made of zeros if it has none yet.
  ValueId current(const std::string& name, const TensorBinding& tensor, const Location& at);

  void meet_other_branch(const std::string& name, TensorBinding& own, Block& block, DType type,
                         const Location& at);
  /// Whether two shapes differ, and `match_symbols` leaves it to the run to compare them.
  [[nodiscard]] bool may_match(const Shape& a, const Shape& b) const;
  void match_shape(const std::string& name, TensorBinding& own, Block& block, const Shape& shape,
                   const Location& at);
  /// The one shape that is `then` where a condition on sizes holds, and `otherwise` where not.
  [[nodiscard]] std::optional<Shape> chosen_shape(const Expr& condition, const Shape& then,
                                                  const Shape& otherwise) const;
  /// Ends the block with a copy of the tensor under a shape that is equal to its own there.
  void reshape_in(Block& block, const std::string& name, TensorBinding& own, const Shape& shape,
                  const Location& at);
  /// Runs the block unconditionally, after a check of the condition.
  void insist_on(const Expr& equality, Block then, const Location& at);

  Instantiator& instantiator_;
  ComponentRef component_;
  const Survey& survey_;
  Scope scope_;
  std::string path_;
  Builder builder_;
  Traits traits_;
  std::map<const Declaration*, std::vector<Port>> ports_;
  std::set<const Expression*> checked_;
  WrittenNames written_;
  NameSet scopes_;
  std::unordered_map<const Syntax*, std::string> call_scopes_;
  std::map<std::string, Remark> ended_;
  std::map<std::string, Location> index_names_;
  std::set<std::string> carried_;
  std::set<std::string> undecided_symbols_;
  std::optional<Stacking> stacking_;
  int unrolled_depth_ = 0;
  bool under_dimension_test_ = false;
  bool unrolled_under_dimension_test_ = false;
};

}  // namespace hdfg::instantiation
