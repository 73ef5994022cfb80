// The part of Elaborator that turns calls into Call nodes, mapped over the indices around them.
#include <algorithm>
#include <utility>

#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/signature.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

constexpr size_t kMaxMappedAxes = 16;

/// Whether evaluating the term where the statement does not could read outside a tensor or a list.
bool needs_guard(const Term& term, const Builder& builder) {
  if (builder.identify(term) != kNone) return false;
  return contains(term.expr, Op::Read) ||
         (contains(term.expr, Op::Pick) && !std::ranges::all_of(free_indices(term.expr), is_axis_index));
}

Shape sizes_of(const std::vector<Range>& box) {
  Shape sizes;
  for (const Range& range : box) sizes.push_back(*as_dim(range.end));
  return sizes;
}

void prepend(Shape& shape, const Shape& leading) {
  shape.insert(shape.begin(), leading.begin(), leading.end());
}

/// The entry of a mapped tensor that belongs to the current indices.
Term entry_of(ValueId id, DType type, const Mapping& mapping, const std::vector<Expr>& subscripts,
              Shape shape) {
  std::vector<Expr> position = mapping.position();
  position.insert(position.end(), subscripts.begin(), subscripts.end());
  return stored_term(read(id, type, std::move(position)), std::move(shape));
}

}  // namespace

Mapping Elaborator::mapping_for(std::span<const Term> terms, bool is_guarded) const {
  std::set<std::string> wanted = is_guarded ? guard_indices(where_) : std::set<std::string>();
  for (const Term& term : terms) {
    if (where_ != nullptr) wanted.merge(free_indices(term.expr));
  }
  return {where_, std::move(wanted), builder_};
}

void Elaborator::defer(Mapping mapping, std::function<void()> emit) {
  deferred_.push_back({std::move(mapping), std::move(emit)});
  emit_ready();
}

void Elaborator::emit_ready() {
  for (Deferred& work : std::exchange(deferred_, {})) {
    if (work.mapping.is_ready()) {
      work.emit();
    } else {
      deferred_.push_back(std::move(work));
    }
  }
}

ValueId Elaborator::tabulate(const Term& term, const Mapping& mapping, bool is_guarded,
                             const std::string& name, const Location& at) {
  const std::vector<Range> box = mapping.box();
  Term boxed = term;
  boxed.expr = mapping.localize(term.expr);
  if (const ValueId same = builder_.identify(boxed, box); same != kNone) return same;
  if (is_guarded) boxed.expr = select(mapping.localize(mapping.guard()), boxed.expr, zero(boxed.expr->type));
  Shape shape = term.shape;
  prepend(shape, sizes_of(box));
  const ValueId table = builder_.add_value(name, term.type, std::move(shape));
  builder_.define(table, boxed, box, at);
  return table;
}

Term Elaborator::subscript_expression(const Syntax& syntax) {
  const Syntax& written = syntax.args[0];
  const Term base = value(written);
  const Part part = select_part(syntax, base.shape, false);
  const std::optional<Sizes> sizes = constant_sizes(base.shape);
  const bool is_list = written.is(Form::List) || written.is(Form::Comprehension);
  Term result;
  if (const ValueId whole = builder_.identify(base); whole != kNone) {
    result = stored_term(read(whole, base.type, part.subscripts), part.shape);
  } else if (is_list && base.shape.size() == 1 && base.expr->op == Op::Pick && base.shape[0] != 1 &&
             !part.subscripts.empty()) {
    result = {pick(part.subscripts[0], {base.expr->args.begin() + 1, base.expr->args.end()}), base.type,
              part.shape};
  } else if (sizes && element_count(*sizes) <= kMaxSettingSize &&
             (is_list || !contains(base.expr, Op::Read))) {
    List list{base.expr->type, *sizes, {}};
    for (int64_t offset = 0; offset < element_count(*sizes); ++offset)
      list.elements.push_back(element_at(base.expr, position_of(offset, *sizes)));
    result = {read_list(list, part.subscripts), base.type, part.shape};
  } else {
    // Untyped and `f16` values are held as they are computed, so that subscripting them rounds nothing.
    const Term held{base.expr, base.expr->type, base.shape};
    const bool is_guarded = needs_guard(held, builder_);
    const Mapping mapping = mapping_for({&held, 1}, is_guarded);
    const ValueId table = builder_.add_value("value", held.type, held.shape);
    if (builder_.unknown_in(held.expr).empty()) builder_.promise(table);
    defer(mapping, [=, this, at = syntax.at] {
      const std::vector<Range> box = mapping.box();
      prepend(builder_.graph().value(table).shape, sizes_of(box));
      const Expr guard = is_guarded ? mapping.guard() : boolean(true);
      builder_.define(table,
                      {mapping.localize(select(guard, held.expr, zero(held.type))), held.type, held.shape},
                      box, at);
    });
    result = entry_of(table, held.type, mapping, part.subscripts, part.shape);
    result.type = base.type;
  }
  result.untyped = base.untyped;
  return result;
}

