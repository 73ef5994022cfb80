#include "hdfg/syntax/parser.h"

#include <algorithm>

#include "hdfg/names.h"
#include "hdfg/syntax/lexer.h"

namespace hdfg {
namespace {

using Form = Syntax::Form;
using Sort = Token::Sort;

/// Limits that keep every later walk of the tree within the stack.
constexpr int kMaxNesting = 200;
constexpr int kMaxDepth = 2000;

Precedence tighter(Precedence level) { return static_cast<Precedence>(static_cast<int>(level) + 1); }

class Parser {
 public:
  explicit Parser(const LocatedText& source, bool has_methods = false)
      : tokens_(tokenize(source)), has_methods_(has_methods) {}

  /// expression := operators ['if' operators 'else' expression]
  Syntax expression() {
    Syntax then = operators(Precedence::Or);
    const Location at = peek().at;
    if (!accept("if")) return then;
    Syntax condition = operators(Precedence::Or);
    expect("else", "a conditional expression");
    const Nesting nesting(*this);
    return make(Form::Conditional, at, std::move(then), std::move(condition), expression());
  }

  /// assignment := [target {',' target} ('=' | '+=' | '-=' | '*=' | 'max=' | 'min=')] expression ['for'
  /// ranges]
  void assignment(Assignment& result) {
    do {
      result.targets.push_back(expression());
    } while (accept(","));
    result.update = update_operator();
    if (result.update || accept("=")) {
      result.value = expression();
    } else if (result.targets.size() == 1 && result.targets[0].is(Form::Call)) {
      result.value = std::move(result.targets[0]);
      result.targets.clear();
    } else {
      fail("'=' or an update such as '+='");
    }
    for (const Syntax& target : result.targets) {
      if (tensor_name(target) == nullptr)
        throw Error(target.at, "a target is a name, or a name with one list of subscripts, as in y[i, j]");
    }
    if (!accept("for")) return;
    do {
      result.ranges.push_back(range(false));
    } while (accept(","));
  }

  /// range := index [('<' | '<=') bound] | bound ('<' | '<=') index ('<' | '<=') bound, or the same with '>'
  RangeSyntax range(bool may_go_down) {
    std::vector<Syntax> parts;
    std::vector<Op> signs;
    parts.push_back(spread_or(Precedence::BitOr));
    while (const OpInfo* sign = operator_ahead(Precedence::Comparison, 2)) {
      signs.push_back(sign->op);
      ++position_;
      parts.push_back(spread_or(Precedence::BitOr));
    }
    const auto rises = [](Op op) { return op == Op::Less || op == Op::LessEqual; };
    const auto falls = [](Op op) { return op == Op::Greater || op == Op::GreaterEqual; };
    RangeSyntax result{.index = {}, .at = parts[0].at, .downward = !signs.empty() && falls(signs[0])};
    if (result.downward) {
      std::ranges::reverse(parts);
      std::ranges::reverse(signs);
    }
    const Syntax& written = parts[parts.size() == 3 ? 1 : 0];
    result.is_pack = written.is(Form::Spread);
    const Syntax& index = result.is_pack ? written.args[0] : written;
    const bool is_ordered = result.downward ? may_go_down && std::ranges::all_of(signs, falls)
                                            : std::ranges::all_of(signs, rises);
    if (parts.size() > 3 || !index.is(Form::Name) || !is_ordered) {
      throw Error(result.at, "a range is written 'i < END' or 'BEGIN <= i < END'{}",
                  may_go_down ? ", or downward, 'END > i >= BEGIN'" : "");
    }
    result.index = index.text;
    result.at = index.at;
    const auto includes = [](Op op) { return op == Op::LessEqual || op == Op::GreaterEqual; };
    if (parts.size() > 1) {
      result.high = std::move(parts.back());
      result.includes_high = includes(signs.back());
    }
    if (parts.size() > 2) {
      result.low = std::move(parts.front());
      result.includes_low = includes(signs.front());
    }
    return result;
  }

  /// declaration := ('input' | 'output' | [kind] type ['[' [size {',' size}] ']']) ['=' expression]
  void declaration(Declaration& result) {
    const auto kind = std::ranges::find(kKindNames, lower_case(peek().text));
    if (kind != kKindNames.end() && peek().sort == Sort::Name) {
      result.kind = static_cast<Kind>(kind - kKindNames.begin());
      ++position_;
    } else if (peek().sort == Sort::Name && peek(1).sort == Sort::Name) {
      const std::vector<std::string> kinds(kKindNames.begin(), kKindNames.end());
      throw Error(peek().at, "'{}' is not one of the kinds input, output, state, param and const{}",
                  peek().text, did_you_mean(peek().text, kinds));
    }
    result.is_open = (peek().sort == Sort::End || at_symbol("=")) &&
                     (result.kind == Kind::Input || result.kind == Kind::Output);
    if (!result.is_open) type(result);
    if (at_symbol("[")) items(result.shape, "]", [&] { return spread_or(Precedence::Conditional); });
    if (accept("=")) result.initial = expression();
  }

