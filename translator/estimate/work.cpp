#include "translator/estimate/work.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "hdfg/passes/analysis.h"

namespace hdfg::report {
namespace {

/// Where inner bounds depend on an index, it takes at most this many evenly spread values, for all the
/// indices together.
constexpr double kMostSamples = 65536;

/// A range with its symbols settled. One whose bounds read data has one pass.
struct Span {
  std::string index;
  Dim begin;
  Dim end;
  int64_t step = 1;
};

bool bounds_use(const Span& span, const std::string& index) {
  return mentions_index(span.begin, index) || mentions_index(span.end, index);
}

double count_points(std::span<const Span> spans, std::map<std::string, Dim>& values, double samples) {
  if (spans.empty()) return 1;
  const Span& span = spans.front();
  const std::span<const Span> inner = spans.subspan(1);
  const auto begin = static_cast<double>(substitute_indices(span.begin, values).offset());
  const auto end = static_cast<double>(substitute_indices(span.end, values).offset());
  const auto step = static_cast<double>(span.step);
  const double passes = std::max(0.0, std::ceil((end - begin) / step));
  if (passes == 0 ||
      std::ranges::none_of(inner, [&](const Span& each) { return bounds_use(each, span.index); }))
    return passes * count_points(inner, values, samples);
  const auto taken = static_cast<int64_t>(
      std::min(passes, std::ceil(std::pow(samples, 1 / static_cast<double>(inner.size())))));
  const double share = passes / static_cast<double>(taken);
  double total = 0;
  for (int64_t n = 0; n < taken; ++n) {
    const double pass = std::floor((static_cast<double>(n) + 0.5) * share);
    values.insert_or_assign(span.index, Dim(static_cast<int64_t>(begin + pass * step)));
    total += share * count_points(inner, values, samples / static_cast<double>(taken));
  }
  return total;
}

bool is_free(const Expr& expr) {
  if (expr->op <= Op::Cast) return true;
  const Expr& operand = expr->args[0];
  return is_discrete(operand->type) && !contains(expr->op == Op::Select ? operand : expr, Op::Read);
}

class WorkCounter {
 public:
  WorkCounter(const Graph& graph, const Parts& parts, const SymbolValues& symbols)
      : graph_(graph),
        parts_(parts),
        symbols_(symbols),
        work_(parts.parents.size()),
        sources_(graph.values.size()) {}

  std::vector<Work> run() {
    count_block(graph_.nodes);
    for (const ValueId result : results_of(graph_)) note_read(result, kNone, elements_of(result));
    for (size_t part = work_.size(); part-- > 1;)
      work_[static_cast<size_t>(parts_.parents[part])].operations += work_[part].operations;
    for (const auto& [crossing, elements] : crossings_) {
      const auto [part, value] = crossing;
      work_[static_cast<size_t>(part)].bytes +=
          std::min(elements, elements_of(value)) * static_cast<double>(byte_size(graph_.value(value).type));
    }
    return std::move(work_);
  }

 private:
  /// Ports and constants come from outside every part.
  struct Source {
    int part = kNone;
    double elements = 0;
  };

  [[nodiscard]] double elements_of(ValueId value) const {
    return bytes_of(DType::U8, graph_.value(value).shape, symbols_);
  }

  void enter(const Range& range, int64_t step = 1) {
    const bool is_sized = !range.index.empty() && extent_of(range);
    spans_.push_back({range.index, is_sized ? substitute_symbols(*as_dim(range.begin), symbols_) : 0,
                      is_sized ? substitute_symbols(*as_dim(range.end), symbols_) : 1, step});
  }

  /// How often something that depends on these indices is computed. A rolled loop repeats everything.
  [[nodiscard]] double times(std::set<std::string> indices) const {
    std::vector<Span> counted;
    for (size_t n = spans_.size(); n-- > 0;) {
      if (indices.erase(spans_[n].index) == 0 && n >= rolled_) continue;
      counted.insert(counted.begin(), spans_[n]);
      collect_names(spans_[n].begin, Atom::Kind::Index, indices);
      collect_names(spans_[n].end, Atom::Kind::Index, indices);
    }
    std::map<std::string, Dim> values;
    return count_points(counted, values, kMostSamples);
  }

