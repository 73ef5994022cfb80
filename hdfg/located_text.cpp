#include "hdfg/located_text.h"

#include <algorithm>

#include "hdfg/names.h"

namespace hdfg {

Location LocatedText::place(size_t offset) const {
  if (at.line == 0) return at;
  const auto after = std::ranges::upper_bound(runs, offset, {}, &Run::offset);
  Run run = after == runs.begin() ? Run{0, at.line, at.column} : *(after - 1);
  for (; run.offset < std::min(offset, text.size()); ++run.column) next_character(text, run.offset);
  return {at.source, run.line, run.column};
}

void LocatedText::append(const LocatedText& more) {
  runs.push_back({text.size(), more.at.line, more.at.column});
  for (const Run& run : more.runs) runs.push_back({text.size() + run.offset, run.line, run.column});
  text += more.text;
}

}  // namespace hdfg
