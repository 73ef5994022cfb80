#include "visualize/grouping.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "hdfg/print/notation.h"
#include "translator/estimate/text_table.h"
#include "visualize/cluster_tree.h"
#include "visualize/hiding.h"
#include "visualize/repeats.h"

namespace hdfg {
namespace {

constexpr size_t kMostMembers = 100;
constexpr size_t kMostSteps = 40;
constexpr size_t kMostSections = 12;
constexpr size_t kShortestSection = 6;
constexpr size_t kMostLooseTensors = 8;
constexpr size_t kNowhere = ~size_t{0};

/// A vertex or a cluster, as one of the things in a body.
struct Member {
  enum class Sort : uint8_t { Step, Tensor, Param, Argument };
  size_t id;
  bool is_cluster;
  Sort sort;
  std::vector<size_t> sources = {};  ///< Other members.
  std::vector<size_t> readers = {};
  bool is_carried = false;  ///< Into a loop or out of it, which must show.
  size_t home = kNowhere;   ///< The cluster that will hold it.
};
using Body = std::vector<Member>;

Member::Sort sort_of(const Diagram::Vertex& vertex, bool is_param) {
  using enum Diagram::Vertex::Role;
  if (vertex.role == Input || vertex.role == Output) return Member::Sort::Argument;
  if (is_param) return Member::Sort::Param;
  return vertex.is_tensor() ? Member::Sort::Tensor : Member::Sort::Step;
}

/// For each cluster, its members in order.
std::vector<Body> bodies_of(const Diagram& diagram, const ClusterTree& tree) {
  const std::vector<bool> is_param = find_params(diagram);
  std::vector<Body> bodies(diagram.clusters.size());
  std::vector<size_t> vertex_members(diagram.vertices.size());
  std::vector<size_t> cluster_members(diagram.clusters.size(), kNowhere);
  for (size_t n = 0; n < diagram.vertices.size(); ++n) {
    const Diagram::Vertex& vertex = diagram.vertices[n];
    vertex_members[n] = bodies[vertex.cluster].size();
    bodies[vertex.cluster].push_back({n, false, sort_of(vertex, is_param[n])});
    for (size_t inner = vertex.cluster; inner != Diagram::kTop; inner = diagram.clusters[inner].parent) {
      Body& body = bodies[diagram.clusters[inner].parent];
      if (cluster_members[inner] == kNowhere) {
        cluster_members[inner] = body.size();
        body.push_back({inner, true, Member::Sort::Param});
      }
      if (!is_param[n]) body[cluster_members[inner]].sort = Member::Sort::Step;
    }
  }
  for (const Diagram::Edge& edge : diagram.edges) {
    const size_t common = tree.common(diagram.vertices[edge.from].cluster, diagram.vertices[edge.to].cluster);
    const auto member_of = [&](size_t vertex) {
      const size_t cluster = diagram.vertices[vertex].cluster;
      return cluster == common ? vertex_members[vertex] : cluster_members[tree.child_toward(common, cluster)];
    };
    for (const size_t end : {edge.from, edge.to}) {
      const size_t cluster = diagram.vertices[end].cluster;
      if (edge.role == Diagram::Edge::Role::Feedback &&
          diagram.clusters[cluster].role == Diagram::Cluster::Role::Control)
        bodies[cluster][vertex_members[end]].is_carried = true;
    }
    bodies[common][member_of(edge.from)].readers.push_back(member_of(edge.to));
    bodies[common][member_of(edge.to)].sources.push_back(member_of(edge.from));
  }
  return bodies;
}

std::string counted(size_t count, std::string_view what) {
  return fmt::format("{} {}", report::count_text(static_cast<double>(count)), what);
}

class BodyGrouper {
 public:
  BodyGrouper(Diagram& diagram, ClusterTree& tree, size_t cluster, Body body)
      : diagram_(diagram), tree_(tree), cluster_(cluster), body_(std::move(body)) {
    for (size_t n = 0; n < body_.size(); ++n) {
      if (body_[n].sort == Member::Sort::Step) steps_.push_back(n);
    }
  }

  void run() {
    count_crossings();
    place(stretches(), cluster_);
    follow_steps();
    bundle_loose_members();
    for (const Member& member : body_)
      (member.is_cluster ? diagram_.clusters[member.id].parent : diagram_.vertices[member.id].cluster) =
          member.home;
  }

 private:
  [[nodiscard]] const Diagram::About& about(const Member& member) const {
    return member.is_cluster ? diagram_.clusters[member.id].about : diagram_.vertices[member.id].about;
  }

  [[nodiscard]] const std::string& title(const Member& member) const {
    return (member.is_cluster ? diagram_.clusters[member.id].label : diagram_.vertices[member.id].label)
        .front();
  }

