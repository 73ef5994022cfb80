#include "translator/python/layout.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "translator/python/code.h"

namespace hdfg::python {
namespace {

constexpr std::string_view kOpening = "([{";
constexpr std::string_view kClosing = ")]}";
constexpr char kHidden = '\0';

using Offsets = std::vector<size_t>;

/// The text with all that is in strings and brackets hidden. The outermost brackets stay.
std::string outline_of(std::string_view text) {
  std::string outline(text.size(), kHidden);
  int depth = 0;
  for (size_t offset = 0; offset < text.size();) {
    if (const size_t end = skip_text(text, offset); end > offset) {
      if (text[offset] == '#' && depth == 0) outline[offset] = '#';
      offset = end;
      continue;
    }
    if (kClosing.find(text[offset]) != std::string_view::npos) --depth;
    if (depth == 0) outline[offset] = text[offset];
    if (kOpening.find(text[offset]) != std::string_view::npos) ++depth;
    ++offset;
  }
  return outline;
}

Offsets find_all(std::string_view outline, std::initializer_list<std::string_view> wanted) {
  Offsets offsets;
  for (const std::string_view text : wanted) {
    for (size_t at = outline.find(text); at != std::string_view::npos; at = outline.find(text, at + 1)) {
      offsets.push_back(at);
    }
  }
  std::ranges::sort(offsets);
  return offsets;
}

/// The spaces before the operators that bind least.
Offsets loosest_operators(std::string_view outline) {
  for (const Offsets& offsets :
       {find_all(outline, {" for ", " if ", " else "}), find_all(outline, {" or "}),
        find_all(outline, {" and "}), find_all(outline, {" == ", " != ", " < ", " <= ", " > ", " >= "}),
        find_all(outline, {" | "}), find_all(outline, {" ^ "}), find_all(outline, {" & "}),
        find_all(outline, {" << ", " >> "}), find_all(outline, {" + ", " - "}),
        find_all(outline, {" * ", " / ", " // ", " % ", " @ "})}) {
    if (!offsets.empty()) return offsets;
  }
  return {};
}

/// The dots of a chain such as `f(x).g(y).h(z)`, which is broken at those and not at its brackets.
Offsets chain_links(std::string_view outline) {
  Offsets links = find_all(outline, {").", "]."});
  for (size_t& link : links) ++link;
  return links.size() >= 2 && loosest_operators(outline).empty() ? links : Offsets{};
}

class LineBreaker {
 public:
  void statement(std::string_view text, size_t margin) {
    const std::string outline = outline_of(text);
    if (fits(text, margin) || outline.find('#') != std::string::npos) return emit(text, margin);
    size_t start = 0;
    if (const size_t equals = outline.find(" = "); equals != std::string::npos) start = equals + 3;
    if (text.starts_with("return ") || text.starts_with("if ")) start = text.find(' ') + 1;
    const size_t end = text.size() - (text.ends_with(':') ? 1 : 0);
    const std::string_view value = std::string_view(outline).substr(start, end - start);
    const size_t operators = loosest_operators(value).size();
    const bool is_tuple = value.find(',') != std::string_view::npos;
    const bool has_brackets = value.find_first_of(kOpening) != std::string_view::npos;

    const bool opens_in_line = fits(text.substr(0, outline.find_first_of(kOpening, start) + 1), margin);
    const bool is_one_piece = has_brackets && opens_in_line && !is_tuple && chain_links(value).empty() &&
                              (operators == 0 || (operators == 1 && value.back() == ')'));
    if (start == 0 || is_one_piece) return at_bracket(text, margin, start);
    emit(std::string(text.substr(0, start)) + "(", margin);
    contents(text.substr(start, end - start), margin + kIndent.size(), is_tuple);
    emit(")" + std::string(text.substr(end)), margin);
  }

  void emit(std::string_view text, size_t margin) {
    result_.append(text.empty() ? 0 : margin, ' ').append(text).append("\n");
  }
  [[nodiscard]] const std::string& result() const { return result_; }

 private:
  static bool fits(std::string_view text, size_t margin) { return margin + width_of(text) <= kLineWidth; }

