#include "translator/python/preamble.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <tuple>

#include "hdfg/names.h"
#include "translator/python/code.h"

namespace hdfg::python {
namespace {

/// The modules of the standard library that configs are likely to import. They go first.
constexpr std::string_view kStandardModules =
    " __future__ cmath collections contextlib ctypes dataclasses functools importlib itertools json math "
    "operator os pathlib sys types typing warnings ";

/// One name that a statement imports.
struct Import {
  std::string from;  ///< Empty for a plain `import`.
  std::string item;  ///< `numpy as np`
  std::string name;  ///< `np`

  [[nodiscard]] bool is_standard() const {
    const std::string& module = from.empty() ? item : from;
    return kStandardModules.find(" " + module.substr(0, module.find_first_of(". ")) + " ") !=
           std::string::npos;
  }
  [[nodiscard]] auto order() const {
    return std::tuple(!is_standard(), !from.empty(), lower_case(from), lower_case(item), item);
  }
};

/// None for any statement but a plain import of names.
std::vector<Import> parse_import(const std::string& statement) {
  if (statement.find_first_of("*(;#\n") != std::string::npos) return {};
  std::istringstream words(statement);
  std::string word;
  std::string from;
  if (words >> word && word == "from") words >> from >> word;
  std::vector<Import> imports;
  if (word != "import" || from == "__future__") return imports;
  for (std::string item; std::getline(words >> std::ws, item, ',');) {
    item.erase(item.find_last_not_of(' ') + 1);
    const size_t space = item.rfind(' ');
    imports.push_back(
        {from, item, space == std::string::npos ? item.substr(0, item.find('.')) : item.substr(space + 1)});
  }
  return imports;
}

std::string import_lines(std::vector<Import> imports) {
  std::ranges::sort(imports, {}, &Import::order);
  std::string lines;
  const Import* previous = nullptr;
  for (const Import& next : imports) {
    if (previous != nullptr && !next.from.empty() && previous->from == next.from) {
      if (previous->item != next.item) lines.insert(lines.size() - 1, ", " + next.item);
    } else if (previous == nullptr || previous->order() != next.order()) {
      if (previous != nullptr && previous->is_standard() != next.is_standard()) lines += "\n";
      lines += fmt::format("{}import {}\n", next.from.empty() ? "" : "from " + next.from + " ", next.item);
    }
    previous = &next;
  }
  return lines;
}

void add_definitions(const std::map<std::string, std::string>& definitions, const std::string& source,
                     Identifiers& used, std::string& text) {
  for (const std::string& name : variables_in(source)) {
    const auto definition = definitions.find(name);
    if (!used.insert(name).second || definition == definitions.end()) continue;
    const std::string& own = definition->second;
    add_definitions(definitions, own, used, text);
    text += "\n\n" + own.substr(0, own.find_last_not_of(" \n") + 1) + "\n";
  }
}

}  // namespace

Identifiers Preamble::names() const {
  Identifiers all;
  for (const std::string& statement : imports) {
    for (const Import& bound : parse_import(statement)) all.insert(bound.name);
  }
  for (const auto& [name, text] : definitions) {
    all.insert(name);
    all.merge(top_level_names(text));
  }
  return all;
}

std::string Preamble::for_source(const std::string& source) const {
  Identifiers used;
  std::string defined;
  add_definitions(definitions, source, used, defined);
  std::vector<Import> parsed;
  std::string first;
  std::string others;
  for (const std::string& statement : imports) {
    const std::vector<Import> bound = parse_import(statement);
    parsed.insert(parsed.end(), bound.begin(), bound.end());
    if (!bound.empty()) continue;
    (statement.starts_with("from __future__") ? first : others) += statement + "\n";
    collect_variables(statement, used);
  }
  std::erase_if(parsed, [&](const Import& bound) { return !used.contains(bound.name); });
  return first + import_lines(std::move(parsed)) + others + defined;
}

Identifiers top_level_names(std::string_view source) {
  Identifiers names;
  for (std::string_view line : lines_of(source)) {
    if (line.starts_with("def ") || line.starts_with("class ")) {
      line.remove_prefix(line.find(' ') + 1);
      names.emplace(line.substr(0, line.find_first_of("(:")));
    } else if (!line.starts_with(' ') && line.find(" = ") != std::string_view::npos) {
      collect_variables(line.substr(0, line.find(" = ")), names);
    }
  }
  return names;
}

}  // namespace hdfg::python