  [[nodiscard]] const Member& step(size_t position) const { return body_[steps_[position]]; }

  /// An instance's component. For others, their text without the numbers that an unrolled loop changes.
  [[nodiscard]] std::string key_of(const Member& member) const {
    if (!about(member).name.empty()) return about(member).signature->component;
    std::string text = title(member);
    std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
    return text;
  }

  /// An instance's scope, or what an equation writes.
  [[nodiscard]] std::string name_of(const Member& member) const {
    const std::string& text = title(member);
    return text.substr(0, std::min({text.find(": "), text.find(" = "), text.find('[')}));
  }

  [[nodiscard]] std::string kind_of(const Member& member) const {
    if (about(member).name.empty()) {
      if (!member.is_cluster) return "equation";
      return diagram_.clusters[member.id].role == Diagram::Cluster::Role::Kernel ? "kernel" : "block";
    }
    const std::string& component = about(member).signature->component;
    return component.substr(component.rfind('.') + 1);
  }

  /// The repeats, and each other step as a repeat of itself alone.
  [[nodiscard]] std::vector<Repeat> stretches() const {
    std::unordered_map<std::string, size_t> numbers;
    std::vector<size_t> keys;
    for (const size_t member : steps_)
      keys.push_back(numbers.try_emplace(key_of(body_[member]), numbers.size()).first->second);
    std::vector<Repeat> all;
    size_t next = 0;
    for (const Repeat& repeat : find_repeats(keys, crossings_)) {
      while (next < repeat.first) all.push_back({next++, 1, 1});
      all.push_back(repeat);
      next += repeat.length();
    }
    while (next < steps_.size()) all.push_back({next++, 1, 1});
    return all;
  }

  void count_crossings() {
    std::vector<size_t> positions(body_.size(), kNowhere);
    for (size_t n = 0; n < steps_.size(); ++n) positions[steps_[n]] = n;
    crossings_.resize(steps_.size() + 1);
    for (const Member& member : body_) {
      if (member.sort != Member::Sort::Tensor || member.sources.empty()) continue;
      const size_t written = positions[member.sources.front()];
      if (written == kNowhere) continue;
      size_t last = written;
      for (const size_t reader : member.readers)
        last = positions[reader] == kNowhere ? last : std::max(last, positions[reader]);
      ++crossings_[written + 1];
      --crossings_[last + 1];
    }
    std::partial_sum(crossings_.begin(), crossings_.end(), crossings_.begin());
  }

  size_t add_group(Diagram::Label label, const Location& at, size_t parent) {
    diagram_.clusters.push_back({Diagram::Cluster::Role::Group, std::move(label), parent, {.at = at}});
    tree_.add(parent);
    return diagram_.clusters.size() - 1;
  }

  /// `12 conv, 12 relu, pool`, the commonest first.
  [[nodiscard]] std::string tally(size_t first, size_t end) const {
    std::map<std::string, size_t> counts;
    for (size_t n = first; n < end; ++n) ++counts[kind_of(step(n))];
    std::vector<std::pair<std::string, size_t>> kinds(counts.begin(), counts.end());
    std::ranges::stable_sort(kinds, std::greater(), &std::pair<std::string, size_t>::second);
    std::vector<std::string> parts;
    for (const auto& [kind, count] : kinds)
      parts.push_back(count == 1 ? kind : counted(count, kind == "equation" ? "equations" : kind));
    return print::comma_list(parts);
  }

  size_t add_group(const Repeat& stretch, size_t parent) {
    const Member& first = step(stretch.first);
    const std::string kinds = tally(stretch.first, stretch.first + stretch.period);
    const std::string times = stretch.count == 1 ? "" : counted(stretch.count, "× ");
    Diagram::Label label =
        stretch.period == 1
            ? Diagram::Label{kinds == "equation" ? counted(stretch.count, "equations like ") + title(first)
                                                 : times + kinds}
            : Diagram::Label{times + counted(stretch.period, "steps"), kinds};
    label.push_back(name_of(first) + " … " + name_of(step(stretch.first + stretch.length() - 1)));
    return add_group(std::move(label), about(first).at, parent);
  }

  void place(const Repeat& stretch, size_t parent) {
    if (stretch.length() == 1) {
      body_[steps_[stretch.first]].home = parent;
      return;
    }
    const size_t part = stretch.count == 1 ? 1 : stretch.period;
    std::vector<Repeat> parts;
    for (size_t n = 0; n < stretch.length(); n += part) parts.push_back({stretch.first + n, part, 1});
    place(parts, add_group(stretch, parent));
  }

