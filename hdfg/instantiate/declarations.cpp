// The part of Elaborator for what must be known at translation: sizes, declared shapes and defaults.
#include "hdfg/instantiate/bind.h"
#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

constexpr size_t kMaxRank = 32;

Error not_known(const Location& at, std::string_view what, const Error& reason) {
  return {at, "{} must be known at translation, but {}", what, reason.diagnostic().main.message};
}

void require_broadcast(Builder& builder, const Declaration& declared, const Shape& from, const Shape& to) {
  const auto message = [&] {
    return fmt::format("the default of '{}' has the shape {}, which does not broadcast to {}", declared.name,
                       to_string(from), to_string(to));
  };
  if (from.size() > to.size()) throw Error(declared.initial.at, "{}", message());
  for (size_t n = 0; n < from.size(); ++n) {
    if (from[n] != 1)
      builder.require_equal(from[n], to[to.size() - from.size() + n], declared.initial.at, message);
  }
}

}  // namespace

Contents Elaborator::contents(const Term& term, const Location& at, std::string_view what) {
  try {
    return builder_.evaluate(term);
  } catch (const Unavailable& reason) {
    throw not_known(at, what, reason);
  } catch (Error& error) {
    error.locate(at);
    throw;
  }
}

Expr Elaborator::settled(const Term& term) {
  if (!contains(term.expr, Op::Read) && !contains(term.expr, Op::Reduce)) return term.expr;
  if (!builder_.unknown_in(term.expr).empty()) return term.expr;
  try {
    return to_list(builder_.evaluate(term)).elements[0];
  } catch (const Unavailable&) {
    return term.expr;
  }
}

Dim Elaborator::size_of(const Expr& expr, const Location& at, std::string_view what) {
  if (const std::optional<Dim> dim = as_dim(expr); dim && !has_indices(*dim)) return *dim;
  const Expr element = to_list(contents(untyped_term(expr), at, what)).elements[0];
  if (const std::optional<Dim> dim = as_size(element)) return *dim;
  std::set<std::string> symbols;
  collect_symbols(element, symbols);
  throw not_known(at, what, needs_symbols(symbols));
}

Dim Elaborator::size(const Syntax& syntax, std::string_view what) {
  return size_of(integer(syntax), syntax.at, what);
}

Shape Elaborator::sizes(const Syntax& syntax, std::string_view what) {
  Shape sizes;
  for (const Term& element : elements(index_value(syntax), syntax.at)) {
    if (!is_integer(element.type))
      throw Error(syntax.at, "{} is a list of integers, but this holds {}", what, type_words(element));
    sizes.push_back(size_of(cast(DType::I64, element.expr), syntax.at, what));
  }
  return sizes;
}

int64_t Elaborator::constant_of(const Dim& size, const Location& at, std::string_view what) {
  if (size.is_constant()) return size.offset();
  std::set<std::string> symbols;
  collect_names(size, Atom::Kind::Symbol, symbols);
  throw not_known(at, what, needs_symbols(symbols));
}

int64_t Elaborator::constant_size(const Syntax& syntax, std::string_view what) {
  return constant_of(size(syntax, what), syntax.at, what);
}

Shape Elaborator::declared_shape(const Declaration& declared) {
  const std::string what = fmt::format("the shape of '{}'", declared.name);
  Shape shape;
  for (const Syntax& item : declared.shape) {
    if (item.is(Form::Ellipsis) && !scope_->ellipsis) {
      throw Error(item.at, "no argument says which axes the '...' of '{}' stands for", declared.name);
    }
    const Shape part = item.is(Form::Ellipsis) ? *scope_->ellipsis
                       : item.is(Form::Spread) ? sizes(item.args[0], what)
                                               : Shape{size(item, what)};
    for (const Dim& size : part) {
      builder_.require_size(size, item.at, [&] {
        return fmt::format("the size of axis {} of '{}'", shape.size(), declared.name);
      });
      shape.push_back(size);
    }
  }
  if (shape.size() > kMaxRank)
    throw Error(declared.at(), "'{}' has more than {} axes", declared.name, kMaxRank);
  if (statement_ == nullptr && where_ == nullptr) finish();
  return shape;
}

Tensor Elaborator::file_default(const Declaration& declared, DType type, const Shape& shape) {
  const Tensor tensor = frame_.instantiator().files().read(declared, *scope_->module);
  require_broadcast(builder_, declared, to_shape(tensor.shape()), shape);
  try {
    return convert_given(tensor, type, fmt::format("the default of '{}'", declared.name));
  } catch (Error& error) {
    error.locate(declared.initial.at);
    throw;
  }
}

Term Elaborator::default_term(const Declaration& declared, DType type, const Shape& shape) {
  if (DefaultFiles::is_file_call(declared.initial)) {
    Tensor tensor = file_default(declared, type, shape);
    const ValueId table = builder_.add_value(declared.name, type, to_shape(tensor.shape()));
    builder_.emit({.op = Constant{std::move(tensor)}, .outputs = {table}, .at = declared.initial.at});
    return builder_.whole(table);
  }
  const Term term = plain_value(declared.initial);
  require_broadcast(builder_, declared, term.shape, shape);
  try {
    return convert_term(term, type, fmt::format("'{}'", declared.name));
  } catch (Error& error) {
    error.locate(declared.initial.at);
    throw;
  }
}

Term Elaborator::open_default(const Declaration& declared) {
  if (DefaultFiles::is_file_call(declared.initial))
    throw Error(declared.initial.at, "to take its default from a file, '{}' needs a type and shape",
                declared.name);
  return settled_term(plain_value(declared.initial));
}

Binding Elaborator::word(const Declaration& declared, const Syntax& syntax) {
  if (declared.holds == Declaration::Holds::Component) return scope_->component(syntax);
  if (std::optional<std::string> text = text_of(syntax)) return TextBinding{std::move(*text)};
  throw Error(syntax.at, R"('{}' takes a string, in double quotes, as in "{}")", declared.name,
              syntax.is(Form::Name) ? syntax.text : "same");
}

}  // namespace hdfg::instantiation
