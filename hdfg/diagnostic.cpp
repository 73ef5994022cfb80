#include "hdfg/diagnostic.h"

#include <algorithm>

#include "hdfg/names.h"

namespace hdfg {
namespace {

constexpr size_t kNotesAtEachEnd = 6;
constexpr int kExcerptRadius = 100;

std::string_view line_of(std::string_view text, int line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

/// The line and a caret, cut to the caret's surroundings where the line is very long.
std::string excerpt(const Location& at) {
  const std::string_view line = line_of(at.source->text, at.line);
  if (line.empty()) return {};
  std::string shown;
  std::string margin;
  size_t offset = 0;
  for (int column = 1; offset < line.size() && column <= at.column + kExcerptRadius; ++column) {
    const size_t start = offset;
    const char32_t character = next_character(line, offset);
    if (column < at.column - kExcerptRadius) continue;
    shown += character < U' ' ? " " : line.substr(start, offset - start);
    if (column < at.column) margin.append(display_width(character), ' ');
  }
  return fmt::format("{:>5} | {}\n{:>5} | {}^\n", at.line, shown, "", margin);
}

std::string render(const Remark& remark, std::string_view severity) {
  const Location& at = remark.at;
  if (!at.source) return fmt::format("{}: {}\n", severity, remark.message);
  if (at.line == 0) return fmt::format("{}: {}: {}\n", at.source->path, severity, remark.message);
  return fmt::format("{}:{}:{}: {}: {}\n{}", at.source->path, at.line, at.column, severity, remark.message,
                     excerpt(at));
}

/// Edits between two names, where swapping neighbours is one edit.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string render(const Diagnostic& diagnostic, std::string_view severity) {
  std::string text = render(diagnostic.main, severity);
  const size_t count = diagnostic.notes.size();
  for (size_t n = 0; n < count; ++n) {
    if (n < kNotesAtEachEnd || n + kNotesAtEachEnd >= count) {
      text += render(diagnostic.notes[n], "note");
    } else if (n == kNotesAtEachEnd) {
      text += fmt::format("note: {} more instances are left out\n", count - 2 * kNotesAtEachEnd);
    }
  }
  return text;
}

Error::Error(Diagnostic diagnostic) : diagnostic_(std::move(diagnostic)) {}

void Error::note(const Location& at, std::string message) {
  diagnostic_.notes.push_back({at, std::move(message)});
  rendered_.clear();
}

void Error::locate(const Location& at) {
  if (!diagnostic_.main.at.source) diagnostic_.main.at = at;
  rendered_.clear();
}

const char* Error::what() const noexcept {
  if (rendered_.empty()) rendered_ = render(diagnostic_, "error");
  return rendered_.c_str();
}

std::string closest_name(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t kLongestName = 200;
  if (name.size() > kLongestName) return {};
  const std::string wanted = lower_case(name);
  std::string best;
  size_t least = std::min<size_t>(name.size() / 3, 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate == name || candidate.size() > name.size() + least) continue;
    const size_t distance = edit_distance(wanted, lower_case(candidate));
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view name, std::span<const std::string> candidates) {
  const std::string best = closest_name(name, candidates);
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace hdfg
