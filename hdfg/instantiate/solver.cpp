#include "hdfg/instantiate/solver.h"

#include <algorithm>
#include <utility>

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

/// `T[N, 2 * H]`, without the kind and the default.
std::string written_type(const Declaration& declared) {
  const std::string& text = declared.source.text;
  const size_t start = text.find_first_not_of(' ', text.find(' '));
  size_t end = start;
  for (int open = 0; end < text.size() && (open > 0 || text[end] != '='); ++end)
    open += (text[end] == '[' ? 1 : 0) - (text[end] == ']' ? 1 : 0);
  return text.substr(start, text.find_last_not_of(" \n", end - 1) + 1 - start);
}

}  // namespace

ShapeSolver::ShapeSolver(Elaborator& elaborator, const ComponentRef& component, Scope& scope)
    : elaborator_(elaborator),
      builder_(elaborator.frame().builder()),
      component_(component),
      survey_(elaborator.frame().instantiator().survey_of(*component.definition)),
      scope_(scope) {}

void ShapeSolver::observe(const Declaration& declared, DType type, Shape shape, const Location& at) {
  observations_.push_back({&declared, type, std::move(shape), at});
}

void ShapeSolver::bind(const std::string& name, List sizes, std::string origin) {
  scope_.bind_dimension(name, std::move(sizes));
  origins_[name] = std::move(origin);
}

bool ShapeSolver::are_bound(const std::set<std::string>& names) const {
  return std::ranges::all_of(names, [&](const std::string& name) { return scope_.find(name) != nullptr; });
}

bool ShapeSolver::is_open(const std::string& name) const {
  return scope_.find(name) == nullptr &&
         std::ranges::find(survey_.dimensions, name) != survey_.dimensions.end();
}

std::string ShapeSolver::origin_of(const Observation& seen) {
  return fmt::format("'{}', which is {}", seen.declared->name, describe(seen.type, seen.shape));
}

std::string ShapeSolver::mismatch(const Observation& seen, const Syntax* item) const {
  std::string message =
      fmt::format("'{}' of '{}' is declared {}, but is given {}", seen.declared->name, component_.name(),
                  written_type(*seen.declared), describe(seen.type, seen.shape));
  if (item == nullptr) return message;
  for (const std::string& name : free_names(*item)) {
    const auto* numbers = scope_.find_as<StaticBinding>(name);
    if (numbers == nullptr) continue;
    message += fmt::format("; {} is {}", name, to_string(numbers->list));
    if (const auto origin = origins_.find(name); origin != origins_.end())
      message += ", from " + origin->second;
  }
  return message;
}

std::optional<std::vector<ShapeSolver::Match>> ShapeSolver::align(const Observation& seen) {
  const std::vector<Syntax>& items = seen.declared->shape;
  std::vector<size_t> lengths(items.size(), 1);
  size_t* unknown = nullptr;
  size_t fixed = 0;
  for (size_t n = 0; n < items.size(); ++n) {
    const bool is_spread = items[n].is(Form::Spread);
    if (items[n].is(Form::Ellipsis) || (is_spread && !are_bound(free_names(items[n])))) {
      if (std::exchange(unknown, &lengths[n]) != nullptr) return std::nullopt;
      continue;
    }
    if (is_spread) lengths[n] = elaborator_.sizes(items[n].args[0], "a shape").size();
    fixed += lengths[n];
  }
  if (fixed > seen.shape.size() || (unknown == nullptr && fixed < seen.shape.size())) {
    throw Error(seen.at, "{}: {} axes, not {}{}", mismatch(seen, nullptr), seen.shape.size(),
                unknown != nullptr ? "at least " : "", fixed);
  }
  if (unknown != nullptr) *unknown = seen.shape.size() - fixed;
  std::vector<Match> matches;
  auto next = seen.shape.begin();
  for (size_t n = 0; n < items.size(); ++n) {
    const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(lengths[n]));
    matches.push_back({&items[n], {first, next}});
  }
  return matches;
}

bool ShapeSolver::bind_plain() {
  bool has_bound = false;
  for (const Observation& seen : observations_) {
    if (are_bound(survey_.shape_needs.at(seen.declared))) continue;
    for (const Match& match : align(seen).value_or(std::vector<Match>())) {
      const bool is_pack = match.item->is(Form::Spread);
      const Syntax& name = is_pack ? match.item->args[0] : *match.item;
      if (!name.is(Form::Name) || !is_open(name.text)) continue;
      bind(name.text, is_pack ? vector_list(match.sizes) : scalar_list(match.sizes[0]), origin_of(seen));
      has_bound = true;
    }
  }
  return has_bound;
}

