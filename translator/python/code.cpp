#include "translator/python/code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "hdfg/names.h"

namespace hdfg::python {
namespace {

// Marks in unfinished source. No user's text holds one, since literals escape control characters.
constexpr char kPlaceholderStart = '\x01';  // Then a letter for the precedence that it needs, and its number.
constexpr char kPlaceholderEnd = '\x02';
constexpr char kSliceStart = '\x03';
constexpr char kSliceColon = '\x04';
constexpr char kSliceEnd = '\x05';

char precedence_letter(Precedence precedence) {
  return static_cast<char>('a' + static_cast<int>(precedence));
}

bool is_placeholder(std::string_view text) {
  return text.starts_with(kPlaceholderStart) && text.find(kPlaceholderEnd) == text.size() - 1;
}

/// A name, an attribute or a number, which formatters write with no space around `**` and `:`.
bool is_simple_operand(std::string_view text) { return text.find_first_of(" ([") == std::string_view::npos; }

/// Controls, and the invisible characters that reorder or break a line in an editor.
bool is_hidden(char32_t character) {
  return character < 0x20 || (character >= 0x7F && character <= 0xA0) ||
         (character >= 0x200B && character <= 0x200F) || (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2060 && character <= 0x2069) || character == 0xFEFF;
}

std::string escaped(std::string_view text, const std::function<bool(size_t)>& is_closing_quote) {
  std::string result;
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    const char32_t character = next_character(text, offset);
    if (is_hidden(character)) {
      result += fmt::format("\\u{:04x}", static_cast<uint32_t>(character));
      continue;
    }
    if (character == U'\\' || is_closing_quote(start)) result += '\\';
    result += text.substr(start, offset - start);
  }
  return result;
}

Code real_literal(double value, DType type) {
  const std::string sign = std::signbit(value) && !std::isnan(value) ? "-" : "";
  // The short form of a type's largest value lies just beyond it, which PyTorch refuses.
  if (std::abs(value) > 3e38) type = DType::F64;
  std::string digits = std::isfinite(value) ? to_string(real_scalar(std::abs(value), type))
                                            : (std::isnan(value) ? "math.nan" : "math.inf");
  std::erase(digits, '+');
  return {sign + digits, sign.empty() ? Precedence::Primary : Precedence::Unary};
}

Code nested_lists(const Tensor& tensor, size_t axis, int64_t& offset) {
  if (axis == tensor.rank()) return number_literal(tensor.at(offset++));
  std::vector<Code> items;
  for (int64_t n = 0; n < tensor.shape()[axis]; ++n) items.push_back(nested_lists(tensor, axis + 1, offset));
  return {"[" + listed(items) + "]"};
}

/// Breaks a line of prose at spaces. The first part has `used` columns before it.
void wrap_prose(std::string_view line, size_t room, size_t used, std::string& lines) {
  while (used + width_of(line) > room) {
    size_t cut = line.find(' ', line.find_first_not_of(' '));
    if (cut == std::string_view::npos) break;
    for (size_t next = cut; next != std::string_view::npos && used + width_of(line.substr(0, next)) <= room;
         next = line.find(' ', next + 1)) {
      cut = next;
    }
    lines.append(line.substr(0, line.find_last_not_of(' ', cut) + 1)).append("\n");
    line.remove_prefix(line.find_first_not_of(' ', cut));
    used = 0;
  }
  lines.append(line).append("\n");
}

Code atom_code(const Atom& atom, const std::function<Code(const Atom&)>& spell) {
  if (Code spelt = spell(atom); !spelt.text.empty()) return spelt;
  const Code left = size_code(atom.left, spell);
  const Code right = size_code(atom.right, spell);
  if (atom.kind == Atom::Kind::Min) return call("min", {left, right});
  if (atom.kind == Atom::Kind::Max) return call("max", {left, right});
  return binary(left, atom.kind == Atom::Kind::Mod ? "%" : "//", Precedence::Product, right);
}

/// The term, less its sign.
Code term_code(const Monomial& term, const std::function<Code(const Atom&)>& spell) {
  std::optional<Code> code;
  if (term.coefficient != 1 && term.coefficient != -1) {
    code = Code{std::to_string(term.coefficient).substr(term.coefficient < 0 ? 1 : 0)};
  }
  for (const Atom& factor : term.factors) {
    const Code next = atom_code(factor, spell);
    code = code ? binary(*code, "*", Precedence::Product, next) : next;
  }
  return *code;
}

}  // namespace

