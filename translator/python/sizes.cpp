#include "translator/python/sizes.h"

#include <algorithm>

#include "translator/python/rule_printer.h"

namespace hdfg::python {
namespace {

/// For an axis that the design does not name.
constexpr std::string_view kNoName = "length";

bool is_uniform(const std::vector<Dim>& values) {
  return std::ranges::all_of(values, [&](const Dim& value) { return value == values.front(); });
}

bool are_fixed(const std::vector<Dim>& values) { return std::ranges::all_of(values, &Dim::is_constant); }

bool same_hole(const Hole& a, const Hole& b) {
  return a.sizes == b.sizes && a.is_list == b.is_list && a.family == b.family &&
         (!a.sizes.empty() || (a.literal && b.literal && a.literal->text == b.literal->text));
}

bool same_column(const SizeNames::Column& a, const SizeNames::Column& b) {
  return std::ranges::equal(a, b, same_hole);
}

SizeNames::Column column_of(const std::vector<Dim>& values) {
  SizeNames::Column column;
  for (const Dim& value : values) column.push_back({.sizes = {value}});
  return column;
}

std::vector<Dim> items_at(const SizeNames::Column& column, size_t item) {
  std::vector<Dim> values;
  for (const Hole& hole : column) values.push_back(hole.sizes[item]);
  return values;
}

Dim source_symbol(size_t source) { return Dim::symbol(std::to_string(source)); }

/// An expression of some sources, with its value in each specialisation.
struct Candidate {
  Dim formula;
  std::vector<Dim> values;
};

Candidate combined(const Candidate& a, const Candidate& b,
                   const std::function<Dim(const Dim&, const Dim&)>& op) {
  Candidate result{op(a.formula, b.formula), {}};
  for (size_t n = 0; n < a.values.size(); ++n) result.values.push_back(op(a.values[n], b.values[n]));
  return result;
}

/// The candidate plus a constant, or times one, if that gives the values.
std::optional<Dim> adjusted(const Candidate& candidate, const std::vector<Dim>& values) {
  const Candidate wanted{0, values};
  const std::vector<Dim> offsets = combined(wanted, candidate, std::minus()).values;
  if (is_uniform(offsets) && offsets[0].is_constant()) return candidate.formula + offsets[0];
  const std::optional<Dim> factor =
      candidate.values[0] == 0 ? std::nullopt : exact_div(values[0], candidate.values[0]);
  if (!factor || !factor->is_constant()) return std::nullopt;
  const Candidate scaled =
      combined(candidate, {*factor, std::vector(values.size(), *factor)}, std::multiplies());
  return scaled.values == values ? std::optional(scaled.formula) : std::nullopt;
}

/// Tries the simplest forms first.
std::optional<Dim> search(const std::vector<Candidate>& sources, const std::vector<Dim>& values) {
  constexpr int64_t kLargestDivisor = 4;
  for (const Candidate& source : sources) {
    for (int64_t divisor = 2; divisor <= kLargestDivisor; ++divisor) {
      const Candidate part = combined(source, {divisor, std::vector<Dim>(values.size(), divisor)}, floor_div);
      if (part.values == values) return part.formula;
    }
  }
  for (const Candidate& source : sources) {
    if (auto formula = adjusted(source, values)) return formula;
  }
  for (const Candidate& a : sources) {
    for (const Candidate& b : sources) {
      if (const Candidate both = combined(a, b, std::multiplies()); both.values == values)
        return both.formula;
    }
  }
  for (const Candidate& a : sources) {
    for (const Candidate& b : sources) {
      if (auto formula = adjusted(combined(a, b, std::minus()), values)) return formula;
      if (auto formula = adjusted(combined(a, b, std::plus()), values)) return formula;
    }
  }
  return std::nullopt;
}

}  // namespace

SizeNames::SizeNames(const Context& context, std::vector<arrays::FunctionId> functions, const Draft& draft,
                     Identifiers taken)
    : context_(context),
      functions_(std::move(functions)),
      draft_(draft),
      taken_(std::move(taken)),
      attributes_(context.outline(functions_[0]).attributes) {
  if (functions_[0] == context.module.top) {
    add_symbols();
    return;
  }
  add_settings(Setting::Role::Param);
  add_settings(Setting::Role::Dimension);
  add_axes();
  std::ranges::stable_sort(sources_, {}, &Source::origin);
}

const arrays::Function& SizeNames::function(size_t member) const {
  return context_.module.function(functions_[member]);
}

void SizeNames::add_symbols() {
  for (const arrays::SizeSource& symbol : arrays::size_sources(function(0))) {
    const Dim axis = function(0).value(symbol.argument).shape[symbol.axis];
    const bool is_axis = axis == Dim::symbol(symbol.symbol);
    sources_.push_back({Source::Origin::Axis,
                        is_axis ? symbol.symbol : std::string(kNoName),
                        {axis},
                        symbol.argument,
                        symbol.axis});
    if (!is_axis)
      sources_.push_back({Source::Origin::Dimension, symbol.symbol, {Dim::symbol(symbol.symbol)}});
  }
}

void SizeNames::add_settings(Setting::Role role) {
  const auto origin = role == Setting::Role::Param ? Source::Origin::Param : Source::Origin::Dimension;
  for (const Setting& first : function(0).signature->settings) {
    if (first.role != role || !first.text.empty()) continue;
    Column column;
    for (size_t member = 0; member < functions_.size(); ++member) {
      const std::vector<Setting>& settings = function(member).signature->settings;
      const auto same = std::ranges::find(settings, first.name, &Setting::name);
      if (same == settings.end() || same->sizes.size() != first.sizes.size()) break;
      column.push_back({.sizes = same->sizes, .is_list = first.is_list});
    }
    if (column.size() < functions_.size()) continue;
    for (size_t item = 0; item < first.sizes.size(); ++item) {
      sources_.push_back({origin, first.name, items_at(column, item), kNone, item,
                          first.is_list ? std::optional(column) : std::nullopt});
    }
  }
}

void SizeNames::add_axes() {
  const auto incoming = [&](size_t member) {
    std::vector<ValueId> ids;
    for (const arrays::Port& port : function(member).arguments) {
      if (port.incoming != kNone) ids.push_back(port.incoming);
    }
    return ids;
  };
  const std::vector<ValueId> arguments = incoming(0);
  std::vector<Column> shapes(arguments.size());
  for (size_t member = 0; member < functions_.size(); ++member) {
    size_t n = 0;
    for (const ValueId id : incoming(member))
      shapes[n++].push_back({.sizes = function(member).value(id).shape});
  }
  for (size_t n = 0; n < arguments.size(); ++n) {
    const size_t rank = shapes[n][0].sizes.size();
    if (std::ranges::any_of(shapes[n], [&](const Hole& shape) { return shape.sizes.size() != rank; }))
      continue;
    Identifiers given;
    for (size_t axis = 0; axis < rank; ++axis) {
      const Values values = items_at(shapes[n], axis);
      // Where sizes are tensors, one that is fixed must stay a number.
      if (context_.dialect.size && are_fixed(values)) continue;
      const std::string name = name_for_axis(values, given);
      const auto is_twin = [&](const Source& other) {
        return other.origin == Source::Origin::Axis && other.values == values &&
               (other.name == name || name == kNoName);
      };
      if (std::ranges::none_of(sources_, is_twin))
        sources_.push_back({Source::Origin::Axis, name, values, arguments[n], axis});
    }
  }
}

std::string SizeNames::name_for_axis(const Values& values, Identifiers& given) const {
  for (const bool in_pack : {false, true}) {
    for (const Source& source : sources_) {
      if (source.origin != Source::Origin::Dimension || source.list.has_value() != in_pack) continue;
      std::string name = in_pack ? source.name + std::to_string(source.position) : source.name;
      if (source.values == values && given.insert(name).second) return name;
    }
  }
  const Atom* symbol = is_uniform(values) ? values[0].as_atom() : nullptr;
  return symbol != nullptr && symbol->is_name() ? symbol->name : std::string(kNoName);
}

Code SizeNames::resolve(const Column& column, bool in_constructor) {
  const Hole& first = column[0];
  const bool is_same = std::ranges::all_of(column, [&](const Hole& hole) { return same_hole(hole, first); });
  if (is_same && first.literal) return *first.literal;
  if (std::ranges::any_of(column, [](const Hole& hole) { return hole.sizes.empty(); })) {
    return parameter(first.hint.empty() ? "constant" : first.hint, column, in_constructor);
  }
  std::vector<size_t> used;
  if (!first.is_list) return resolve_size(column, in_constructor, used);
  for (const Source& source : sources_) {
    if (!is_same && source.origin == Source::Origin::Param && source.list &&
        same_column(*source.list, column)) {
      return parameter(source.name, column, in_constructor);
    }
  }
  std::vector<Code> items;
  for (size_t item = 0; item < first.sizes.size(); ++item) {
    Column part = column_of(items_at(column, item));
    part[0].hint = first.hint == "axis" || first.hint == "dim" ? first.hint : "";
    items.push_back(resolve_size(part, in_constructor, used));
  }
  return tuple(items);
}

Code SizeNames::resolve_size(const Column& column, bool in_constructor, std::vector<size_t>& used) {
  const Values values = items_at(column, 0);
  if (is_uniform(values) && values[0].is_constant())
    return number_literal(integer_scalar(values[0].offset()));
  const Filter is_known = [&](const Source& source) {
    return !in_constructor || (source.origin != Source::Origin::Axis && are_fixed(source.values));
  };
  // The items of one list take different sources where they can, as in `(H, W)` for square images.
  std::optional<size_t> match;
  for (size_t n = 0; n < sources_.size(); ++n) {
    if (!is_known(sources_[n]) || sources_[n].values != values) continue;
    const bool is_sibling =
        !match || in_constructor ||
        (sources_[n].argument == sources_[*match].argument && sources_[n].origin == sources_[*match].origin);
    if (!is_sibling) break;
    match = n;
    if (std::ranges::find(used, n) == used.end()) break;
  }
  if (match) {
    used.push_back(*match);
    return use(*match, in_constructor);
  }
  std::optional<Formula> formula = substituted(values, is_known);
  if (!formula) formula = fit(values, is_known);
  if (formula) return print(*formula, in_constructor);
  ensure(functions_[0] != context_.module.top, "the top's inputs give every symbol");
  const Atom* symbol = is_uniform(values) ? values[0].as_atom() : nullptr;
  const std::string& name = symbol != nullptr && symbol->is_name() ? symbol->name : column[0].hint;
  return parameter(name.empty() ? (column[0].literal ? "constant" : "size") : name, column, in_constructor);
}

std::optional<SizeNames::Formula> SizeNames::substituted(const Values& values, const Filter& filter) const {
  if (!is_uniform(values)) return std::nullopt;
  bool is_complete = true;
  const Formula formula = substitute(values[0], [&](const Atom& atom) -> std::optional<Dim> {
    if (!atom.is_name()) return std::nullopt;
    const Values symbol(values.size(), Dim(atom));
    for (size_t n = 0; n < sources_.size(); ++n) {
      if (filter(sources_[n]) && sources_[n].values == symbol) return source_symbol(n);
    }
    is_complete = false;
    return std::nullopt;
  });
  return is_complete ? std::optional(formula) : std::nullopt;
}

std::optional<SizeNames::Formula> SizeNames::fit(const Values& values, const Filter& filter) const {
  constexpr int64_t kLargest = 1 << 24;  // So that no product overflows.
  const auto is_modest = [](const Dim& size) {
    const auto is_small = [](int64_t number) { return number > -kLargest && number < kLargest; };
    return is_small(size.offset()) && std::ranges::all_of(size.terms(), is_small, &Monomial::coefficient);
  };
  std::vector<Candidate> candidates;
  for (size_t n = 0; n < sources_.size(); ++n) {
    const Values& own = sources_[n].values;
    const bool is_new = std::ranges::find(candidates, own, &Candidate::values) == candidates.end();
    if (filter(sources_[n]) && is_new && !(is_uniform(own) && are_fixed(own)) &&
        std::ranges::all_of(own, is_modest)) {
      candidates.push_back({source_symbol(n), own});
    }
  }
  return std::ranges::all_of(values, is_modest) ? search(candidates, values) : std::nullopt;
}

Code SizeNames::print(const Formula& formula, bool in_constructor) {
  return size_code(formula, [&](const Atom& atom) {
    if (atom.is_name()) return use(std::stoul(atom.name), in_constructor);
    return size_operation(atom, !context_.dialect.size, context_.dialect,
                          [&](const Dim& part) { return print(part, in_constructor); });
  });
}

Code SizeNames::use(size_t position, bool in_constructor) {
  Source& source = sources_[position];
  if (!in_constructor && source.variable.empty()) {
    if (source.origin == Source::Origin::Axis) source.variable = new_variable(source.name);
    if (source.origin == Source::Origin::Dimension && !source.list) derive(source);
  }
  if (!in_constructor && !source.variable.empty()) return {source.variable};
  if (!source.list) return parameter(source.name, column_of(source.values), in_constructor);
  return {fmt::format("{}[{}]", parameter(source.name, *source.list, in_constructor).text, source.position)};
}

void SizeNames::derive(Source& dimension) {
  std::optional<Code> code;
  if (functions_[0] == context_.module.top) {
    const std::vector<arrays::SizeSource> symbols = arrays::size_sources(function(0));
    const arrays::SizeSource& symbol =
        *std::ranges::find(symbols, dimension.name, &arrays::SizeSource::symbol);
    const auto in_sources = [&](const Dim& size) {
      return *substituted({size}, [](const Source&) { return true; });
    };
    const Dim axis = source_symbol(static_cast<size_t>(&dimension - sources_.data()) - 1);
    code = print(floor_div(axis - in_sources(symbol.rest), in_sources(symbol.slope)), false);
  } else if (const auto formula = fit(dimension.values, [](const Source& source) {
               return source.origin == Source::Origin::Axis;
             })) {
    code = print(*formula, false);
  }
  if (!code) return;
  dimension.variable = new_variable(dimension.name);
  derived_ += fmt::format("{} = {}\n", dimension.variable, code->text);
}

Code SizeNames::parameter(const std::string& name, const Column& values, bool in_constructor) {
  auto found = std::ranges::find_if(parameters_, [&](const Parameter& known) {
    return known.wanted == name && same_column(known.values, values);
  });
  if (found == parameters_.end()) {
    const bool is_fixed = std::ranges::all_of(values, [](const Hole& hole) { return are_fixed(hole.sizes); });
    parameters_.push_back(
        {name, new_variable(name), values, is_fixed && context_.outline(functions_[0]).is_class});
    found = parameters_.end() - 1;
  }
  if (in_constructor || !found->is_constructed) return {found->name};
  if (found->attribute.empty())
    found->attribute = *attributes_.insert(attribute_name(found->name, attributes_)).first;
  return {"self." + found->attribute};
}

std::string SizeNames::new_variable(const std::string& wanted) {
  return *taken_.insert(variable_name(wanted, taken_)).first;
}

std::string SizeNames::definitions() const {
  std::string lines;
  for (const arrays::Port& port : function(0).arguments) {
    if (port.incoming == kNone) continue;
    const Code tensor{draft_.arguments.at(port.incoming)};
    std::vector<Code> axes(function(0).value(port.incoming).shape.size(), {"_"});
    std::vector<std::string> singles;
    for (const Source& source : sources_) {
      if (source.argument != port.incoming || source.variable.empty()) continue;
      axes[source.position] = {source.variable};
      singles.push_back(source.variable + " = " + context_.dialect.axis_size(tensor, source.position).text);
    }
    if (singles.size() > 1 && !context_.dialect.size)
      singles = {listed(axes) + " = " + tensor.text + ".shape"};
    for (const std::string& line : singles) lines += line + "\n";
  }
  return lines + derived_;
}

}  // namespace hdfg::python