bool ShapeSolver::solve_linear() {
  const Atom unknown{Atom::Kind::Symbol, axis_index(0)};
  for (const Observation& seen : observations_) {
    if (are_bound(survey_.shape_needs.at(seen.declared))) continue;
    for (const Match& match : align(seen).value_or(std::vector<Match>())) {
      std::set<std::string> names = free_names(*match.item);
      std::erase_if(names, [&](const std::string& name) { return scope_.find(name) != nullptr; });
      if (match.item->is(Form::Spread) || names.size() != 1) continue;
      const std::string& name = *names.begin();
      if (!is_open(name) || survey_.packs.contains(name)) continue;
      scope_.bind_dimension(name, scalar_list(Dim(unknown)));
      const std::optional<Dim> size = as_size(elaborator_.integer(*match.item));
      scope_.names.erase(name);
      const std::optional<Linear> parts = size ? linear_in(*size, unknown) : std::nullopt;
      if (!parts || parts->slope == 0) continue;
      const Dim scaled = match.sizes[0] - parts->rest;
      const Dim solution = exact_div(scaled, parts->slope).value_or(floor_div(scaled, parts->slope));
      const auto message = [&] {
        return fmt::format("{}; no size of {} gives {}", mismatch(seen, match.item), name,
                           to_string(match.sizes[0]));
      };
      builder_.require_equal(solution * parts->slope, scaled, seen.at, message);
      builder_.require(apply(Op::GreaterEqual, {poly(solution), Expr()}), seen.at, message);
      bind(name, scalar_list(solution), origin_of(seen));
      return true;
    }
  }
  return false;
}

void ShapeSolver::verify(Observation& seen) {
  if (std::exchange(seen.is_verified, true)) return;
  Shape declared;
  const std::vector<Match> matches = *align(seen);
  for (const Match& match : matches) {
    const Syntax& item = *match.item;
    const Shape sizes =
        item.is(Form::Ellipsis) ? match.sizes
        : item.is(Form::Spread)
            ? elaborator_.sizes(item.args[0], "a shape")
            : Shape{elaborator_.size(item, fmt::format("the shape of '{}'", seen.declared->name))};
    for (size_t n = 0; n < sizes.size(); ++n)
      builder_.require_equal(match.sizes[n], sizes[n], seen.at, [&] { return mismatch(seen, &item); });
    declared.insert(declared.end(), sizes.begin(), sizes.end());
    if (!item.is(Form::Ellipsis)) continue;
    const Shape before = scope_.ellipsis.value_or(Shape());
    scope_.ellipsis = builder_.broadcast(before, sizes, seen.at, [&] {
      return fmt::format("{}, whose '...' does not broadcast with {}, from {}", mismatch(seen, nullptr),
                         to_string(before), origins_["..."]);
    });
    if (*scope_.ellipsis != before) origins_["..."] = origin_of(seen);
  }
  seen.shape = std::move(declared);
}

void ShapeSolver::verify() {
  for (Observation& seen : observations_) verify(seen);
}

void ShapeSolver::verify_settled() {
  for (Observation& seen : observations_) {
    if (are_bound(survey_.shape_needs.at(seen.declared))) verify(seen);
  }
}

const Shape& ShapeSolver::verified_shape(const Declaration& declared) const {
  return std::ranges::find(observations_, &declared, &Observation::declared)->shape;
}

void ShapeSolver::bind_variadic(const Declaration& declared, const std::vector<Term>& inputs,
                                const Location& at) {
  std::map<std::string, List> stacked;
  for (const std::string& name : survey_.shape_needs.at(&declared)) {
    if (is_open(name)) stacked.emplace(name, List{DType::I64, {}, {}});
  }
  std::vector<Observation> others = std::move(observations_);
  for (const Term& input : inputs) {
    observations_ = {{&declared, input.type, input.shape, at}};
    while (bind_plain() || solve_linear()) continue;
    if (!are_bound(survey_.shape_needs.at(&declared)))
      throw Error(at, "{}, which does not fix its dimensions", mismatch(observations_[0], nullptr));
    verify();
    for (auto& [name, all] : stacked) {
      const List own = scope_.find_as<StaticBinding>(name)->list;
      if (&input != inputs.data() && own.shape != all.shape) {
        throw Error(at, "the inputs '{}' of '{}' differ in rank: {} and {}", declared.name, component_.name(),
                    describe(inputs[0].type, inputs[0].shape), describe(input.type, input.shape));
      }
      all.shape = own.shape;
      all.elements.insert(all.elements.end(), own.elements.begin(), own.elements.end());
      scope_.names.erase(name);
    }
  }
  observations_ = std::move(others);
  for (auto& [name, all] : stacked) {
    all.shape.insert(all.shape.begin(), std::ssize(inputs));
    bind(name, std::move(all), fmt::format("'{}'", declared.name));
  }
}

}  // namespace hdfg::instantiation
