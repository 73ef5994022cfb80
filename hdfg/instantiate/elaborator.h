// Gives meaning to the syntax of one statement or declaration.
//
// Its parts: expressions.cpp (operators, lists, reductions), queries.cpp, subscripts.cpp, declarations.cpp
// (sizes and defaults), calls.cpp and assignment.cpp.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "hdfg/instantiate/frame.h"
#include "hdfg/instantiate/indices.h"

namespace hdfg::instantiation {

/// The functions that ask about a tensor or a condition, and read no data for it.
inline constexpr auto kQueries = std::to_array<std::string_view>(
    {"shape", "cast_like", "is_integer", "is_float", "is_signed", "bit_width", "proven", "exact_div"});

class Elaborator {
 public:
  /// Looks names up in another scope, a callee's, until the end of its own.
  class Within {
   public:
    Within(Elaborator& elaborator, Scope& scope);
    Within(const Within&) = delete;
    Within& operator=(const Within&) = delete;
    ~Within();

   private:
    Elaborator& elaborator_;
    Scope* scope_;
    size_t first_visible_;
  };

  explicit Elaborator(Frame& frame) : frame_(frame), builder_(frame.builder()), scope_(&frame.scope()) {}

  /// Elaborates the statement and emits it, as a node called `name`.
  void assign(const Assignment& statement, const std::string& name);
  /// Checks the subscripts of the expressions so far. `assign` does that itself.
  void finish();

  Term value(const Syntax& syntax);
  /// As in a subscript or a range: integers are `i64`, and known ones are folded.
  Term index_value(const Syntax& syntax);
  Expr integer(const Syntax& syntax);
  Term condition(const Syntax& syntax);
  Term scalar_condition(const Syntax& syntax);
  /// The whole condition of an `if`, settled where it can be. Its calls may change state.
  Expr branch_condition(const Syntax& syntax);
  /// A string or a component, as `declared` holds.
  Binding word(const Declaration& declared, const Syntax& syntax);
  /// Over all the axes of a term.
  Term whole_reduction(Reduction reduction, const Term& term);
  Range bounds(const RangeSyntax& range);
  void check_new_index(const std::string& name, const Location& at, std::string_view role);

  /// These need a value at translation, and say so of `what` if they cannot have it.
  Contents contents(const Term& term, const Location& at, std::string_view what);
  Dim size_of(const Expr& expr, const Location& at, std::string_view what);
  Dim size(const Syntax& syntax, std::string_view what);
  Shape sizes(const Syntax& syntax, std::string_view what);
  static int64_t constant_of(const Dim& size, const Location& at, std::string_view what);
  int64_t constant_size(const Syntax& syntax, std::string_view what);
  /// A scalar term's value at translation if it has one, else its expression.
  Expr settled(const Term& term);

  Shape declared_shape(const Declaration& declared);
  /// The default as `type`. Its own shape is one that broadcasts to `shape`.
  Term default_term(const Declaration& declared, DType type, const Shape& shape);
  /// The default of an open input, which gives it its type and shape.
  Term open_default(const Declaration& declared);
  Tensor file_default(const Declaration& declared, DType type, const Shape& shape);

  [[nodiscard]] Frame& frame() { return frame_; }

 private:
  /// A name that lasts for part of the statement: an index, a pack of them, or a comprehension's variable.
  struct Local {
    std::string name;
    Binding binding;
    Index* index = nullptr;
  };

  /// The elements that subscripts select, as expressions of the axes that remain.
  struct Part {
    std::vector<Expr> subscripts;
    Shape shape;
  };

  /// One axis of a subscripted tensor: a single position, or with a length a slice.
  struct AxisPart {
    Expr begin;
    std::optional<Dim> length = {};
    Dim step = 1;
  };

  struct Target {
    const Syntax* syntax;
    std::string name;
    std::optional<Part> part;  ///< Absent where the statement gives the tensor its shape.
  };

  /// Work under indices, which waits until their ranges are known.
  struct Deferred {
    Mapping mapping;
    std::function<void()> emit;
  };

