// The search: each rewrite is tried on a copy of the operation, and kept if all that it makes can be written.
#include "translator/legalize/legalize.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "translator/arrays/lower.h"
#include "translator/arrays/spelling.h"
#include "translator/legalize/edit.h"
#include "translator/legalize/missing_types.h"

namespace hdfg::legalization {
namespace {

/// An operation with all that a rule can see of it.
struct Problem {
  struct Operand {
    DType type;
    Shape shape;
    std::optional<Scalar> known = {};
    friend bool operator==(const Operand&, const Operand&) = default;
  };
  Operation operation;
  DType type;
  std::vector<Operand> inputs;
  Operand result;
  friend bool operator==(const Problem&, const Problem&) = default;
};

struct Candidate {
  Rewrite rewrite;
  bool is_final = false;  ///< What it makes must be spelled as it is.
};

/// Those that keep the work in a few whole-tensor operations, the cheapest first.
constexpr std::array kRestatements = {
    power_by_products,    order_with_flipped_sign, by_complex_parts,    fill_by_broadcast,
    unsqueeze_by_reshape, stack_by_concat,         pad_by_concat,       flip_by_take,
    slice_by_take,        gather_by_take,          update_by_concat,    update_by_scatter,
    reduce_something,     reduce_then_unsqueeze,   reduce_axis_by_axis, reduce_by_another,
    einsum_by_matmul,     matmul_of_matrices,
};
/// Those that cost more than a wider type does.
constexpr std::array kDetours = {cast_by_choice, broadcast_by_choice, take_by_gather, update_by_choice,
                                 concat_by_updates};
constexpr std::array kLoops = {scatter_by_loop, reduce_by_loop, matmul_by_loop};

/// The narrowest first, for an operation that a target spells there.
constexpr std::array kNearTypes = {DType::I8,  DType::U8,  DType::I16, DType::U16, DType::I32, DType::U32,
                                   DType::I64, DType::U64, DType::F32, DType::F64, DType::C128};
/// Those that targets serve best, for one that needs more rewriting there.
constexpr std::array kCommonTypes = {DType::I64, DType::I32, DType::F32, DType::F64, DType::U64, DType::C128};

class Legalizer {
 public:
  Legalizer(const TargetConfig& config, arrays::Module& module, Fallbacks& fallbacks)
      : config_(config), module_(module), fallbacks_(fallbacks) {}

  /// Goes on until nothing changes, since a rule may have counted on a fill that was itself rewritten.
  void run() {
    for (const arrays::Function& function : module_.functions) {
      for_each_node(function.nodes, [&](const arrays::Node& node) {
        if (const auto* loop = node.as<arrays::Loop>()) indices_.insert(loop->index);
      });
    }
    const auto solver = [&](const Problem& problem, const arrays::Node& node) {
      return std::optional(solve_or_refuse(problem, node.at));
    };
    for_each_function(module_, [&](arrays::FunctionId, arrays::Function& function) {
      while (rewrite_all(function, solver)) drop_round_trips(function);
    });
    remove_unused(module_);
  }

 private:
  using Solver = std::function<std::optional<arrays::Function>(const Problem&, const arrays::Node&)>;

  /// Puts what `solver` gives in the place of each operation that is not spelled.
  bool rewrite_all(arrays::Function& function, const Solver& solver) {
    const arrays::Speller speller(config_, function);
    std::unordered_map<ValueId, Scalar> known;
    return replace_nodes(function, [&](const arrays::Node& node, auto) -> std::optional<arrays::Block> {
      const auto* constant = node.as<Constant>();
      if (constant != nullptr && constant->data.rank() == 0)
        known.emplace(node.outputs[0], constant->data.at(0));
      const auto* operation = node.as<Operation>();
      if (operation == nullptr) return std::nullopt;
      if (operation->primitive == Primitive::Full) known.emplace(node.outputs[0], operation->value);
      if (uses_missing_type(config_, function, node) ? can_be_carried(config_, function, node)
                                                     : speller(node).has_value()) {
        return std::nullopt;
      }
      const auto operand = [&](ValueId id) {
        const auto found = known.find(id);
        return Problem::Operand{function.value(id).type, function.value(id).shape,
                                found == known.end() ? std::nullopt : std::optional(found->second)};
      };
      Problem problem = {*operation,
                         operand_type(function, node),
                         {},
                         operand(node.outputs.empty() ? node.inputs[0] : node.outputs[0])};
      for (const ValueId input : node.inputs) problem.inputs.push_back(operand(input));
      const std::optional<arrays::Function> solution = solver(problem, node);
      return solution ? std::optional(inlined(function, node, *solution)) : std::nullopt;
    });
  }

  /// Whether all of a new function can be written, with more rewriting unless `is_final`.
  bool fit(arrays::Function& function, bool is_final) {
    bool has_failed = false;
    const auto solver = [&](const Problem& problem, const arrays::Node&) {
      std::optional<arrays::Function> solution = is_final || has_failed ? std::nullopt : solve(problem);
      has_failed = !solution;
      return solution;
    };
    while (rewrite_all(function, solver) && !has_failed) drop_round_trips(function);
    return !has_failed;
  }

