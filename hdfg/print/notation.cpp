#include "hdfg/print/notation.h"

#include <algorithm>

#include "hdfg/names.h"

namespace hdfg::print {

std::string Notation::bind(const std::string& index) {
  constexpr std::string_view kLetters = "ijklmnpqrs";
  // An index that instantiation made up has a name that no design could use, and gets a letter.
  const bool is_plain = quote_name(index) == index && !index.starts_with('_');
  std::string name = is_plain ? index : "i";
  for (size_t count = 1; is_visible(name); ++count) {
    if (is_plain) {
      name = index + std::to_string(count + 1);
    } else {
      name = count < kLetters.size() ? std::string(1, kLetters[count]) : "i" + std::to_string(count);
    }
  }
  indices_.emplace_back(index, name);
  return name;
}

bool Notation::is_visible(const std::string& name) const {
  return (is_declared && is_declared(name)) ||
         std::ranges::any_of(indices_, [&](const auto& index) { return index.second == name; });
}

std::string Notation::text(const Dim& dim) const {
  return to_string(dim, [&](const Atom& atom) {
    if (atom.kind == Atom::Kind::Symbol) return quote_name(symbol_name ? symbol_name(atom.name) : atom.name);
    const auto found = std::find_if(indices_.rbegin(), indices_.rend(),
                                    [&](const auto& index) { return index.first == atom.name; });
    return found != indices_.rend() ? found->second : quote_name(atom.name);
  });
}

std::string Notation::text(std::string_view type, const Shape& shape) const {
  std::vector<std::string> sizes;
  for (const Dim& size : shape) sizes.push_back(text(size));
  return std::string(type) + (shape.empty() ? "" : "[" + comma_list(sizes) + "]");
}

std::string comma_list(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (&item == items.data() ? "" : ", ") + item;
  return text;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) literal.append(c == '"' ? 2 : 1, c);
  return literal + '"';
}

std::string one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }, ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

}  // namespace hdfg::print