  void note_read(ValueId value, int reader, double elements) {
    const Source source = sources_[static_cast<size_t>(value)];
    for (int writer = source.part; writer != reader;) {
      if (reader > writer) {
        crossings_[{reader, value}] += elements;
        reader = parts_.parents[static_cast<size_t>(reader)];
      } else {
        crossings_[{writer, value}] = source.elements;
        writer = parts_.parents[static_cast<size_t>(writer)];
      }
    }
  }

  void count_expr(const Node& node, const Expr& expr, bool is_subscript) {
    if (!seen_.insert(expr.id()).second) return;
    const int part = parts_.of(node);
    double& operations = work_[static_cast<size_t>(part)].operations;
    std::set<std::string> indices = free_indices(expr);
    if (expr->op == Op::Read) note_read(node.inputs[static_cast<size_t>(expr->slot)], part, times(indices));
    for (const Range& range : expr->op == Op::Reduce ? ranges_of(expr) : std::vector<Range>()) {
      enter(range);
      indices.insert(range.index);
    }
    if (!is_subscript && (expr->op == Op::Reduce || !is_free(expr))) operations += times(indices);
    for (const Expr& arg : expr->args) count_expr(node, arg, is_subscript || expr->op == Op::Read);
    spans_.resize(spans_.size() - expr->indices.size());
  }

  void count_equation(const Node& node, const Equation& equation) {
    const int part = parts_.of(node);
    std::set<std::string> indices;
    for (const Range& range : equation.ranges) {
      enter(range);
      indices.insert(range.index);
    }
    seen_.clear();
    count_expr(node, equation.value, false);
    for (const Expr& subscript : equation.target) count_expr(node, subscript, true);
    const double writes = times(indices);
    if (equation.update) work_[static_cast<size_t>(part)].operations += writes;
    if (equation.update && equation.has_base) note_read(node.inputs[0], part, writes);
    sources_[static_cast<size_t>(node.outputs[0])] = {part, writes};
    spans_.resize(rolled_);
  }

  /// Calls, loops and branches hand whole tensors on.
  void count_structure(const Node& node) {
    const int part = parts_.of(node);
    const Loop* loop = node.as<Loop>();
    for (const ValueId input : node.inputs) note_read(input, part, elements_of(input));
    for (const ValueId value : node.outputs)
      sources_[static_cast<size_t>(value)] = {part, elements_of(value)};
    if (loop != nullptr) {
      for (const ValueId value : loop->carried)
        sources_[static_cast<size_t>(value)] = {part, elements_of(value)};
      enter(loop->range, loop->step);
      ++rolled_;
    }
    for (const Block* block : blocks_of(node)) {
      count_block(block->nodes);
      for (const ValueId result : block->results) note_read(result, part, elements_of(result));
    }
    if (loop != nullptr) spans_.resize(--rolled_);
  }

  void count_block(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      if (const Equation* equation = node.as<Equation>()) {
        count_equation(node, *equation);
      } else if (node.as<Constant>() == nullptr && node.as<Check>() == nullptr) {
        count_structure(node);
      }
    }
  }

  const Graph& graph_;
  const Parts& parts_;
  const SymbolValues& symbols_;
  std::vector<Work> work_;
  std::vector<Source> sources_;
  std::map<std::pair<int, ValueId>, double> crossings_;  ///< The elements that enter or leave a part.
  std::vector<Span> spans_;
  size_t rolled_ = 0;  ///< How many of the spans are loops of the graph.
  std::unordered_set<const Expr::Node*> seen_;
};

}  // namespace

std::vector<Work> work_of(const Graph& graph, const Parts& parts, const SymbolValues& symbols) {
  return WorkCounter(graph, parts, symbols).run();
}

std::vector<Work> work_of_instances(const Graph& graph, const SymbolValues& symbols) {
  Parts parts{{}, [](const Node& node) { return node.instance; }};
  for (const Instance& instance : graph.instances) parts.parents.push_back(instance.parent);
  return work_of(graph, parts, symbols);
}

double bytes_of(DType type, const Shape& shape, const SymbolValues& symbols) {
  auto bytes = static_cast<double>(byte_size(type));
  for (const Dim& size : shape)
    bytes *= static_cast<double>(std::max<int64_t>(substitute_symbols(size, symbols).offset(), 0));
  return bytes;
}

}  // namespace hdfg::report