std::string operand(const Code& code, Precedence least) {
  if (!is_placeholder(code.text)) return code.precedence < least ? "(" + code.text + ")" : code.text;
  std::string text = code.text;
  text[1] = precedence_letter(least);
  return text;
}

Code binary(const Code& left, std::string_view symbol, Precedence precedence, const Code& right) {
  const auto tighter = static_cast<Precedence>(static_cast<int>(precedence) + 1);
  Precedence on_left =
      precedence == Precedence::Comparison || precedence == Precedence::Power ? tighter : precedence;
  Precedence on_right = precedence == Precedence::Power ? Precedence::Unary : tighter;
  if (precedence >= Precedence::BitOr && precedence <= Precedence::Shift) {  // Few readers know their order.
    on_right = Precedence::Unary;
    if (left.precedence != precedence) on_left = Precedence::Unary;
  }
  if (precedence == Precedence::Comparison) on_left = on_right = Precedence::Sum;
  const std::string first = operand(left, on_left);
  const std::string second = operand(right, on_right);
  const bool hugs = precedence == Precedence::Power && is_simple_operand(first) && is_simple_operand(second);
  return {fmt::format("{0}{1}{2}{1}{3}", first, hugs ? "" : " ", symbol, second), precedence};
}

Code call(std::string_view function, const std::vector<Code>& arguments) {
  return {fmt::format("{}({})", function, listed(arguments))};
}

std::string listed(const std::vector<Code>& items) {
  std::string text;
  for (const Code& item : items) text += (text.empty() ? "" : ", ") + item.text;
  return text;
}

Code tuple(const std::vector<Code>& items) {
  return {"(" + listed(items) + (items.size() == 1 ? ",)" : ")")};
}

Code packed(const std::vector<Code>& items) { return items.size() == 1 ? items.front() : tuple(items); }

Code slice(const Code& start, const Code& stop, const Code& step) {
  const std::string last = step.text.empty() ? "" : kSliceColon + step.text;
  return {kSliceStart + start.text + kSliceColon + stop.text + last + kSliceEnd};
}

Code placeholder(size_t number) {
  return {fmt::format("{}{}{}{}", kPlaceholderStart, precedence_letter(Precedence::Conditional), number,
                      kPlaceholderEnd)};
}

std::string fill_placeholders(std::string_view text, const std::function<Code(size_t)>& fill) {
  std::string result;
  for (size_t start = 0; (start = text.find(kPlaceholderStart)) != std::string_view::npos;) {
    const size_t end = text.find(kPlaceholderEnd, start);
    const size_t number = std::stoul(std::string(text.substr(start + 2, end - start - 2)));
    result.append(text.substr(0, start));
    result.append(operand(fill(number), static_cast<Precedence>(text[start + 1] - 'a')));
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

std::string finish_slices(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter != kSliceEnd) {
      result += letter;
      continue;
    }
    const size_t start = result.rfind(kSliceStart);
    const std::string bounds = result.substr(start + 1);
    const bool is_spaced = !is_simple_operand(bounds);
    result.resize(start);
    for (size_t n = 0; n < bounds.size(); ++n) {
      if (bounds[n] != kSliceColon) {
        result += bounds[n];
        continue;
      }
      if (is_spaced && n > 0 && bounds[n - 1] != kSliceColon) result += ' ';
      result += ':';
      if (is_spaced && n + 1 < bounds.size()) result += ' ';
    }
  }
  return result;
}

Code string_literal(std::string_view text) {
  const char quote = std::ranges::count(text, '"') > std::ranges::count(text, '\'') ? '\'' : '"';
  return {quote + escaped(text, [&](size_t offset) { return text[offset] == quote; }) + quote};
}