  std::string name(std::string_view what) {
    if (peek().sort == Sort::Symbol && is_reserved_word(peek().text)) {
      throw Error(peek().at, "'{0}' is reserved; as a name it goes in backquotes, `{0}`", peek().text);
    }
    if (peek().sort != Sort::Name) fail(what);
    return tokens_[position_++].text;
  }

  bool accept(std::string_view symbol) {
    if (!at_symbol(symbol)) return false;
    ++position_;
    return true;
  }

  void finish(std::string_view expected = "an operator or the end") const {
    if (peek().sort != Sort::End) fail(expected);
  }

 private:
  class Nesting {
   public:
    explicit Nesting(Parser& parser) : parser_(parser) {
      if (++parser_.nesting_ > kMaxNesting) {
        throw Error(parser_.peek().at, "this expression is nested more than {} deep", kMaxNesting);
      }
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --parser_.nesting_; }

   private:
    Parser& parser_;
  };

  [[nodiscard]] const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }

  [[nodiscard]] bool at_symbol(std::string_view symbol, size_t ahead = 0) const {
    return peek(ahead).sort == Sort::Symbol && peek(ahead).text == symbol;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    const auto is_item = [](const Token& token) { return token.starts_line && token.text == "-"; };
    const auto item = std::ranges::find_if(tokens_, is_item);
    if (item != tokens_.end() && (at_symbol("=") || peek().text.ends_with("=") || at_symbol(":"))) {
      throw Error(item->at, "this list item is indented more than the one above, so YAML joined the two");
    }
    if (peek().sort == Sort::End) throw Error(peek().at, "expected {}, but the text ends here", expected);
    throw Error(peek().at, "expected {}, but found '{}'", expected, peek().text);
  }

  void expect(std::string_view symbol, std::string_view within) {
    if (!accept(symbol)) fail(fmt::format("'{}' in {}", symbol, within));
  }

  void close(const Token& opening, std::string_view closing) {
    if (accept(closing)) return;
    if (peek().sort == Sort::End) throw Error(opening.at, "this '{}' is never closed", opening.text);
    if (peek().text == "for" || peek().text == "in")
      throw Error(peek().at, "expected ',' or '{}', but found '{}'; a reduction is written sum[k < N](x[k])",
                  closing, peek().text);
    fail(fmt::format("',' or '{}'", closing));
  }

  static Syntax measured(Syntax syntax) {
    for_each_part(syntax, [&](const Syntax& part) { syntax.depth = std::max(syntax.depth, part.depth + 1); });
    if (syntax.depth > kMaxDepth) {
      throw Error(syntax.at, "this expression chains more than {} operations; split it into statements",
                  kMaxDepth);
    }
    return syntax;
  }

  static Syntax make(Form form, const Location& at, auto... parts) {
    Syntax syntax{.form = form, .at = at};
    syntax.args.reserve(sizeof...(parts));
    (syntax.args.push_back(std::move(parts)), ...);
    return measured(std::move(syntax));
  }

  static Syntax make(Op op, const Location& at, auto... operands) {
    Syntax syntax = make(Form::Operator, at, std::move(operands)...);
    syntax.op = op;
    return syntax;
  }

  /// The operator ahead, if it binds at least as tightly as `loosest`.
  [[nodiscard]] const OpInfo* operator_ahead(Precedence loosest, int arity) const {
    if (peek().sort != Sort::Symbol) return nullptr;
    for (const OpInfo& op : all_ops()) {
      if (op.arity == arity && op.precedence >= loosest && op.symbol == peek().text) return &op;
    }
    return nullptr;
  }

  std::optional<Op> update_operator() {
    if (accept("+=")) return Op::Add;
    if (accept("-=")) return Op::Sub;
    if (accept("*=")) return Op::Mul;
    if (peek().sort != Sort::Name || !at_symbol("=", 1) || (peek().text != "max" && peek().text != "min"))
      return std::nullopt;
    position_ += 2;
    return parse_op(tokens_[position_ - 2].text);
  }

  /// operators := prefixed {operator operators}, by Python's precedence; comparisons chain
  Syntax operators(Precedence loosest) {
    const Nesting nesting(*this);
    Syntax left = prefixed(loosest);
    bool in_chain = false;
    while (const OpInfo* op = operator_ahead(loosest, 2)) {
      const Location at = tokens_[position_++].at;
      Syntax right = operators(op->op == Op::Pow ? Precedence::Unary : tighter(op->precedence));
      if (!is_comparison(op->op)) {
        left = make(op->op, at, std::move(left), std::move(right));
      } else if (in_chain) {
        left.args.push_back(make(op->op, at, std::move(right)));
        left = measured(std::move(left));
      } else {
        left = make(Form::Comparison, at, std::move(left), make(op->op, at, std::move(right)));
      }
      in_chain = is_comparison(op->op);
    }
    return left;
  }