  /// What stands between two brackets. The items of a collection do not share a line once it is open.
  void contents(std::string_view text, size_t margin, bool is_collection) {
    const std::string outline = outline_of(text);
    const bool is_one_item = outline.starts_with("lambda ") || outline.find(" for ") != std::string::npos;
    const Offsets commas = is_one_item ? Offsets{} : find_all(outline, {", "});
    if (commas.empty() || (!is_collection && fits(text, margin))) return expression(text, margin);
    size_t start = 0;
    for (const size_t comma : commas) {
      expression(text.substr(start, comma + 1 - start), margin);
      start = comma + 2;
    }
    expression(std::string(text.substr(start)) + ",", margin);
  }

  void expression(std::string_view text, size_t margin) {
    if (fits(text, margin)) return emit(text, margin);
    const Offsets operators = loosest_operators(outline_of(text));
    size_t start = 0;
    if (operators.empty()) {
      for (const size_t dot : chain_links(outline_of(text))) {
        at_bracket(text.substr(start, dot - start), margin, 0);
        start = dot;
      }
      return start == 0 && text.starts_with('"') ? long_string(text, margin)
                                                 : at_bracket(text.substr(start), margin, 0);
    }
    for (const size_t space : operators) {
      operand_line(text.substr(start, space - start), margin);
      start = space + 1;
    }
    operand_line(text.substr(start), margin);
  }

  /// A string that stands alone becomes several, which Python joins.
  void long_string(std::string_view text, size_t margin) {
    const size_t end = skip_text(text, 0);
    if (end < text.size() && text.substr(end) != ",") return at_bracket(text, margin, 0);
    std::string rest(text);
    while (!fits(rest, margin) && margin + 2 < kLineWidth) {
      const size_t space = rest.rfind(' ', kLineWidth - margin - 2);
      if (space == std::string::npos) break;
      emit(rest.substr(0, space + 1) + '"', margin);
      rest.replace(0, space + 1, 1, '"');
    }
    emit(rest, margin);
  }

  /// An operand, after its operator if it has one.
  void operand_line(std::string_view text, size_t margin) {
    if (loosest_operators(outline_of(text)).empty()) return at_bracket(text, margin, 0);
    expression(text, margin);
  }

  /// Opens the last pair of brackets after `from` that starts within the line, or else the first.
  void at_bracket(std::string_view text, size_t margin, size_t from) {
    if (fits(text, margin)) return emit(text, margin);
    const std::string outline = outline_of(text);
    size_t open = std::string::npos;
    for (size_t at = outline.find_first_of(kOpening, from); at != std::string::npos;
         at = outline.find_first_of(kOpening, at + 1)) {
      if (outline[at + 1] != kHidden) continue;
      if (open != std::string::npos && !fits(text.substr(0, at + 1), margin)) break;
      open = at;
    }
    const size_t close = outline.find_first_of(kClosing, std::min(open, text.size()));
    if (close == std::string::npos) return emit(text, margin);
    const bool is_collection = open == 0 || std::string_view(" =*").find(text[open - 1]) != std::string::npos;
    emit(text.substr(0, open + 1), margin);
    std::string inside(text.substr(open + 1, close - open - 1));
    const bool is_display = is_collection && text[open] != '(';
    if (is_display && find_all(outline_of(inside), {",", " for "}).empty()) inside += ',';
    contents(inside, margin + kIndent.size(), is_collection);
    at_bracket(text.substr(close), margin, 1);
  }

  std::string result_;
};

}  // namespace

std::string lay_out(std::string_view source) {
  const std::string outline = outline_of(source);
  LineBreaker breaker;
  std::string_view previous;
  for (size_t start = 0; start < source.size();) {
    const size_t end = std::min(outline.find('\n', start), source.size());
    const std::string_view line = source.substr(start, end - start);
    const size_t margin = std::min(line.find_first_not_of(' '), line.size());
    const std::string_view text = line.substr(margin);
    if (text.starts_with("def ") && !previous.empty() && !previous.ends_with(':') &&
        !previous.starts_with('@') && !previous.starts_with('#')) {
      breaker.emit("", 0);
    }
    if (text.find('\n') == std::string_view::npos) {
      breaker.statement(text, margin);
    } else {
      breaker.emit(text, margin);
    }
    previous = text;
    start = end + 1;
  }
  return breaker.result();
}

}  // namespace hdfg::python