Code number_literal(const Scalar& value) {
  if (value.type == DType::Bool) return {value.integer != 0 ? "True" : "False"};
  if (is_integer(value.type)) {
    const std::string digits = to_string(value);
    return {digits, digits.starts_with('-') ? Precedence::Unary : Precedence::Primary};
  }
  // Frameworks compute with a bare number as it is written, so a half's few digits would not do.
  const DType parts = real_type(info(value.type).computed_in);
  Code real = real_literal(value.real, parts);
  if (is_float(value.type)) return real;
  const Code imag = real_literal(value.imag, parts);
  const auto is_plain = [](double part) { return std::isfinite(part) && (part != 0 || !std::signbit(part)); };
  if (!is_plain(value.real) || !is_plain(value.imag)) return call("complex", {real, imag});
  Code turned{real_literal(std::abs(value.imag), parts).text + "j"};
  if (value.real == 0 && value.imag >= 0) return turned;
  return binary(real, value.imag < 0 ? "-" : "+", Precedence::Sum, turned);
}

Code tensor_literal(const Tensor& tensor) {
  int64_t offset = 0;
  return nested_lists(tensor, 0, offset);
}

std::string docstring(std::string_view prose, size_t depth) {
  constexpr std::string_view kQuotes = R"(""")";
  const size_t room = kLineWidth - depth * kIndent.size();
  const bool is_paragraph = prose.find('\n') == std::string_view::npos;
  std::string lines;
  for (std::string_view line : lines_of(prose)) {
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (lines.empty() && line.empty()) continue;
    const auto joins_quotes = [&](size_t offset) {
      return line[offset] == '"' && (offset == 0 || offset + 1 == line.size() || line[offset + 1] == '"');
    };
    const size_t quotes = lines.empty() ? kQuotes.size() * (is_paragraph ? 2 : 1) : 0;
    wrap_prose(escaped(line, joins_quotes), room, quotes, lines);
  }
  if (lines.empty()) return {};
  if (lines.find('\n') + 1 == lines.size()) lines.pop_back();
  return fmt::format("{0}{1}{0}\n", kQuotes, lines);
}

Code size_code(const Dim& size, const std::function<Code(const Atom&)>& spell) {
  if (size.is_constant()) return number_literal(integer_scalar(size.offset()));
  std::optional<Code> code;
  for (const Monomial& term : size.terms()) {
    if (term.coefficient < 0) continue;
    const Code next = term_code(term, spell);
    code = code ? binary(*code, "+", Precedence::Sum, next) : next;
  }
  const bool offset_leads = !code && size.offset() > 0;
  if (offset_leads) code = Code{std::to_string(size.offset())};
  for (const Monomial& term : size.terms()) {
    if (term.coefficient > 0) continue;
    const Code next = term_code(term, spell);
    code = code ? binary(*code, "-", Precedence::Sum, next) : Code{"-" + operand(next), Precedence::Unary};
  }
  if (size.offset() == 0 || offset_leads) return *code;
  const bool is_negative = size.offset() < 0;
  return binary(*code, is_negative ? "-" : "+", Precedence::Sum,
                {std::to_string(size.offset()).substr(is_negative ? 1 : 0)});
}

std::string indented(std::string_view lines) {
  std::string result;
  for (const std::string_view line : lines_of(lines)) {
    result.append(line.empty() ? "" : kIndent).append(line).append("\n");
  }
  return result;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    lines.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

size_t width_of(std::string_view text) {
  size_t width = 0;
  for (size_t offset = 0; offset < text.size();) width += display_width(next_character(text, offset));
  return width;
}

size_t skip_text(std::string_view source, size_t start) {
  const char first = source[start];
  if (first == '#') return std::min(source.find('\n', start), source.size());
  if (first != '"' && first != '\'') return start;
  const std::string triple(3, first);
  const std::string_view quotes = source.substr(start, source.substr(start).starts_with(triple) ? 3 : 1);
  for (size_t offset = start + quotes.size(); offset < source.size(); ++offset) {
    if (source.substr(offset).starts_with(quotes)) return offset + quotes.size();
    if (source[offset] == '\\') ++offset;
  }
  return source.size();
}

}  // namespace hdfg::python
