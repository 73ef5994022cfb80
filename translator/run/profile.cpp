#include "translator/run/profile.h"

#include <algorithm>
#include <chrono>

#include "translator/estimate/text_table.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

struct ScopeTime {
  std::string scope;
  double own = 0;
  double total = 0;
  std::vector<size_t> children = {};
};

/// The top comes first.
std::vector<ScopeTime> scope_tree(const ScopeTimes& times) {
  std::vector<ScopeTime> tree = {{"(top)"}};
  std::map<std::string, size_t> known;
  for (const auto& [scope, seconds] : times) {
    size_t here = 0;
    tree[here].total += seconds;
    for (size_t end = 0; end < scope.size();) {
      end = std::min(scope.find('/', end + 1), scope.size());
      const auto [entry, is_new] = known.try_emplace(scope.substr(0, end), tree.size());
      if (is_new) {
        tree[here].children.push_back(tree.size());
        tree.push_back({entry->first});
      }
      here = entry->second;
      tree[here].total += seconds;
    }
    tree[here].own += seconds;
  }
  return tree;
}

void add_scope_rows(const std::vector<ScopeTime>& tree, size_t position,
                    std::vector<std::vector<std::string>>& rows) {
  const ScopeTime& time = tree[position];
  rows.push_back({fmt::format("{:.1f}%", tree[0].total > 0 ? 100 * time.total / tree[0].total : 0),
                  report::duration_text(time.total), time.own > 0 ? report::duration_text(time.own) : "",
                  time.scope});
  for (const size_t child : time.children) add_scope_rows(tree, child, rows);
}

}  // namespace

std::string profile_text(const Program& program, const TranslateOptions& options, const Feed& feed) {
  constexpr int64_t kFewestRuns = 3;
  CppKernel kernel(program, {}, options, {.times_steps = true});
  const std::function<void()> run = kernel.bind(feed.inputs_of(0));
  // The first run also pays for touching its memory.
  run();
  const ScopeTimes before = kernel.scope_times();
  int64_t runs = 0;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (; runs < kFewestRuns || std::chrono::steady_clock::now() < end; ++runs) run();
  ScopeTimes times = kernel.scope_times();
  for (size_t n = 0; n < times.size(); ++n)
    times[n].second = (times[n].second - before[n].second) / static_cast<double>(runs);

  std::vector<std::vector<std::string>> rows = {{"share", "time", "its own", "scope"}};
  add_scope_rows(scope_tree(times), 0, rows);
  return report::text_table(std::move(rows), ">>><");
}

}  // namespace hdfg