Term Elaborator::state_argument(const Syntax& syntax, const Declaration& declared) {
  const Syntax* name = tensor_name(syntax);
  const Binding* binding = name != nullptr ? lookup(name->text) : nullptr;
  if (name != nullptr && binding == nullptr) fail_unknown(*name);
  const auto* tensor = std::get_if<TensorBinding>(binding);
  if (tensor == nullptr || tensor->kind == Kind::Input || is_param(tensor->kind)) {
    throw Error(syntax.at, "'{}' is state, so it takes a tensor that can be written, or a part of one{}",
                declared.name,
                binding != nullptr ? fmt::format(", but '{}' is {}", name->text, role_of(*binding)) : "");
  }
  if (!may_change_state_) throw Error(syntax.at, "a call with state needs a statement of its own");
  if (!state_arguments_.insert(name->text).second)
    throw Error(syntax.at, "'{}' is passed as state twice in one statement", name->text);
  for (const Syntax& target : statement_ != nullptr ? statement_->targets : std::span<const Syntax>()) {
    if (tensor_name(target)->text == name->text)
      throw Error(syntax.at, "'{}' is passed as state, so it cannot also be the statement's target",
                  name->text);
  }
  for (const Index* index : statement_indices_) {
    const auto stands_alone = [&](const Syntax& item) {
      const Syntax& inner = item.is(Form::Spread) ? item.args[0] : item;
      return inner.is(Form::Name) && inner.text == index->name;
    };
    if (std::ranges::any_of(syntax.args, stands_alone)) continue;
    throw Error(
        syntax.at,
        "every instance needs state of its own, so the index '{}' must stand alone as a subscript of '{}'",
        index->name, name->text);
  }
  const Part part = syntax.is(Form::Subscript) ? select_part(syntax, tensor->shape, true)
                                               : Part{whole_axes(tensor->shape), tensor->shape};
  state_writes_.emplace_back(Target{&syntax, name->text, part}, Term{});
  return tensor_element(*tensor, *name, part);
}

void Elaborator::check_stateful_call(const Syntax& syntax, const ComponentRef& callee) const {
  if (!may_change_state_)
    throw Error(syntax.at, "'{}' has state, so its call needs a statement of its own", callee.name());
  for (const Enclosure* link : chain_of(where_)) {
    if (link->index == nullptr || link->index->reduces) {
      throw Error(syntax.at,
                  "'{}' has state, so it cannot be called inside a reduction or a conditional expression",
                  callee.name());
    }
    if (!link->index->is_rectangular(builder_)) {
      throw Error(link->index->at, "'{}' has state, so the range of '{}' must be rectangular", callee.name(),
                  link->index->name);
    }
  }
}

std::vector<Term> Elaborator::call(const Syntax& syntax, const ComponentRef& callee) {
  if (frame_.scope_of(syntax) == nullptr) {
    throw Error(syntax.at,
                "a component cannot be called in a declaration, a requirement or a list's 'for'; call '{}' "
                "in the body",
                callee.name());
  }
  const std::string scope = *frame_.scope_of(syntax);
  Instantiator& instantiator = frame_.instantiator();
  const Survey& survey = instantiator.survey_of(*callee.definition);
  const MatchedArguments matched = match_arguments(syntax, callee, survey);

  Actuals actuals{{}, {callee.module}};
  std::vector<size_t> writes;
  for (const auto& [declared, given] : matched.declared) {
    if (declared->holds != Declaration::Holds::Numbers) {
      actuals.scope.names.emplace(declared->name, word(*declared, *given[0]));
      continue;
    }
    Actuals::Tensors& tensors = actuals.tensors[declared] = {{}, given[0]->at};
    for (const Syntax* argument : given) {
      const bool is_passed_on =
          declared->is_variadic && argument->is(Form::Spread) && argument->args[0].is(Form::Name);
      if (const auto* variadic =
              is_passed_on ? std::get_if<VariadicBinding>(lookup(argument->args[0].text)) : nullptr) {
        for (const ValueId input : variadic->values) tensors.terms.push_back(builder_.whole(input));
      } else if (declared->kind == Kind::State) {
        tensors.terms.push_back(state_argument(*argument, *declared));
        writes.push_back(state_writes_.size() - 1);
      } else {
        tensors.terms.push_back(plain_value(*argument));
      }
    }
  }
  for (const Syntax* keyword : matched.dimensions) {
    std::string what = fmt::format("the dimension '{}'", keyword->text);
    const bool is_pack = survey.packs.contains(keyword->text);
    const Shape given = is_pack ? sizes(keyword->args[0], what) : Shape{size(keyword->args[0], what)};
    for (const Dim& each : given) builder_.require_size(each, keyword->at, [&] { return what; });
    actuals.scope.bind_dimension(keyword->text, is_pack ? vector_list(given) : scalar_list(given[0]));
  }
  for (const Syntax* keyword : matched.types) {
    const std::optional<DType> type = scope_->find_type(dotted_name(keyword->args[0]));
    if (!type) throw Error(keyword->args[0].at, "'{}' takes a type, such as f32", keyword->text);
    actuals.scope.types.emplace(keyword->text, *type);
  }

  BoundCall bound = bind_call(*this, callee, std::move(actuals), syntax.at);
  const Specialisation& made =
      instantiator.specialise(std::move(bound.request), join_scope(frame_.path(), scope), syntax.at);
  frame_.traits().add(made.traits);
  if (made.traits.has_state) check_stateful_call(syntax, callee);
  for (auto spent = made.spent_inputs.rbegin(); spent != made.spent_inputs.rend(); ++spent)
    bound.terms.erase(bound.terms.begin() + static_cast<std::ptrdiff_t>(*spent));
  return instance_results(made, std::move(bound.terms), writes, scope, syntax.at);
}

