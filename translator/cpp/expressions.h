// Expressions of the loop IR as C++. Scalars and vectors are written alike.
#pragma once

#include <set>
#include <string>

#include "translator/config/config.h"
#include "translator/cpp/names.h"
#include "translator/loops/ir.h"

namespace hdfg::cpp {

/// C++'s order, loosest first.
enum class Binding : uint8_t {
  Conditional,
  Or,
  And,
  BitOr,
  BitXor,
  BitAnd,
  Comparison,
  Shift,
  Sum,
  Product,
  Unary,
  Primary
};

struct Text {
  std::string text;
  Binding binding = Binding::Primary;
};

/// Throws a located Error for an operator that C++ does not have.
void check_operators(const TargetConfig& config);

class ExprPrinter {
 public:
  ExprPrinter(const loops::Module& module, const TargetConfig& config, Names& names)
      : module_(module), config_(config), names_(names) {}

  std::string type(DType type);
  /// Of the constant's own type if `is_typed`, else as short as converts to it.
  Text literal(const Scalar& value, bool is_typed);
  /// A size or an offset, which cannot overflow.
  Text size(const Dim& dim);
  Text print(const Expr& expr);
  /// Of exactly the expression's type; as a vector if `is_vector`, even if all its lanes are equal.
  Text exact(const Expr& expr, bool is_vector);
  /// `x[3 * i + j]`
  std::string element(const Expr& access);
  /// `&x[3 * i + j]`, and then the stride along the vector index unless that is 1.
  std::string lane_address(const Expr& access);
  /// `x + 12`
  std::string pointer(loops::BufferId buffer, const Dim& offset);
  /// `+` if the config writes the operation so, else nothing.
  [[nodiscard]] std::string operator_of(const Expr& expr) const;
  [[nodiscard]] bool varies(const Expr& expr) const;

  std::string vector_index;             ///< Of the innermost vector loop, if any.
  std::set<std::string> runtime_files;  ///< What the text so far needs of translator/runtime.
  /// The constants that are arrays in the source.
  std::set<loops::BufferId> embedded;
  bool is_away_from_tensors = false;  ///< The text runs on the host, and tensors lie on a device.

 private:
  std::string array(loops::BufferId buffer);
  Text polynomial(const Dim& dim, bool wraps);
  std::string factor(const Atom& atom, bool wraps);
  Text number(const Dim& dim);
  Text print_poly(const Expr& expr);
  Text print_read(const Expr& expr);
  Text print_cast(const Expr& expr);
  Text print_select(const Expr& expr);
  Text print_operator(const Expr& expr, const std::string& symbol);
  Text print_call(const Expr& expr, const OpRule& rule);

  const loops::Module& module_;
  const TargetConfig& config_;
  Names& names_;
};

}  // namespace hdfg::cpp
