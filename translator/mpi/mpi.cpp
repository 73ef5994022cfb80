#include "translator/mpi/mpi.h"

#include <climits>

#include "hdfg/passes/given_values.h"
#include "hdfg/passes/passes.h"
#include "hdfg/passes/store_conditions.h"
#include "hdfg/verify.h"
#include "translator/cpp/pipeline.h"
#include "translator/cpp/runtime_header.h"
#include "translator/loops/verify.h"
#include "translator/mpi/overlap.h"
#include "translator/mpi/rank_report.h"
#include "translator/mpi/splits.h"
#include "translator/mpi/writers.h"

namespace hdfg::mpi {
namespace {

using namespace loops;

/// The passes from this one on arrange memory, and so run on a rank's own graph.
constexpr std::string_view kFirstLocalPass = "channels-last";

Program whole_graph(const Program& flat, TranslateOptions options) {
  options.disabled_passes.insert(options.disabled_passes.end(),
                                 {"channels-last", "inline-padding", "narrow-factors"});
  const Program rewritten = cpp::rewritten(store_conditions(flat), options);
  // Gathering has turned updates into choices, whose bases are often plain copies.
  return with_wraps_as_choices(options.optimize ? remove_dead_code(forward_views(rewritten)) : rewritten);
}

Module interface_of(const Module& module, const Distributed& distributed,
                    const std::vector<std::string>& symbols) {
  Module interface { .doc = module.doc, .symbols = symbols, .failures = module.failures };
  for (Buffer buffer : module.buffers) {
    if (buffer.storage > Storage::State) continue;
    const Layout& layout = distributed.ports.at(buffer.name);
    std::ranges::transform(layout, buffer.shape.begin(), &Span::size);
    interface.add(std::move(buffer));
  }
  return interface;
}

/// A rank keeps its own block of the initial value.
void reset_split_state(Module& module, const Program& whole, const Distributed& distributed) {
  for (const Variable& variable : variables_of(*whole.top)) {
    const Layout& layout = distributed.ports.at(variable.name);
    if (axes_of(layout) == 0) continue;
    Tensor initial = initial_state(whole, variable);
    const auto state = static_cast<BufferId>(std::ranges::find(module.buffers, variable.name, &Buffer::name) -
                                             module.buffers.begin());
    if (std::ranges::count(initial.bytes(), std::byte{0}) == std::ssize(initial.bytes())) {
      module.reset.push_back({Clear{state}});
      continue;
    }
    const BufferId all = module.add(
        {variable.name + "_initial", variable.type, variable.shape, Storage::Constant, std::move(initial)});
    const BufferId block = module.add(
        {variable.name + "_initial_block", variable.type, module.buffer(state).shape, Storage::Prepared});
    append(module.setup, statements_of({variable.name, variable.type, layout_of(variable.shape), layout}, 0,
                                       all, block, module));
    module.reset.push_back({Copy{state, block}});
  }
}

}  // namespace

std::set<Dim> transferred_sizes(const Distributed& distributed) {
  std::set<Dim> sizes;
  const auto add = [&](const Layout& layout) {
    for (const Span& span : layout) sizes.insert(span.size);
  };
  for (const auto& [name, layout] : distributed.ports) add(layout);
  for (const Transfer& transfer : distributed.transfers) add(transfer.from);
  return sizes;
}

Plan plan_for_mpi(const Program& program, const TargetConfig& config, const TranslateOptions& options) {
  cpp::check_request({&program, 1}, config, options.name);
  cpp::MappedProgram mapped = cpp::flatten_to_rules(program, config, options.name);
  const Pins pins = pins_of(*mapped.program.top, options.grid);
  const Program whole = whole_graph(mapped.program, options);
  Distributed distributed = distribute(whole, grid_of(options.grid), pins);
  verify(distributed.local);
  for (const Dim& size : transferred_sizes(distributed)) {
    if (size.constant().value_or(0) > INT_MAX)
      throw Error({}, "an axis of {} elements is more than MPI can count", size.offset());
  }
  if (options.tell) options.tell(placement_notes(distributed, pins.empty()));

  TranslateOptions later = options;
  later.disabled_passes.emplace_back("order-for-memory");
  mapped.program = cpp::rewritten_from(kFirstLocalPass, distributed.local, later);
  Machine machine = cpp::machine_for(config, options);
  machine.proven = distributed.proven;
  for (const auto& [name, layout] : distributed.ports) {
    if (axes_of(layout) != 0) machine.reset_elsewhere.insert(name);
  }
  machine.is_transfer = [&](const Graph& callee) { return distributed.transfer_of.contains(&callee); };
  machine.transfer = [&](Module& module, const Graph& callee, BufferId from, BufferId to) {
    // A failure leaves the run function while transfers are under way, so they cannot use its variables.
    for (const BufferId id : {from, to}) {
      if (module.buffer(id).storage == Storage::Cell) module.buffer(id).storage = Storage::Scratch;
    }
    const size_t number = distributed.transfer_of.at(&callee);
    return statements_of(distributed.transfers[number], number, from, to, module);
  };
  auto [module, entries] = cpp::lowered_on(machine, {&mapped, 1}, options);
  reset_split_state(module, whole, distributed);
  if (options.optimize) overlap_transfers(module, distributed.transfers);
  agree_on_failures(module, /*may_fail_at_once=*/!whole.symbols.empty());
  loops::verify(module);
  Entry entry = entries.front();
  entry.symbols = whole.symbols;
  entry.end = module.run.size();
  Module interface = interface_of(module, distributed, whole.symbols);
  return {std::move(distributed), std::move(module), std::move(entry), std::move(interface)};
}

std::vector<OutputFile> write_mpi(const Plan& plan, const TargetConfig& config, const std::string& name) {
  cpp::Constants constants = cpp::place_constants(plan.module);
  const bool has_weights = constants.has_file();
  cpp::WrittenSource source = write_source(plan, constants, config, name);
  std::vector<OutputFile> files = {
      {name + ".h", write_header(plan, config, name, has_weights)},
      {name + ".cpp", std::move(source.text)},
      {name + ".runtime.h", cpp::write_runtime(source.runtime_files, name + ".cpp")},
      {name + ".json", write_manifest(plan, name, has_weights)}};
  if (has_weights) files.push_back({name + ".weights", "", std::move(constants.file)});
  return files;
}

}  // namespace hdfg::mpi
