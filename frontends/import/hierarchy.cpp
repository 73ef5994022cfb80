#include "frontends/import/hierarchy.h"

#include <algorithm>
#include <list>
#include <numeric>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "frontends/import/code.h"

namespace hdfg::importing {
namespace {

/// Deeper scopes are merged, since no one reads that far and each level is a call.
constexpr size_t kMaxScopeDepth = 32;

using Scope = std::span<const ScopePart>;

void narrow_to_common(std::optional<Scope>& common, const std::optional<Scope>& other) {
  if (!other) return;
  if (!common) common = other;
  const auto ends = std::mismatch(common->begin(), common->end(), other->begin(), other->end());
  common = Scope(common->begin(), ends.first);
}

class Grouper {
 public:
  Grouper(const Model& model, const Body& body)
      : operations_(body.operations), producers_(operations_.size()) {
    std::unordered_map<std::string, size_t> producer_of;
    for (size_t n = 0; n < operations_.size(); ++n) {
      for (const std::string& input : reads_of(operations_[n])) {
        if (const auto found = producer_of.find(input); found != producer_of.end())
          producers_[n].push_back(found->second);
      }
      for (const std::string& output : operations_[n].outputs) producer_of[output] = n;
    }
    settle_scopes(body);
    lift_shared(model);
  }

  Group run() {
    std::list<size_t> all(operations_.size());
    std::iota(all.begin(), all.end(), 0);
    Group top;
    schedule(std::move(all), 0, top);
    while (top.items.size() == 1 && std::holds_alternative<Group>(top.items[0]))
      top = Group(std::move(std::get<Group>(top.items[0])));
    return top;
  }

 private:
  /// An operation with no scope gets what those before and after it have in common.
  void settle_scopes(const Body& body) {
    const size_t count = operations_.size();
    std::vector<std::optional<Scope>> before(count);
    std::vector<std::optional<Scope>> after(count);
    const auto own_or = [&](size_t n, const std::optional<Scope>& otherwise) {
      const Scope own = operations_[n].scope;
      return own.empty() ? otherwise : own.first(std::min(own.size(), kMaxScopeDepth));
    };
    const auto touches = [](const std::vector<std::string>& tensors, const std::vector<std::string>& ports) {
      return std::ranges::find_first_of(tensors, ports) != tensors.end();
    };
    for (size_t n = 0; n < count; ++n) {
      if (touches(operations_[n].inputs, body.inputs)) before[n] = Scope();
      if (touches(operations_[n].outputs, body.outputs)) after[n] = Scope();
      for (const size_t producer : producers_[n])
        narrow_to_common(before[n], own_or(producer, before[producer]));
    }
    scopes_.resize(count);
    for (size_t n = count; n-- > 0;) {
      for (const size_t producer : producers_[n]) narrow_to_common(after[producer], own_or(n, after[n]));
      narrow_to_common(after[n], before[n]);
      scopes_[n] = own_or(n, after[n]).value_or(Scope());
    }
  }

  [[nodiscard]] size_t common_depth(size_t a, size_t b) const {
    std::optional<Scope> common = scopes_[a];
    narrow_to_common(common, scopes_[b]);
    return common->size();
  }

  /// How far out each operation can move, with all that it needs, and take no weights along.
  [[nodiscard]] std::vector<size_t> least_depths(const Model& model) const {
    const auto is_weight = [&](const std::string& name) {
      return model.constant(name) != nullptr && !can_be_literal(*model.constant(name));
    };
    std::vector<size_t> least(operations_.size());
    for (size_t n = 0; n < least.size(); ++n) {
      if (std::ranges::any_of(operations_[n].inputs, is_weight)) least[n] = scopes_[n].size();
      for (const size_t producer : producers_[n])
        least[n] = std::max(least[n], std::min(least[producer], common_depth(n, producer)));
    }
    return least;
  }

  /// A result is shared if operators of one type read it both inside its block and outside.
  void lift_shared(const Model& model) {
    const std::vector<size_t> least = least_depths(model);
    std::vector<std::unordered_map<std::string_view, size_t>> first_reads(least.size());
    std::vector<size_t> depths(least.size(), kMaxScopeDepth);
    for (size_t n = least.size(); n-- > 0;) {
      for (const size_t producer : producers_[n]) {
        const size_t common = common_depth(n, producer);
        const size_t other = first_reads[producer].emplace(operations_[n].type, common).first->second;
        size_t& depth = depths[producer];
        if (common != other && std::min(common, other) >= least[producer])
          depth = std::min({depth, common, other});
        if (common > depths[n]) depth = std::min(depth, depths[n]);
      }
      scopes_[n] = scopes_[n].first(std::min(scopes_[n].size(), depths[n]));
    }
  }

  [[nodiscard]] bool is_in(size_t n, size_t level, const ScopePart& part) const {
    return scopes_[n].size() > level && scopes_[n][level] == part;
  }

  /// `pending` is in topological order, and needs nothing that is not in it or done.
  void schedule(std::list<size_t> pending, size_t level, Group& into) {
    std::unordered_map<std::string, size_t> last_of;
    for (const size_t n : pending) {
      if (scopes_[n].size() > level) last_of[scopes_[n][level].name] = n;
    }
    while (!pending.empty()) {
      const size_t first = pending.front();
      if (scopes_[first].size() <= level) {
        into.items.emplace_back(&operations_[first]);
        pending.pop_front();
        continue;
      }
      Group group{scopes_[first][level], {}};
      auto [needed, members] = take_instance(pending, level, last_of[group.scope.name]);
      schedule(std::move(needed), level, into);
      schedule(std::move(members), level + 1, group);
      into.items.emplace_back(std::move(group));
    }
  }

  /// Takes out as much of the first operation's scope as can run at once, and first what that needs.
  std::pair<std::list<size_t>, std::list<size_t>> take_instance(std::list<size_t>& pending, size_t level,
                                                                size_t last) {
    const ScopePart& part = scopes_[pending.front()][level];
    std::unordered_set<size_t> members;
    std::unordered_set<size_t> later;
    auto end = pending.begin();
    for (; end != pending.end() && *end <= last; ++end) {
      const bool is_inside = is_in(*end, level, part);
      const auto delays = [&](size_t n) { return later.contains(n) || (!is_inside && members.contains(n)); };
      if (std::ranges::any_of(producers_[*end], delays)) {
        later.insert(*end);
      } else if (is_inside) {
        members.insert(*end);
      }
    }
    std::pair<std::list<size_t>, std::list<size_t>> taken;
    std::unordered_set<size_t> needed;
    while (end != pending.begin()) {
      const auto item = std::prev(end);
      if (!members.contains(*item) && !needed.contains(*item)) {
        end = item;
        continue;
      }
      needed.insert(producers_[*item].begin(), producers_[*item].end());
      std::list<size_t>& list = members.contains(*item) ? taken.second : taken.first;
      list.splice(list.begin(), pending, item);
    }
    return taken;
  }

  const std::vector<Operation>& operations_;
  std::vector<std::vector<size_t>> producers_;
  std::vector<Scope> scopes_;
};

}  // namespace

Group recover_hierarchy(const Model& model, const Body& body) { return Grouper(model, body).run(); }

}  // namespace hdfg::importing