  // expressions.cpp
  Term dispatch(const Syntax& syntax);
  [[nodiscard]] const Binding* lookup(const std::string& name) const;
  [[nodiscard]] Index* index_named(const std::string& name) const;
  [[noreturn]] void fail_unknown(const Syntax& name) const;
  Term name_value(const Syntax& name);
  Term operator_value(const Syntax& syntax);
  Term operation(Op op, std::vector<Term> operands, const Location& at);
  Shape common_shape(const std::vector<Term>& terms, const Location& at);
  Term comparison(const Syntax& syntax);
  Term conditional(const Syntax& syntax);
  Term under(const Expr& condition, const std::function<Term()>& elaborate);
  std::optional<std::string> text_of(const Syntax& syntax);
  Term list_of(std::vector<Term> items, const Location& at);
  void comprehend(const Syntax& syntax, size_t range, std::vector<Term>& items);
  std::vector<Term> elements(const Term& list, const Location& at);
  Term reduction(const Syntax& syntax);
  Term function(const Syntax& call);
  Term plain_value(const Syntax& syntax);

  // queries.cpp
  Term query(const Syntax& call);
  DType type_of(const Syntax& syntax);
  Term proven(const Term& condition);
  Term exact_quotient(const Term& dividend, const Term& divisor, const Location& at);

  // subscripts.cpp
  Index& new_index(const std::string& name, const Location& at);
  Index& bind_index(const std::string& name, const Location& at);
  std::vector<Index*> bind_range(const RangeSyntax& range);
  void enter(const Index& index);
  Term subscript(const Syntax& syntax);
  Term tensor_element(const TensorBinding& tensor, const Syntax& name, const Part& part);
  Part select_part(const Syntax& syntax, const Shape& shape, bool is_target);
  AxisPart slice(const Syntax& syntax, const Dim& size);
  void note_subscript(const Syntax& item, const AxisPart& part, const Index::Axis& axis, const Dim& size,
                      bool is_target);

  // calls.cpp
  std::vector<Term> call(const Syntax& syntax, const ComponentRef& callee);
  /// Emits the Call, and gives its outputs. `writes` are its positions in `state_writes_`.
  std::vector<Term> instance_results(const Specialisation& made, std::vector<Term> arguments,
                                     const std::vector<size_t>& writes, const std::string& scope,
                                     const Location& at);
  Term state_argument(const Syntax& syntax, const Declaration& declared);
  void check_stateful_call(const Syntax& syntax, const ComponentRef& callee) const;
  /// The mapping that terms need here: over their indices, and those of the conditions that guard them.
  [[nodiscard]] Mapping mapping_for(std::span<const Term> terms, bool is_guarded) const;
  /// A tensor that holds the term at each position of the mapping.
  ValueId tabulate(const Term& term, const Mapping& mapping, bool is_guarded, const std::string& name,
                   const Location& at);
  Term subscript_expression(const Syntax& syntax);
  void defer(Mapping mapping, std::function<void()> emit);
  void emit_ready();

  // assignment.cpp
  void declare_indices(const Assignment& statement);
  Expr equation_bound(const Expr& bound, const Location& at);
  void order_indices(const Assignment& statement);
  Target target_of(const Syntax& syntax, const Assignment& statement);
  std::vector<Term> values_of(const Assignment& statement);
  void write_state();
  void check_indices_in(const Syntax& target) const;
  void define_local(const Target& target, const Term& value, const std::string& name);
  /// The number of passes, where each pass of a loop gives the target one row.
  std::optional<Dim> stack_size(const Syntax& target);
  Part new_local_part(const Syntax& target, const Term& value, Shape& shape);
  void write(const Target& target, const Term& value, std::optional<Op> update, const std::string& name);
  void emit_equation(const Target& target, const Part& part, TensorBinding tensor, const Expr& value,
                     std::optional<Op> update, const std::string& name);

  Frame& frame_;
  Builder& builder_;
  Scope* scope_;
  std::deque<Local> locals_;
  size_t first_visible_ = 0;
  bool in_index_ = false;

  std::deque<Index> indices_;
  std::vector<Index*> statement_indices_;
  std::deque<Enclosure> enclosures_;
  const Enclosure* where_ = nullptr;
  std::vector<Access> accesses_;
  std::vector<Deferred> deferred_;

  const Assignment* statement_ = nullptr;
  bool may_change_state_ = false;
  std::set<std::string> state_arguments_;
  std::vector<std::pair<Target, Term>> state_writes_;
  std::set<ValueId> unnamed_results_;  ///< Results of this statement's calls, which a target may take over.
};

}  // namespace hdfg::instantiation
