#include "visualize/repeats.h"

#include <algorithm>

namespace hdfg {
namespace {

constexpr size_t kLongestPeriod = 256;

bool is_worth_folding(const Repeat& repeat) {
  constexpr size_t kShortest = 6;
  return repeat.count >= 2 && repeat.length() >= kShortest;
}

std::vector<Repeat> all_repeats(std::span<const size_t> items, std::span<const int> cut_costs) {
  std::vector<Repeat> repeats;
  for (size_t period = 1; period <= std::min(kLongestPeriod, items.size() / 2); ++period) {
    for (size_t first = 0; first + period < items.size();) {
      size_t end = first + period;
      while (end < items.size() && items[end] == items[end - period]) ++end;
      Repeat repeat{first, period, (end - first) / period};
      const auto cost_from = [&](size_t start) {
        return cut_costs[start] + cut_costs[start + repeat.length()];
      };
      for (size_t start = first; start + repeat.length() <= end; ++start) {
        if (cost_from(start) < cost_from(repeat.first)) repeat.first = start;
      }
      if (is_worth_folding(repeat)) repeats.push_back(repeat);
      first = end - period + 1;
    }
  }
  return repeats;
}

}  // namespace

std::vector<Repeat> find_repeats(std::span<const size_t> items, std::span<const int> cut_costs) {
  std::vector<Repeat> candidates = all_repeats(items, cut_costs);
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const Repeat& repeat) { return repeat.length() - repeat.period; });
  std::vector<char> is_taken(items.size());
  std::vector<Repeat> chosen;
  for (const Repeat& candidate : candidates) {
    // It keeps the first stretch that no better one has taken.
    const auto end = is_taken.begin() + static_cast<ptrdiff_t>(candidate.first + candidate.length());
    const auto first = std::find(is_taken.begin() + static_cast<ptrdiff_t>(candidate.first), end, 0);
    const Repeat rest{static_cast<size_t>(first - is_taken.begin()), candidate.period,
                      static_cast<size_t>(std::find(first, end, 1) - first) / candidate.period};
    if (!is_worth_folding(rest)) continue;
    std::fill_n(first, rest.length(), 1);
    chosen.push_back(rest);
  }
  std::ranges::sort(chosen, {}, &Repeat::first);
  return chosen;
}

}  // namespace hdfg
