#include "translator/loops/builder.h"

#include <algorithm>
#include <bit>

#include "translator/loops/bounds.h"

namespace hdfg::loops {
namespace {

/// Deeper expressions are split at a variable: compilers limit nesting, and readers do too.
constexpr int kDeepest = 12;

/// As cheap to repeat as to name.
bool is_trivial(const Expr& expr) {
  if (expr->op == Op::Read && !is_check(expr)) {
    return std::ranges::all_of(expr->args, [](const Expr& arg) { return arg->args.empty(); });
  }
  return expr->args.empty();
}

std::string name_for(const Module& module, const Expr& expr) {
  switch (expr->op) {
    case Op::Read: {
      const std::string& name = module.buffer(expr->slot).name;
      return name.substr(name.rfind('/') + 1) + "_value";
    }
    case Op::Add: return "total";
    case Op::Sub: return "difference";
    case Op::Mul: return "product";
    case Op::Div:
    case Op::FloorDiv: return "quotient";
    case Op::Cast: return "converted";
    case Op::Select: return "chosen";
    default: return expr->type == DType::Bool ? "holds" : fmt::format("{}_value", info(expr->op).name);
  }
}

bool reads_buffer(const Expr& root, BufferId buffer) {
  bool found = false;
  visit(root, [&](const Expr& expr) { found = found || (expr->op == Op::Read && expr->slot == buffer); });
  return found;
}

}  // namespace

Builder::Builder(Module& module, const Machine& machine, Facts facts)
    : module(module), machine(machine), planner(module, machine), scopes_{{std::move(facts)}} {}

void Builder::start_nest(BufferId reread) {
  reread_ = reread;
  scopes_.back().floor = scopes_.size() - 1;
  scopes_.back().named.clear();
}

Expr Builder::value(const Expr& expr) {
  const Expr root = intern(expr);
  count_uses({&root, 1});
  return lower(root);
}

void Builder::store(const Expr& target, const Expr& value) {
  const Expr place = intern(target);
  std::vector<Expr> roots = place->args;
  roots.push_back(intern(value));
  count_uses(roots);
  const Expr lowered_place = lower_arguments(place);
  const Expr lowered = lower(roots.back());
  const bool is_variable = module.buffer(target->slot).storage == Storage::Local;
  add(is_variable ? Statement{Declare{target->slot, lowered}} : Statement{Store{lowered_place, lowered}});
}

Range Builder::bounds(const Range& range) {
  const auto fixed = [&](std::string name, const Expr& bound) {
    return as_dim(bound) ? bound : named(std::move(name), value(bound), false);
  };
  const Expr begin = fixed("begin", range.begin);
  return {range.index, begin, fixed("end", range.end)};
}

Body Builder::nested(bool is_loop, const Fill& fill) {
  const Scope& outer = scopes_.back();
  scopes_.push_back({outer.facts, outer.vector_index, outer.worker, outer.floor, is_loop});
  fill();
  Body body = finish();
  scopes_.pop_back();
  return body;
}

Body Builder::repeated(const Fill& fill) { return nested(true, fill); }

void Builder::enter(const Range& range) {
  scopes_.back().facts.enter(range);
  scopes_.back().indices.insert(range.index);
  planner.note(range);
}

void Builder::loops(std::span<const Range> ranges, const Fill& fill) {
  if (ranges.empty()) return fill();
  Range lowered = bounds(ranges.front());
  Body body = repeated([&] {
    enter(ranges.front());
    loops(ranges.subspan(1), fill);
  });
  if (!body.empty()) add({For{std::move(lowered), std::move(body)}});
}

Body Builder::on_lanes(const Range& range, const Fill& fill) {
  return repeated([&] {
    enter(range);
    scopes_.back().vector_index = range.index;
    fill();
  });
}

void Builder::vector_loop(const Lanes& lanes, const Fill& fill) {
  Lanes lowered{bounds(lanes.range), lanes.widest, lanes.parts};
  add({VectorFor{std::move(lowered), on_lanes(lanes.range, fill)}});
}

void Builder::when(const Expr& condition, const Fill& fill) {
  if (facts().decide(condition) == true) return fill();
  Expr lowered = value(condition);
  Body body = nested(false, [&] {
    scopes_.back().facts.assume(condition);
    fill();
  });
  add({If{std::move(lowered), std::move(body), {}}});
}

void Builder::provide(BufferId buffer) {
  constexpr int64_t kCacheLine = 64;
  const Buffer own = module.buffer(buffer);
  if (own.shape.empty()) {
    module.buffer(buffer).storage = Storage::Local;
    return;
  }
  const std::string& worker = scopes_.back().worker;
  module.buffer(buffer).storage = worker.empty() ? Storage::Scratch : Storage::Slice;
  if (worker.empty()) return;
  // No two workers write to one cache line.
  const int64_t unit = kCacheLine / static_cast<int64_t>(byte_size(own.type));
  const Dim stride = floor_div(product(own.shape) + unit - 1, unit) * unit;
  const BufferId whole =
      module.add({own.name + "_per_worker", own.type, {Dim::index(kWorkers), stride}, Storage::Scratch});
  add({Slice{buffer, whole, Dim::index(worker) * stride}});
}

/// Equal subexpressions become one node, which lives as long as the builder.
Expr Builder::intern(const Expr& root) {
  std::unordered_map<const Expr::Node*, Expr> done;
  const auto step = [&](const auto& self, const Expr& expr) -> Expr {
    if (const auto found = done.find(expr.id()); found != done.end()) return found->second;
    Expr::Node node = *expr;
    std::vector<const Expr::Node*> ids;
    for (Expr& arg : node.args) {
      arg = self(self, arg);
      ids.push_back(arg.id());
    }
    const std::array bits{static_cast<uint64_t>(node.value.integer), std::bit_cast<uint64_t>(node.value.real),
                          std::bit_cast<uint64_t>(node.value.imag)};
    Key key{node.op, node.type, node.slot, node.reduction, node.indices, std::move(ids), node.poly, bits};
    const Expr unique = interned_.try_emplace(std::move(key), std::move(node)).first->second;
    return done.emplace(expr.id(), unique).first->second;
  };
  return step(step, root);
}

void Builder::count_uses(std::span<const Expr> roots) {
  std::unordered_set<const Expr::Node*> seen;
  const auto step = [&](const auto& self, const Expr& expr) -> void {
    if (!seen.insert(expr.id()).second) {
      shared_.insert(expr.id());
      return;
    }
    for (const Expr& arg : expr->args) self(self, arg);
    // An element that each side of a choice reads once is not worth a variable.
    if (expr->op != Op::Select) return;
    for (const Expr& a : expr->args[1]->args) {
      if (is_trivial(a) && std::ranges::count(expr->args[2]->args, a.id(), &Expr::id) == 1 &&
          a->op == Op::Read)
        shared_.erase(a.id());
    }
  };
  for (const Expr& root : roots) step(step, root);
}

bool Builder::varies(const Expr& expr) { return planner.varies(expr, scopes_.back().vector_index); }

Expr Builder::lower(const Expr& expr) {
  if (expr->args.empty()) return expr;
  for (size_t level = scopes_.size(); level-- > scopes_.back().floor;) {
    const auto found = scopes_[level].named.find(expr.id());
    if (found != scopes_[level].named.end()) return found->second;
  }
  const std::optional<size_t> level = outer_scope_for(expr);
  const auto first_skipped = scopes_.begin() + static_cast<ptrdiff_t>(level.value_or(scopes_.size() - 1)) + 1;
  std::vector<Scope> skipped(std::make_move_iterator(first_skipped), std::make_move_iterator(scopes_.end()));
  scopes_.erase(first_skipped, scopes_.end());

  Expr lowered = lower_here(expr);
  const bool is_repeated = shared_.contains(expr.id()) && (!is_trivial(lowered) || varies(expr));
  if (!is_check(expr) && (level || is_repeated || lowered->depth > kDeepest)) {
    lowered = named(name_for(module, expr), lowered, varies(expr));
  }
  scopes_.back().named.emplace(expr.id(), lowered);
  scopes_.insert(scopes_.end(), std::make_move_iterator(skipped.begin()),
                 std::make_move_iterator(skipped.end()));
  return lowered;
}

/// The scope just outside the outermost loop that changes nothing in `expr`, and from which it is safe.
std::optional<size_t> Builder::outer_scope_for(const Expr& expr) {
  const bool is_cheap = is_trivial(expr) || (expr->op == Op::Cast && is_trivial(expr->args[0]));
  if (!machine.schedules || is_cheap) return std::nullopt;
  const std::set<std::string>& indices = planner.indices_of(expr);
  const auto is_used = [&](const std::string& index) { return indices.contains(index); };
  size_t level = scopes_.size() - 1;
  while (level > scopes_.back().floor && std::ranges::none_of(scopes_[level].indices, is_used)) --level;
  for (; level + 1 < scopes_.size(); ++level) {
    if (scopes_[level + 1].is_loop && !reads_buffer(expr, reread_) &&
        is_safe(module, expr, scopes_[level].facts))
      return level;
  }
  return std::nullopt;
}

Expr Builder::lower_here(const Expr& expr) {
  // A vector that a routine gives is read with its lanes' index, so that what uses it is seen to vary.
  if (expr->op == Op::Read && !is_check(expr) && module.buffer(expr->slot).is_vector)
    return read(expr->slot, expr->type, {});
  switch (expr->op) {
    case Op::Reduce: return gives_index(expr->reduction) ? lower_search(expr) : lower_reduction(expr);
    case Op::Select:
    case Op::And:
    case Op::Or: return varies(expr->args[0]) ? lower_arguments(expr) : lower_choice(expr);
    default: return is_check(expr) ? lower_check(expr) : lower_arguments(expr);
  }
}

Expr Builder::lower_arguments(const Expr& expr) {
  std::vector<Expr> args;
  args.reserve(expr->args.size());
  for (const Expr& arg : expr->args) args.push_back(lower(arg));
  return with_args(expr, std::move(args));
}

Expr Builder::lower_check(const Expr& check) {
  Expr subscript = named("position", lower(check->args[0]), false);
  add({Require{is_within(subscript, check->args[1]), failure_of(check)}});
  return subscript;
}

/// A choice that is the same in all lanes computes only the side that it takes.
Expr Builder::lower_choice(const Expr& expr) {
  const Expr condition = lower(expr->args[0]);
  std::array<Expr, 2> sides = {expr->args[1], expr->args.back()};
  if (expr->op == Op::And) sides[1] = boolean(false);
  if (expr->op == Op::Or) sides[0] = boolean(true);
  std::array<Body, 2> bodies;
  for (const size_t side : {0, 1}) {
    bodies[side] = nested(false, [&] {
      scopes_.back().facts.assume(expr->args[0], side == 0);
      sides[side] = lower(sides[side]);
    });
  }
  if (bodies[0].empty() && bodies[1].empty()) {
    if (expr->op == Op::Select || varies(expr)) return select(condition, sides[0], sides[1]);
    return apply(expr->op, {condition, sides[expr->op == Op::And ? 0 : 1]});
  }
  // The variable starts as a side that is a constant, which then needs no branch.
  const size_t plain = sides[1]->op == Op::Const ? 1 : 0;
  const Expr initial = sides[plain]->op == Op::Const ? sides[plain] : zero(expr->type);
  Expr result = declare(name_for(module, expr), initial, varies(expr), true);
  for (const size_t side : {0, 1}) {
    if (sides[side] != initial) bodies[side].push_back({Store{result, sides[side]}});
  }
  add({If{condition, std::move(bodies[0]), std::move(bodies[1])}});
  return result;
}

Expr Builder::declare(std::string name, const Expr& value, bool is_vector, bool is_mutable) {
  const BufferId local = module.add({std::move(name), value->type, {}, Storage::Local, {}, is_vector});
  add({Declare{local, value, is_mutable}});
  return read(local, value->type, {});
}

/// A variable that holds `value`, unless it is one already, or reads nothing.
Expr Builder::named(std::string name, const Expr& value, bool is_vector) {
  const bool is_plain =
      value->op == Op::Read ? module.buffer(value->slot).storage == Storage::Local : value->args.empty();
  return is_plain ? value : declare(std::move(name), value, is_vector);
}

}  // namespace hdfg::loops
