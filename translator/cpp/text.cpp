#include "translator/cpp/text.h"

#include <algorithm>
#include <tuple>

#include "hdfg/names.h"

namespace hdfg::cpp {
namespace {

constexpr size_t kLineWidth = 110;

/// The keywords of C and C++, and the macros of their libraries and compilers that are not in capitals.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return "
    "co_yield"
    " compl complex concept const const_cast consteval constexpr constinit continue decltype default delete "
    "do double"
    " dynamic_cast else enum errno explicit export extern false float for friend goto i386 if imaginary "
    "inline int"
    " linux long math_errhandling mips mutable namespace new noexcept noreturn not not_eq nullptr operator "
    "or or_eq"
    " private protected public register reinterpret_cast requires restrict return short signed sizeof sparc "
    "static"
    " static_assert static_cast stderr stdin stdout struct sun switch template this thread_local throw true "
    "try"
    " typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor "
    "xor_eq I ";

bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter_or_digit(char letter) {
  return is_upper(letter) || is_digit(letter) || (letter >= 'a' && letter <= 'z');
}

/// Macros in capitals are too many to list: `NAN`, `EOF`, `M_PI`, `L_tmpnam`, `E2BIG`.
bool looks_like_macro(std::string_view name) {
  return name.size() >= 3 && is_upper(name[0]) && (is_upper(name[1]) || name[1] == '_' || is_upper(name[2]));
}

/// Where to end the first line of `text`: the space in its second half that is inside the fewest brackets.
size_t break_in_code(std::string_view text, size_t width) {
  size_t best = std::string_view::npos;
  int best_rank = 0;
  int depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size() && (at <= width || best == std::string_view::npos); ++at) {
    const char letter = text[at];
    if (letter == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    depth += (letter == '(' || letter == '[' ? 1 : 0) - (letter == ')' || letter == ']' ? 1 : 0);
    if (letter != ' ' || at < width / 2 || is_letter_or_digit(text[at - 1]) || text[at - 1] == ')' ||
        text[at - 1] == ']')
      continue;
    const int rank = 2 * depth + (text[at - 1] == '*' ? 1 : 0);
    if (best == std::string_view::npos || rank <= best_rank) std::tie(best, best_rank) = std::pair(at, rank);
  }
  return best;
}

}  // namespace

std::string safe_identifier(std::string_view name) {
  std::string safe;
  for (const char letter : name) {
    if (is_letter_or_digit(letter)) {
      safe += letter;
    } else if (!safe.empty() && safe.back() != '_') {
      safe += '_';
    }
  }
  if (safe.ends_with('_')) safe.pop_back();
  if (safe.empty() || is_digit(safe[0])) safe.insert(0, "v");
  const bool is_taken = kReserved.find(" " + safe + " ") != std::string_view::npos || safe.ends_with("_t") ||
                        looks_like_macro(safe);
  return is_taken ? safe + "_" : safe;
}

std::string comment_text(std::string_view text) {
  std::string safe;
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    const char32_t character = next_character(text, offset);
    // A file's name need not be UTF-8, and a stray byte must not carry a line break in with it.
    const std::string_view bytes = text.substr(start, offset - start);
    const bool is_broken =
        std::ranges::any_of(bytes.substr(1), [](char byte) { return (byte & 0xc0) != 0x80; });
    const bool is_control = is_broken || character < ' ' || (character >= 0x7f && character < 0xa0);
    // These break lines, or change the direction in which an editor shows them.
    const bool is_layout =
        (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    const char last = safe.empty() ? ' ' : safe.back();
    if ((last == '*' && character == '/') || (last == '/' && character == '*') ||
        (last == '?' && character == '?'))
      safe += ' ';
    safe += is_control || is_layout ? " " : character == '\\' ? "\\u005c" : bytes;
  }
  return safe.substr(0, safe.find_last_not_of(' ') + 1);
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal +=
        is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += separator;
    text += item;
  }
  return text;
}

void Code::comment(std::string_view text) {
  constexpr size_t kWidth = kLineWidth - 10;
  std::string rest = comment_text(text);
  const size_t indent = std::min(rest.find_first_not_of(' '), kWidth / 2);
  while (rest.size() > kWidth) {
    const size_t end = rest.rfind(' ', kWidth);
    if (end == std::string::npos || end <= kWidth / 2 + 4) break;
    verbatim("// " + rest.substr(0, end));
    rest.replace(0, end + 1, indent == 0 ? 0 : indent + 4, ' ');
  }
  verbatim(rest.empty() ? "//" : "// " + rest);
}

void Code::append(const Code& more, int indent) {
  for (const Line& each : more.lines_) lines_.push_back({each.text, each.depth + indent, each.wraps});
}

void Code::block(const std::string& head, const Code& body, std::string_view tail) {
  if (body.empty() && !head.starts_with('}')) return line("{} {{}}{}", head, tail);
  add(head + " {");
  append(body, 1);
  line("}}{}", tail);
}

void Code::otherwise(const Code& body) {
  lines_.pop_back();
  block("} else", body);
}

std::string Code::str() const {
  std::string text;
  for (const Line& each : lines_) {
    std::string_view rest = each.text;
    size_t indent = rest.empty() ? 0 : 2 * static_cast<size_t>(each.depth);
    const size_t continued = indent + 4;
    while (each.wraps && indent + rest.size() > kLineWidth) {
      const size_t end = break_in_code(rest, kLineWidth - std::min(indent, kLineWidth / 2));
      if (end == std::string_view::npos) break;
      text.append(indent, ' ').append(rest.substr(0, end)).push_back('\n');
      rest.remove_prefix(end + 1);
      indent = continued;
    }
    text.append(indent, ' ').append(rest).push_back('\n');
  }
  return text;
}

}  // namespace hdfg::cpp