  void place(std::span<const Repeat> stretches, size_t parent) {
    if (stretches.size() <= kMostSteps) {
      for (const Repeat& stretch : stretches) place(stretch, parent);
      return;
    }
    const size_t usual = std::max(stretches.size() / kMostSections, kShortestSection);
    while (!stretches.empty()) {
      const size_t count = section_length(stretches, usual);
      const size_t first = stretches.front().first;
      const size_t end = stretches[count - 1].first + stretches[count - 1].length();
      place(stretches.first(count), add_group({first, end - first, 1}, parent));
      stretches = stretches.subspan(count);
    }
  }

  /// Within half of the usual length, where the fewest tensors cross.
  [[nodiscard]] size_t section_length(std::span<const Repeat> stretches, size_t usual) const {
    if (stretches.size() < 2 * usual) return stretches.size();
    size_t best = usual;
    for (size_t count = usual / 2; count <= usual + usual / 2; ++count) {
      if (crossings_[stretches[count].first] < crossings_[stretches[best].first]) best = count;
    }
    return best;
  }

  /// Each other member goes into the innermost group that holds all the steps that it serves.
  void follow_steps() {
    std::vector<std::pair<size_t, size_t>> moves;
    for (Member& member : body_) {
      if (member.sort == Member::Sort::Argument || member.is_carried) member.home = cluster_;
      if (member.home == kNowhere) continue;
      for (const size_t other : member.sources) moves.emplace_back(other, member.home);
      for (const size_t other : member.readers) moves.emplace_back(other, member.home);
    }
    while (!moves.empty()) {
      Member& member = body_[moves.back().first];
      const size_t home =
          tree_.common(moves.back().second, member.home == kNowhere ? moves.back().second : member.home);
      moves.pop_back();
      if (member.sort == Member::Sort::Step || member.home == home) continue;
      member.home = home;
      for (const size_t source : member.sources) moves.emplace_back(source, home);
    }
  }

  /// The step that a member comes from or else goes to, or the group beside the member that holds that step.
  [[nodiscard]] std::string anchor_of(const Member& member) const {
    for (const std::vector<size_t>* others : {&member.sources, &member.readers}) {
      const auto step =
          std::ranges::find(*others, Member::Sort::Step, [&](size_t other) { return body_[other].sort; });
      if (step == others->end()) continue;
      const std::string_view side = others == &member.sources ? "from" : "to";
      const size_t home = body_[*step].home;
      return home == member.home || tree_.common(home, member.home) != member.home
                 ? fmt::format("{} step {}", side, *step)
                 : fmt::format("{} group {}", side, tree_.child_toward(member.home, home));
    }
    return "";
  }

  /// Many tensors with one anchor become a group too, and so do many inputs or outputs.
  void bundle_loose_members() {
    std::map<std::tuple<size_t, std::string, std::string_view>, std::vector<size_t>> bundles;
    for (size_t n = 0; n < body_.size(); ++n) {
      Member& member = body_[n];
      if (member.home == kNowhere) member.home = cluster_;
      if (member.sort == Member::Sort::Step) continue;
      bundles[{member.home, member.sort == Member::Sort::Argument ? "" : anchor_of(member),
               plural_of(member)}]
          .push_back(n);
    }
    for (const auto& [key, members] : bundles) {
      if (members.size() <= kMostLooseTensors) continue;
      const Member& first = body_[members.front()];
      const size_t group = add_group({counted(members.size(), std::get<2>(key)),
                                      name_of(first) + " … " + name_of(body_[members.back()])},
                                     about(first).at, std::get<0>(key));
      for (const size_t member : members) body_[member].home = group;
    }
  }

  [[nodiscard]] std::string_view plural_of(const Member& member) const {
    switch (member.is_cluster ? Diagram::Vertex::Role::Param : diagram_.vertices[member.id].role) {
      case Diagram::Vertex::Role::Input: return "inputs";
      case Diagram::Vertex::Role::Output: return "outputs";
      case Diagram::Vertex::Role::State: return "states";
      default: return member.sort == Member::Sort::Param ? "params" : "tensors";
    }
  }

  Diagram& diagram_;
  ClusterTree& tree_;
  size_t cluster_;
  Body body_;
  std::vector<size_t> steps_;
  std::vector<int> crossings_;  ///< How many tensors are alive before each step.
};

}  // namespace

Diagram with_groups(Diagram diagram) {
  ClusterTree tree(diagram);
  std::vector<Body> bodies = bodies_of(diagram, tree);
  for (size_t cluster = 0; cluster < bodies.size(); ++cluster) {
    if (bodies[cluster].size() > kMostMembers)
      BodyGrouper(diagram, tree, cluster, std::move(bodies[cluster])).run();
  }
  const std::vector<bool> all(diagram.vertices.size(), true);
  return pruned(std::move(diagram), all);
}

}  // namespace hdfg