std::vector<Term> Elaborator::instance_results(const Specialisation& made, std::vector<Term> arguments,
                                               const std::vector<size_t>& writes, const std::string& scope,
                                               const Location& at) {
  const Graph& callee = *made.graph;
  const bool may_be_skipped = as_bool(mapping_for(arguments, true).guard()) != true;
  const bool is_guarded = may_be_skipped && frame_.instantiator().can_fail(callee);
  std::vector<std::pair<Mapping, bool>> inputs;
  std::set<std::string> wanted;
  bool is_known = !made.traits.has_state;
  if (is_guarded) arguments.push_back(untyped_term(mapping_for(arguments, true).guard()));
  for (const Term& argument : arguments) {
    const bool guards_reads =
        may_be_skipped && needs_guard(argument, builder_) && !(is_guarded && &argument == &arguments.back());
    const Mapping& own = inputs.emplace_back(mapping_for({&argument, 1}, guards_reads), guards_reads).first;
    for (const Index* index : own.indices()) wanted.insert(index->range.index);
    is_known = is_known && builder_.unknown_in(argument.expr).empty();
  }
  for (const Index* index : statement_indices_) {
    if (made.traits.has_state) wanted.insert(index->range.index);
  }
  const Mapping mapping(where_, std::move(wanted), builder_);
  if (mapping.indices().size() > kMaxMappedAxes)
    throw Error(at, "a call can be mapped over at most {} indices", kMaxMappedAxes);

  Node node{.op = Call{.callee = made.graph, .guarded = is_guarded}, .name = scope, .at = at};
  std::vector<std::string> names;
  std::vector<Term> results(made.outputs.size());
  auto write = writes.begin();
  for (const Port& port : callee.arguments) {
    if (port.incoming != kNone) names.push_back(port.name);
    if (port.outgoing == kNone) continue;
    const Value& inner = callee.value(port.outgoing);
    const ValueId result =
        node.outputs.emplace_back(builder_.add_value(join_scope(scope, port.name), inner.type, inner.shape));
    builder_.graph().value(result).alias = port.name;
    if (is_known) builder_.promise(result);
    unnamed_results_.insert(result);
    const auto position =
        std::ranges::find(made.outputs, port.name, &KnownOutput::name) - made.outputs.begin();
    (port.kind == Kind::State ? state_writes_[*write++].second : results[static_cast<size_t>(position)]) =
        entry_of(result, inner.type, mapping, whole_axes(inner.shape), inner.shape);
  }
  if (is_guarded) names.emplace_back("runs");
  for (size_t n = 0; n < results.size(); ++n) {
    if (made.outputs[n].elements) results[n] = list_term(*made.outputs[n].elements);
  }
  const bool has_told_all = node.outputs.empty() && !results.empty();
  if (has_told_all && !made.traits.has_state && variables_of(callee).empty() &&
      !frame_.instantiator().can_fail(callee))
    return results;

  defer(mapping, [=, this]() mutable {
    Call& call = *node.as<Call>();
    const std::vector<Range> box = mapping.box();
    for (const Range& range : box) call.axes.push_back({range.index, *as_dim(range.end)});
    for (const ValueId result : node.outputs) prepend(builder_.graph().value(result).shape, sizes_of(box));
    for (size_t n = 0; n < arguments.size(); ++n) {
      const auto& [own, guards_reads] = inputs[n];
      node.inputs.push_back(tabulate(arguments[n], own, guards_reads, join_scope(scope, names[n]), at));
      uint32_t& axes = call.mapped.emplace_back(0);
      for (const Index* index : own.indices())
        axes |= 1U << (std::ranges::find(mapping.indices(), index) - mapping.indices().begin());
    }
    builder_.emit(std::move(node));
  });
  return results;
}

}  // namespace hdfg::instantiation
