#include "translator/mpi/rank_report.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "translator/cpp/constants.h"
#include "translator/estimate/text_table.h"
#include "translator/estimate/work.h"

namespace hdfg::mpi {
namespace {

using report::count_text;
using report::text_table;
using Rows = std::vector<std::vector<std::string>>;

constexpr std::array kKindNames = {"own part", "halo", "broadcast", "redistribution", "reduction"};

std::string where(const Location& at) {
  return at.source && at.line > 0
             ? fmt::format("{}:{}", std::filesystem::path(at.source->path).filename().string(), at.line)
             : "";
}

std::string ports_text(const Distributed& distributed) {
  Rows rows;
  const Graph& graph = *distributed.local.top;
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports)
      rows.push_back({port.name + ":", placement_text(placement_of(distributed.ports.at(port.name)))});
  }
  return fmt::format("Placement on a grid of {}\n{}", to_string(distributed.blocks.grid()),
                     text_table(std::move(rows), "<<"));
}

std::string replicated_text(const Distributed& distributed, size_t most) {
  const std::vector<Remark>& all = distributed.replicated;
  if (all.empty()) return "";
  Rows rows;
  for (size_t n = 0; n < std::min(most, all.size()); ++n) rows.push_back({where(all[n].at), all[n].message});
  if (all.size() > most)
    rows.push_back({"", fmt::format("and {} more, which hdfg-report lists", all.size() - most)});
  return "Computed whole on every rank\n" + text_table(std::move(rows), "<<");
}

std::vector<std::string> cells_of(const std::string& label, const RankRow& row) {
  return {label,
          count_text(row.ports),
          count_text(row.persistent),
          count_text(row.arena),
          count_text(row.traffic.sent),
          count_text(row.traffic.received)};
}

/// A long list gives only the extremes of each column.
std::string ranks_text(const std::vector<RankRow>& ranks) {
  constexpr size_t kMostListed = 16;
  Rows rows = {{"rank", "inputs and outputs", "persistent", "arena", "sent", "received"}};
  for (size_t rank = 0; ranks.size() <= kMostListed && rank < ranks.size(); ++rank)
    rows.push_back(cells_of(std::to_string(rank), ranks[rank]));
  for (const bool is_most : {false, true}) {
    if (ranks.size() <= kMostListed) break;
    RankRow extreme = ranks.front();
    const auto take = [&](double& best, double other) {
      best = is_most ? std::max(best, other) : std::min(best, other);
    };
    for (const RankRow& row : ranks) {
      take(extreme.ports, row.ports);
      take(extreme.persistent, row.persistent);
      take(extreme.arena, row.arena);
      take(extreme.traffic.sent, row.traffic.sent);
      take(extreme.traffic.received, row.traffic.received);
    }
    rows.push_back(cells_of(is_most ? "most" : "least", extreme));
  }
  return fmt::format("Bytes on each of {} ranks, for one run\n{}",
                     count_text(static_cast<double>(ranks.size())), text_table(std::move(rows), ">>>>>>"));
}

}  // namespace

std::string placement_notes(const Distributed& distributed, bool is_chosen) {
  constexpr size_t kMostNoted = 8;
  return (is_chosen ? ports_text(distributed) : "") + replicated_text(distributed, kMostNoted);
}

RankReport report_on_ranks(const Plan& plan, const SymbolValues& sizes, int64_t threads) {
  const Blocks& blocks = plan.distributed.blocks;
  const loops::Module& module = plan.module;
  const loops::ArenaPlan arena = plan_arena(module, module.run);
  const int64_t persistent =
      place_kept(module, blocks.largest_counts()).bytes + cpp::place_constants(module).in_file.bytes;
  RankReport report{&plan, {}, {}};
  std::map<std::vector<int64_t>, RankRow> by_counts;
  for (int rank = 0; rank < blocks.grid().count(); ++rank) {
    const SymbolValues values = blocks.values_on(rank, sizes);
    std::vector<int64_t> counts;
    for (const Blocks::Symbol& symbol : blocks.symbols()) {
      if (symbol.kind == Blocks::Symbol::Kind::Count) counts.push_back(values.at(symbol.name));
    }
    const auto [entry, is_new] = by_counts.try_emplace(counts);
    if (is_new) {
      for (const loops::BufferId id : plan.entry.ports)
        entry->second.ports += report::bytes_of(module.buffer(id).type, module.buffer(id).shape, values);
      entry->second.persistent = static_cast<double>(persistent);
      entry->second.arena = static_cast<double>(memory_use(module, {arena, {}}, values, threads).arena_bytes);
    }
    report.ranks.push_back(entry->second);
  }
  for (const Transfer& transfer : plan.distributed.transfers) {
    if (transfer.kind() == Transfer::Kind::OwnPart) continue;
    TransferRow& row = report.transfers.emplace_back(
        TransferRow{&transfer, substitute_symbols(transfer.times, sizes).offset(), 0});
    const std::vector<Traffic> traffic = traffic_of(transfer, blocks.grid(), sizes);
    for (size_t rank = 0; rank < traffic.size(); ++rank) {
      report.ranks[rank].traffic.sent += static_cast<double>(row.times) * traffic[rank].sent;
      report.ranks[rank].traffic.received += static_cast<double>(row.times) * traffic[rank].received;
      row.most_received = std::max(row.most_received, traffic[rank].received);
    }
  }
  return report;
}

std::string to_text(const RankReport& report) {
  const Distributed& distributed = report.plan->distributed;
  std::string text = "\n" + ports_text(distributed);
  if (!distributed.replicated.empty())
    text += "\n" + replicated_text(distributed, distributed.replicated.size());
  Rows rows = {{"tensor", "transfer", "times", "most bytes received"}};
  for (const TransferRow& row : report.transfers) {
    rows.push_back({row.transfer->name, kKindNames[static_cast<size_t>(row.transfer->kind())],
                    count_text(static_cast<double>(row.times)), count_text(row.most_received)});
  }
  if (rows.size() > 1) text += "\nTransfers\n" + text_table(std::move(rows), "<<>>");
  return text + "\n" + ranks_text(report.ranks);
}

std::string with_json(const std::string& json, const RankReport& report) {
  using Json = nlohmann::ordered_json;
  const Distributed& distributed = report.plan->distributed;
  Json own = {{"grid", distributed.blocks.grid().sizes},
              {"placement", Json::object()},
              {"replicated", Json::array()},
              {"transfers", Json::array()},
              {"ranks", Json::array()}};
  for (const auto& [name, layout] : distributed.ports) {
    Json& axes = own["placement"][name] = Json::array();
    for (const Span& span : layout) axes.push_back(list_of(span.axes));
  }
  for (const Remark& remark : distributed.replicated)
    own["replicated"].push_back({{"at", where(remark.at)}, {"reason", remark.message}});
  for (const TransferRow& row : report.transfers) {
    own["transfers"].push_back({{"tensor", row.transfer->name},
                                {"kind", kKindNames[static_cast<size_t>(row.transfer->kind())]},
                                {"times", row.times},
                                {"most_received", std::llround(row.most_received)}});
  }
  for (const RankRow& row : report.ranks) {
    own["ranks"].push_back({{"ports", std::llround(row.ports)},
                            {"persistent", std::llround(row.persistent)},
                            {"arena", std::llround(row.arena)},
                            {"sent", std::llround(row.traffic.sent)},
                            {"received", std::llround(row.traffic.received)}});
  }
  Json all = Json::parse(json);
  all["mpi"] = std::move(own);
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace hdfg::mpi
