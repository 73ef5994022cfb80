#include "translator/mpi/overlap.h"

#include <algorithm>

namespace hdfg::mpi {
namespace {

using namespace loops;

constexpr const char* kTransfersFile = "transfers.h";

Argument grid_argument() { return {Dim::index(kPlatform)}; }

Argument span_argument(const Span& span) {
  if (span.is_whole()) return {Record{{"Whole"}, {{span.size}}}};
  const Argument axes{Dim(span.axes), "axes"};
  if (span.is_plain()) return {Record{{"Split"}, {{span.size}, axes}}};
  constexpr std::array kNames = {"WithHalo", "Head", "Tail"};
  return {Record{{kNames[static_cast<size_t>(span.part)]},
                 {{span.size}, axes, {span.length}, {span.scale, "scale"}, {span.low}, {span.high}}}};
}

bool calls(const Statement& statement, std::string_view prefix) {
  const auto* routine = statement.as<Routine>();
  return routine != nullptr && routine->file == kTransfersFile && routine->callee.name.starts_with(prefix);
}

std::vector<Body*> bodies_in(Statement& statement) {
  if (auto* loop = std::get_if<For>(&statement.op)) return {&loop->body};
  if (auto* branch = std::get_if<If>(&statement.op)) return {&branch->then, &branch->otherwise};
  return {};
}

class Overlapper {
 public:
  Overlapper(const Module& module, std::span<const Transfer> transfers)
      : module_(module), transfers_(transfers) {}

  void arrange(Body& body) const {
    for (Statement& statement : body) {
      for (Body* held : bodies_in(statement)) arrange(*held);
    }
    for (auto start = body.begin(); start != body.end(); ++start) {
      if (calls(*start, "start")) std::rotate(earliest(body, start), start, start + 1);
    }
    for (auto wait = body.end(); wait-- != body.begin();) {
      if (calls(*wait, "wait")) std::rotate(wait, wait + 1, latest(body, wait));
      if (wait == body.begin()) break;
    }
  }

 private:
  [[nodiscard]] bool can_pass(const BufferUses& moving, const Statement& other) const {
    bool leaves = other.as<Require>() != nullptr;
    for (const Body* held : bodies_of(other))
      leaves = leaves || (!held->empty() && held->front().as<Break>() != nullptr);
    const BufferUses uses = uses_of(module_, {other});
    const auto clashes = [&](BufferId id) {
      return uses.written.contains(id) || (moving.written.contains(id) && uses.all.contains(id));
    };
    return !leaves && std::ranges::none_of(moving.all, clashes);
  }

  /// A large tensor starts one kernel ahead, since it takes memory from then on.
  [[nodiscard]] Body::iterator earliest(Body& body, Body::iterator start) const {
    const auto number = static_cast<size_t>(std::get<Dim>(start->as<Routine>()->arguments[1].value).offset());
    const Layout& wanted = transfers_[number].to;
    const bool is_thin =
        std::ranges::any_of(wanted, [](const Span& span) { return span.part != Span::Part::Block; });
    const BufferUses uses = uses_of(module_, {*start});
    auto place = start;
    for (int passed = 0; place != body.begin() && can_pass(uses, place[-1]); --place) {
      const bool is_work = place[-1].as<Comment>() == nullptr && place[-1].as<Routine>() == nullptr;
      if (is_work && passed++ > 0 && !is_thin) break;
    }
    while (place != start && calls(*place, "start")) ++place;
    return place;
  }

  [[nodiscard]] Body::iterator latest(Body& body, Body::iterator wait) const {
    const BufferUses uses = uses_of(module_, {*wait});
    auto place = wait + 1;
    while (place != body.end() && can_pass(uses, *place)) ++place;
    while (place[-1].as<Comment>() != nullptr) --place;
    return place;
  }

  const Module& module_;
  std::span<const Transfer> transfers_;
};

/// A test of sizes alone fails on all ranks or on none.
bool may_fail_alone(const Module& module, const Statement& statement) {
  const auto* invoke = statement.as<Invoke>();
  const auto* require = statement.as<Require>();
  return (invoke != nullptr && can_fail(module.kernels[invoke->kernel].body)) ||
         (require != nullptr && contains(require->condition, Op::Read));
}

/// Says whether a rank may have failed, unknown to the others, at the end of the body.
bool add_agreements(const Module& module, Body& body, bool is_in_doubt) {
  Body changed;
  for (Statement& statement : body) {
    if (is_in_doubt && calls(statement, "start")) {
      changed.push_back({Routine{.file = kTransfersFile,
                                 .callee = {"agree"},
                                 .arguments = {grid_argument()},
                                 .body = {},
                                 .gives_status = true}});
      is_in_doubt = false;
    }
    if (const auto* loop = statement.as<For>())
      for_each_statement(loop->body, [&](const Statement& held) {
        is_in_doubt = is_in_doubt || may_fail_alone(module, held);
      });
    const bool was_in_doubt = is_in_doubt;
    for (Body* held : bodies_in(statement))
      is_in_doubt = add_agreements(module, *held, was_in_doubt) || is_in_doubt;
    is_in_doubt = is_in_doubt || may_fail_alone(module, statement);
    changed.push_back(std::move(statement));
  }
  body = std::move(changed);
  return is_in_doubt;
}

}  // namespace

Argument layout_argument(const Layout& layout) {
  Record spans;
  for (const Span& span : layout) spans.fields.push_back(span_argument(span));
  return {std::move(spans)};
}

Body statements_of(const Transfer& transfer, size_t number, BufferId from, BufferId to,
                   const Module& module) {
  const Pointer source{from};
  const Pointer result{to, 0, true};
  const Argument label{Dim(static_cast<int64_t>(number)), "transfer"};
  Routine start{kTransfersFile,
                {"start_exchange"},
                {grid_argument(),
                 label,
                 {result},
                 layout_argument(transfer.to),
                 {source},
                 layout_argument(transfer.from)},
                {},
                {},
                {},
                {}};
  if (transfer.kind() == Transfer::Kind::OwnPart) {
    start.callee.name = "take_own_part";
    start.arguments.erase(start.arguments.begin() + 1);
    return {{std::move(start)}};
  }
  if (transfer.kind() == Transfer::Kind::Broadcast) start.callee.name = "start_broadcasts";
  if (transfer.kind() == Transfer::Kind::Reduction) {
    start.callee.name = fmt::format("start_{}", info(transfer.reduction).name);
    start.arguments = {grid_argument(),
                       label,
                       {result},
                       {source},
                       {product(module.buffer(to).shape)},
                       {Dim(transfer.reduced), "axes"}};
  }
  return {{std::move(start)},
          {Routine{.file = kTransfersFile,
                   .callee = {"wait"},
                   .arguments = {grid_argument(), label},
                   .body = {},
                   .held = {source, result}}}};
}

void overlap_transfers(Module& module, std::span<const Transfer> transfers) {
  Overlapper(module, transfers).arrange(module.run);
}

void agree_on_failures(Module& module, bool may_fail_at_once) {
  add_agreements(module, module.run, may_fail_at_once);
}

}  // namespace hdfg::mpi