  /// prefixed := ('not' | '-' | '+' | '~') operators | postfix
  Syntax prefixed(Precedence loosest) {
    if (accept("+")) return operators(Precedence::Unary);
    const OpInfo* op = operator_ahead(loosest, 1);
    if (op == nullptr) return postfix();
    const Location at = tokens_[position_++].at;
    return make(op->op, at, operators(op->precedence));
  }

  /// postfix := (reduction | primary) {'.' name | '(' arguments ')' | '[' subscripts ']'}
  Syntax postfix() {
    Syntax result = is_reduction_ahead() ? reduction() : primary();
    while (true) {
      const Location at = result.at;
      const bool is_named = has_methods_ || result.is(Form::Name) || result.is(Form::Attribute);
      if (is_named && accept(".")) {
        result = make(Form::Attribute, at, std::move(result));
        result.text = name("a name after '.'");
      } else if (is_named && at_symbol("(")) {
        result = make(Form::Call, at, std::move(result));
        items(result.args, ")", [&] { return argument(); });
      } else if (at_symbol("[")) {
        result = make(Form::Subscript, at, std::move(result));
        items(result.args, "]", [&] { return subscript(); });
      } else {
        return result;
      }
      result = measured(std::move(result));
    }
  }

  /// primary := number | string | 'true' | 'false' | name | '(' expression ')' | list
  Syntax primary() {
    const Token& token = peek();
    if (at_symbol("[")) return list();
    if (accept("(")) {
      Syntax inner = expression();
      if (at_symbol(",")) throw Error(token.at, "there are no tuples; a list is written in square brackets");
      close(token, ")");
      return inner;
    }
    if (accept("true") || accept("false")) {
      return {.form = Form::Number, .at = token.at, .number = {DType::Bool, token.text == "true" ? 1 : 0}};
    }
    if (token.sort == Sort::Symbol || token.sort == Sort::End) fail("a value");
    ++position_;
    const Form form = token.sort == Sort::Number   ? Form::Number
                      : token.sort == Sort::String ? Form::String
                                                   : Form::Name;
    return {.form = form, .at = token.at, .text = token.text, .number = token.number};
  }

  /// list := '[' [item {',' item}] ']' | '[' expression 'for' filtered_ranges ']'
  Syntax list() {
    const Token& opening = tokens_[position_++];
    Syntax result{.form = Form::List, .at = opening.at};
    while (!at_symbol("]")) {
      result.args.push_back(spread_or(Precedence::Conditional));
      if (result.args.size() == 1 && accept("for")) {
        result.form = Form::Comprehension;
        result.args.push_back(filtered_ranges(result.ranges));
      }
      if (result.is(Form::Comprehension) || !accept(",")) break;
    }
    close(opening, "]");
    return measured(std::move(result));
  }

  /// Only what follows the bracket tells `mean[n](…)` from an element of a tensor named `mean`.
  [[nodiscard]] bool is_reduction_ahead() const {
    if (peek().sort != Sort::Name || !at_symbol("[", 1)) return false;
    int open = 0;
    for (size_t ahead = 1; peek(ahead).sort != Sort::End; ++ahead) {
      if (at_symbol("[", ahead) && ++open > kMaxNesting) return false;
      if (at_symbol("]", ahead) && --open == 0) return at_symbol("(", ahead + 1);
    }
    return false;
  }

  /// reduction := name '[' filtered_ranges ']' '(' expression ')'
  Syntax reduction() {
    Syntax result{.form = Form::Reduction, .at = peek().at, .text = peek().text};
    if (!parse_reduction(result.text)) {
      std::vector<std::string> names;
      for (const ReductionInfo& row : all_reductions()) names.emplace_back(row.name);
      throw Error(result.at, "'{}' is not a reduction{}", result.text, did_you_mean(result.text, names));
    }
    const Token& bracket = peek(1);
    position_ += 2;
    result.args.push_back(filtered_ranges(result.ranges));
    close(bracket, "]");
    const Token& parenthesis = tokens_[position_++];
    result.args.push_back(expression());
    if (at_symbol(",")) throw Error(peek().at, "a reduction takes one expression");
    close(parenthesis, ")");
    return measured(std::move(result));
  }

  /// filtered_ranges := range {',' range} ['if' operators]. Gives the filter.
  Syntax filtered_ranges(std::vector<RangeSyntax>& ranges) {
    do {
      ranges.push_back(range(false));
    } while (accept(","));
    return accept("if") ? operators(Precedence::Or) : Syntax();
  }