  arrays::Function solve_or_refuse(const Problem& problem, const Location& at) {
    for (const bool may_loop : {false, true}) {
      may_loop_ = may_loop;
      dead_ends_.clear();
      if (std::optional<arrays::Function> solution = solve(problem)) return std::move(*solution);
    }
    std::string types(name_of(problem.type));
    if (problem.operation.primitive == Primitive::Cast)
      types += " to " + std::string(name_of(problem.result.type));
    throw Error(at,
                "the target '{}' has no rule for '{}' on {}, and none for an exact way to write it otherwise",
                target_name(config_), rule_name(problem.operation), types);
  }

  std::optional<arrays::Function> solve(const Problem& problem) {
    if (problem.operation.primitive == Primitive::Check) return std::nullopt;
    if (std::ranges::find(dead_ends_, problem) != dead_ends_.end()) return std::nullopt;
    const size_t known_dead_ends = dead_ends_.size();
    dead_ends_.push_back(problem);
    const std::vector<Candidate> candidates = candidates_for(problem);
    for (size_t n = 0; n < candidates.size(); ++n) {
      // A rewrite that leads back to itself, on whatever shapes, would do so for ever.
      const std::string step = fmt::format("{} {} {} {}", rule_name(problem.operation), name_of(problem.type),
                                           name_of(problem.result.type), n);
      if (!steps_.insert(step).second) continue;
      std::optional<arrays::Function> solution = attempt(problem, candidates[n]);
      steps_.erase(step);
      if (!solution) continue;
      // What failed on the way may have done so only for want of this.
      dead_ends_.erase(dead_ends_.begin() + static_cast<ptrdiff_t>(known_dead_ends), dead_ends_.end());
      return solution;
    }
    return std::nullopt;
  }

  std::vector<Candidate> candidates_for(const Problem& problem) {
    std::vector<Candidate> candidates;
    const auto add_types = [&](const auto& types, bool is_final) {
      for (const DType type : types) {
        if (config_.types.contains(type))
          candidates.push_back({[type](const Site& site) { return in_other_type(site, type); }, is_final});
      }
    };
    add_types(kNearTypes, true);
    for (const auto& rewrite : kRestatements) candidates.push_back({rewrite});
    for (const std::string& component :
         fallbacks_.components_for(problem.operation, problem.type, problem.result.type)) {
      candidates.push_back({[this, component](const Site& site) {
        return fallbacks_.open(component, site, [this](arrays::Function& body) { return fit(body, false); });
      }});
    }
    if (may_loop_) {
      for (const auto& rewrite : kLoops) candidates.push_back({rewrite});
    }
    add_types(kCommonTypes, false);
    for (const auto& rewrite : kDetours) candidates.push_back({rewrite});
    return candidates;
  }

  /// A function of the problem's inputs that gives its result.
  std::optional<arrays::Function> attempt(const Problem& problem, const Candidate& candidate) {
    arrays::Function function;
    Builder builder(function);
    Site site = {
        builder,     problem.operation, {}, problem.type, {problem.result.type, problem.result.shape},
        free_index()};
    for (const Problem::Operand& input : problem.inputs) {
      const ValueId id = function.add({input.type, input.shape});
      function.arguments.push_back({"", Kind::Input, id});
      site.inputs.push_back(input.known && input.shape.empty() ? builder.scalar(*input.known) : id);
    }
    const ValueId result = candidate.rewrite(site);
    if (result == kNone) return std::nullopt;
    ensure(builder.type(result) == site.result.type && builder.shape(result) == site.result.shape,
           "a rewrite keeps the type and shape of the result");
    function.arguments.push_back({"", Kind::Output, kNone, result});
    indices_.insert(site.index);
    const bool fits = fit(function, candidate.is_final);
    indices_.erase(site.index);
    return fits ? std::optional(std::move(function)) : std::nullopt;
  }

  [[nodiscard]] std::string free_index() const {
    std::string index = "k";
    for (int count = 2; indices_.contains(index); ++count) index = "k" + std::to_string(count);
    return index;
  }

  const TargetConfig& config_;
  arrays::Module& module_;
  Fallbacks& fallbacks_;
  bool may_loop_ = false;
  std::vector<Problem> dead_ends_;  ///< What is being solved, and what has failed since that began.
  std::set<std::string> steps_;     ///< The rewrites under way.
  std::set<std::string> indices_;   ///< Those of the design's loops, and of the rewrites under way.
};

}  // namespace
}  // namespace hdfg::legalization

namespace hdfg {

arrays::Module legalize(arrays::Module module, const TargetConfig& config) {
  using namespace legalization;
  check_missing_types(config, module);
  Fallbacks fallbacks(module);
  Legalizer(config, module, fallbacks).run();
  if (carry_missing_types(config, module, fallbacks)) Legalizer(config, module, fallbacks).run();
  return module;
}

}  // namespace hdfg