  /// argument := [name '='] expression | '...' operators
  Syntax argument() {
    if (peek().sort != Sort::Name || !at_symbol("=", 1)) return spread_or(Precedence::Conditional);
    const Token& keyword = peek();
    position_ += 2;
    Syntax result = make(Form::Keyword, keyword.at, expression());
    result.text = keyword.text;
    return result;
  }

  /// subscript := '...' [operators] | expression | [expression] ':' [expression] [':' [expression]]
  Syntax subscript() {
    if (at_symbol("...")) return spread_or(Precedence::Conditional);
    const Location at = peek().at;
    const auto part = [&] {
      return at_symbol(":") || at_symbol(",") || at_symbol("]") ? Syntax() : expression();
    };
    Syntax begin = at_symbol(":") ? Syntax() : expression();
    if (!accept(":")) return begin;
    Syntax end = part();
    return make(Form::Slice, at, std::move(begin), std::move(end), accept(":") ? part() : Syntax());
  }

  /// An expression that binds at least as tightly as `loosest`, or `...`, or `...` before one.
  Syntax spread_or(Precedence loosest) {
    const auto operand = [&] {
      return loosest == Precedence::Conditional ? expression() : operators(loosest);
    };
    const Location at = peek().at;
    if (!accept("...")) return operand();
    return at_symbol(",") || at_symbol("]") ? make(Form::Ellipsis, at) : make(Form::Spread, at, operand());
  }

  /// From the opening bracket ahead to its `closing` one.
  void items(std::vector<Syntax>& into, std::string_view closing, const auto& item) {
    const Token& opening = tokens_[position_++];
    while (!at_symbol(closing) && peek().sort != Sort::End) {
      into.push_back(item());
      if (!accept(",")) break;
    }
    close(opening, closing);
  }

  void type(Declaration& result) {
    const Location at = peek().at;
    const std::string written = name("a type such as f32");
    if (const std::optional<DType> parsed = parse_type(written)) {
      result.type = *parsed;
    } else if (lower_case(written) == "str") {
      result.holds = Declaration::Holds::Text;
    } else if (lower_case(written) == "component") {
      result.holds = Declaration::Holds::Component;
    } else if (is_type_variable(written)) {
      result.type_variable = written;
    } else {
      std::vector<std::string> names = {"str", "component"};
      for (const DTypeInfo& row : all_types())
        names.insert(names.end(), {std::string(row.name), std::string(row.numpy_name)});
      // The nearest to `int` would be `int8`.
      const std::string guess = written == "int" || written == "uint" ? "" : did_you_mean(written, names);
      throw Error(at, "unknown type '{}'{}", written,
                  guess.empty() ? "; types are written as f32, i64, u8, bool or T" : guess);
    }
  }

  std::vector<Token> tokens_;
  bool has_methods_;
  size_t position_ = 0;
  int nesting_ = 0;
};

constexpr std::string_view kEndOfName = "the end of the name (one with other characters goes in backquotes)";

}  // namespace

Expression parse_expression(LocatedText source) {
  Parser parser(source);
  Syntax syntax = parser.expression();
  parser.finish();
  return {std::move(source), std::move(syntax)};
}

Syntax parse_rule_expression(const LocatedText& source) {
  Parser parser(source, true);
  Syntax syntax = parser.expression();
  parser.finish();
  return syntax;
}

Assignment parse_assignment(LocatedText source) {
  Parser parser(source);
  Assignment result{std::move(source)};
  parser.assignment(result);
  parser.finish("an operator, 'for' or the end of the statement");
  return result;
}

RangeSyntax parse_loop_range(const LocatedText& source) {
  Parser parser(source);
  RangeSyntax range = parser.range(true);
  if (range.high.is(Form::Omitted) || range.is_pack) {
    throw Error(range.at, "a loop takes one variable and its bounds, as in 'for: {} < N'",
                range.index == "N" ? "i" : range.index);
  }
  parser.finish("the end of the range (nest a loop for each variable)");
  return range;
}

Declaration parse_declaration(LocatedText key, LocatedText source) {
  Parser key_parser(key);
  Parser parser(source);
  Declaration result{std::move(key), std::move(source)};
  result.is_variadic = key_parser.accept("...");
  result.name = key_parser.name("a name");
  key_parser.finish(kEndOfName);
  parser.declaration(result);
  parser.finish("a shape in square brackets, '=' and a default, or the end");
  return result;
}

std::string parse_name(const LocatedText& source, std::string_view what) {
  Parser parser(source);
  std::string name = parser.name(what);
  parser.finish(kEndOfName);
  return name;
}

bool is_type_variable(std::string_view name) {
  if (name.empty() || name.size() > 2 || name[0] < 'A' || name[0] > 'Z' || parse_type(name)) return false;
  return name.size() == 1 || (name[1] >= '0' && name[1] <= '9');
}

}  // namespace hdfg
