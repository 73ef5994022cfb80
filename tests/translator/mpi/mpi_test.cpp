#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "hdfg/io/files.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/random_design.h"
#include "tests/translator/cpp/support.h"
#include "translator/mpi/rank_report.h"
#include "translator/run/mpi_kernel.h"

namespace hdfg {
namespace {

using Counts = std::vector<int64_t>;
using TransferKind = mpi::Transfer::Kind;

/// A design on a grid, and the options that place it.
class Spread {
 public:
  Spread(Program program, Counts grid, const std::string& placement, SymbolValues sizes = {})
      : program_(std::move(program)),
        sizes_(std::move(sizes)),
        options_(with_config({.target = "mpi", .grid = {std::move(grid)}})) {
    if (placement.empty()) return;
    options_.grid.placement_file = folder_ / "placement.yaml";
    write_file(options_.grid.placement_file, placement);
  }

  Spread& shard(const std::string& dimension, int axis) {
    options_.grid.shards.emplace_back(dimension, axis);
    return *this;
  }

  [[nodiscard]] mpi::Plan plan() const { return mpi::plan_for_mpi(program_, *options_.config, options_); }
  [[nodiscard]] std::string source() const { return source_of(program_, options_); }
  [[nodiscard]] std::set<TransferKind> kinds() const {
    std::set<TransferKind> found;
    for (const mpi::Transfer& transfer : plan().distributed.transfers) found.insert(transfer.kind());
    found.erase(TransferKind::OwnPart);
    return found;
  }

  /// Checks the values of two runs, and says whether they succeeded.
  bool runs() {
    kernel_ = std::make_unique<MpiKernel>(program_, sizes_, options_);
    return check_equals_reference(*kernel_, program_, sizes_);
  }

  /// Checks the values, and that the report foretells what each rank then has held and moved.
  Spread& measure() {
    REQUIRE(runs());
    const mpi::Plan made = plan();
    const std::vector<MpiKernel::Usage> measured = kernel_->usage();
    for (const mpi::RankRow& row : mpi::report_on_ranks(made, sizes_, 1).ranks) {
      const MpiKernel::Usage& usage = measured.at(held.size());
      CHECK(usage.held == row.persistent + row.arena);
      CHECK(usage.sent == 2 * row.traffic.sent);
      CHECK(usage.received == 2 * row.traffic.received);
      ports.push_back(static_cast<int64_t>(row.ports));
      held.push_back(usage.held);
      received.push_back(usage.received / 2);
    }
    return *this;
  }

  [[nodiscard]] MpiKernel& kernel() const { return *kernel_; }

  // Bytes on each rank.
  Counts ports;
  Counts held;
  Counts received;

 private:
  TemporaryFolder folder_;
  Program program_;
  SymbolValues sizes_;
  TranslateOptions options_;
  std::unique_ptr<MpiKernel> kernel_;
};

Program on_grid(const std::vector<std::string>& args, const std::vector<std::string>& body,
                const Bindings& bindings = {}) {
  setenv("OMP_NUM_THREADS", "1", 1);  // A thread's temporaries count as memory.
  return load_yaml(design_of(args, body), bindings).program;
}

Program grid_matmul(const Bindings& bindings = {}) {
  return on_grid({"a: input f32[M, K]", "b: input f32[K, N]", "c: output f32[M, N]"},
                 {"c[i, j] = sum[k](a[i, k] * b[k, j])"}, bindings);
}

TEST_CASE("a matmul split on both axes of the grid broadcasts along its rows and its columns") {
  Spread spread(grid_matmul({.dims = {{"M", 64}, {"N", 64}, {"K", 64}}}), {2, 2},
                "a: [0, 1]\nb: [0, 1]\nc: [0, 1]\n");
  CHECK(spread.kinds() == std::set{TransferKind::Broadcast});
  spread.measure();
  constexpr int64_t kBlock = int64_t{32} * 32 * 4;
  CHECK(spread.ports == Counts(4, 3 * kBlock));
  CHECK(spread.received == Counts(4, 2 * kBlock));
  // A band of each operand, and one of them packed.
  for (const int64_t bytes : spread.held) CHECK((bytes >= 4 * kBlock && bytes <= 6 * kBlock));
}

TEST_CASE("a split contraction is summed over its sub-grid, at sizes that do not divide") {
  Spread spread(grid_matmul(), {2, 2}, "", {{"M", 7}, {"N", 10}, {"K", 13}});
  CHECK(spread.shard("M", 0).shard("K", 1).kinds() == std::set{TransferKind::Reduction});
  spread.measure();
  CHECK(spread.received == Counts{3 * 40, 3 * 40, 4 * 40, 4 * 40});
  CHECK(spread.ports ==
        Counts{4 * (18 + 60 + 30), 4 * (21 + 70 + 30), 4 * (24 + 60 + 40), 4 * (28 + 70 + 40)});
}

TEST_CASE("a 2-D Jacobi sweep exchanges only halos, while its interior is computed") {
  const Program jacobi = on_grid({"u: input f32[H, W]", "v: output f32[H, W]"},
                                 {"v = u",
                                  "v[i, j] = (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]) / 4 for "
                                  "0 < i < H - 1, 0 < j < W - 1"},
                                 {.dims = {{"H", 200}, {"W", 300}}});
  Spread spread(jacobi, {2, 2}, "");
  CHECK(spread.kinds() == std::set{TransferKind::Halo});
  spread.measure();
  CHECK(spread.ports == Counts(4, int64_t{2} * 100 * 150 * 4));
  // A row and a column with their corner, and from the other neighbour the ends of the three-wide strips.
  CHECK(spread.received == Counts(4, int64_t{4} * (151 + 101 + 4 * 2)));
  for (const int64_t bytes : spread.held) CHECK(bytes < 100 * 150 * 4 / 8);
  const std::string source = spread.source().substr(spread.source().find("run_blocks("));
  CHECK(source.rfind("rt::start_exchange") < source.find("compute_"));
  CHECK(source.find("compute_") < source.find("rt::wait"));
}

TEST_CASE("rows become columns by one redistribution") {
  Spread spread(on_grid({"x: input f64[12, 9]", "y: output f64[12, 9]"}, {"y = 2 * x"}), {3},
                "x: [0, _]\ny: [_, 0]\n");
  CHECK(spread.kinds() == std::set{TransferKind::Redistribution});
  spread.measure();
  CHECK(spread.received == Counts(3, int64_t{8} * 3 * 8));
  CHECK(spread.held == Counts(3, 320));  // Its 4 rows of 9, rounded up.
}

TEST_CASE("a data-parallel training step sums only its gradients and its loss") {
  const Program step = on_grid(
      {"x: input f32[Batch, 24]", "t: input f32[Batch, 8]", "w: state f32[24, 8] = 1", "loss: output f32"},
      {"e[n, o] = sum[i](x[n, i] * w[i, o]) - t[n, o]", "loss = max[n, o](abs(e[n, o]))",
       "w[i, o] -= sign(sum[n](e[n, o] * x[n, i]))"});
  Spread spread(step, {4}, "", {{"Batch", 402}});
  CHECK(spread.shard("Batch", 0).kinds() == std::set{TransferKind::Reduction});
  spread.measure();
  CHECK(spread.received == Counts(4, int64_t{4} * (24 * 8 + 1)));
  CHECK(spread.ports == Counts{100 * 128 + 4, 101 * 128 + 4, 100 * 128 + 4, 101 * 128 + 4});
  for (const int64_t bytes : spread.held) CHECK(bytes < 402 * 8 * 4 * 2);
  // With no word from the user, an open batch is what is split.
  CHECK(placement_of(Spread(step, {4}, "").plan().distributed.ports.at("x")) == mpi::Placement{1, 0});
}

TEST_CASE("a rank loads only its block of split weights and state") {
  Bindings bindings{.params = {{"w", small_numbers(DType::F32, {301, 256}, 1)},
                               {"s", small_numbers(DType::F32, {301, 5}, 2)}}};
  Spread spread(
      on_grid({"x: input f32[256]", "w: param f32[Out, 256]", "s: state f32[Out, 5]", "y: output f32[Out]"},
              {"y[o] = sum[i](w[o, i] * x[i]) + s[o, 1]", "s[o, k] += y[o]"}, bindings),
      {3}, "");
  spread.shard("Out", 0).measure();
  CHECK(spread.received == Counts(3, 0));
  for (const int64_t bytes : spread.held) CHECK(bytes < 301 * 256 * 4 * 2 / 5);
  CHECK(count_of(spread.source(), "rt::load_own_part") == 2);
}

TEST_CASE("chained, strided and shrinking stencils agree, also where blocks are thinner than halos") {
  const Program chains =
      on_grid({"u: input f32[H, W]", "k: input f32[3, 3]", "y: output f32[H - 4, W - 2]",
               "z: output f32[H // 2, W]", "total: output f32"},
              {"a[i, j] = u[i, j] + u[i + 2, j + 1] for i < H - 2, j < W - 1",
               ("b[i, j] = a[i, j] - (a[i - 3, j] if i > 2 else 1) + (a[i, j - 1] if j > 0 else 0) "
                "for i < H - 2, j < W - 1"),
               "y[i, j] = b[i + 2, j] * b[i, j + 1] + u[i + 1, j] for i < H - 4, j < W - 2", "c = u",
               ("{for: t < 2, do: ['c[i, j] = sum[p < 3, q < 3](k[p, q] * c[i + p - 1, j + q - 1]) "
                "for 0 < i < H - 1, 0 < j < W - 1']}"),
               "z[i, j] = c[2 * i, j] + c[2 * i + 1, W - 1 - j] for i < H // 2, j < W",
               "total = sum[i < H - 2, 0 < j < W](u[i + 2, j] * u[i, j - 1] + u[i + 1, j])"});
  CHECK(Spread(chains, {2, 2}, "u: [0, 1]", {{"H", 23}, {"W", 18}}).runs());
  CHECK(Spread(chains, {2, 3}, "u: [0+1, _]", {{"H", 5}, {"W", 4}}).runs());
}

TEST_CASE("clamped and periodic borders, reshapes and checks of data gather no tensor") {
  const Program program = on_grid(
      {"x: input f32[N, 40]", "y: output f32[N, 40]", "z: output f32[N, 40]", "flat: output f32[40 * N]"},
      {"y[i, j] = x[max(i - 1, 0), j] + x[min(i + 1, N - 1), max(j - 2, 0)] + x[0, j] for i < N",
       "z[i, j] = y[(i + 1) % N, j] - y[(i - 1) % N, (j + 1) % 40] + y[i, (j + 39) % 40]",
       "flat[40 * i + j] = x[i, j]"});
  Spread rows(program, {3}, "x: [0, _]", {{"N", 100}});
  CHECK(rows.measure().kinds().count(TransferKind::Broadcast) == 0);
  for (const int64_t bytes : rows.received) CHECK(bytes <= 10 * 40 * 4);
  CHECK(rows.plan().distributed.replicated.empty());
  CHECK(Spread(program, {2, 2}, "x: [0, 1]", {{"N", 3}}).runs());
  const Program checked = load_yaml(design_of({"x: input f32[N]", "y: output f32[N]"}, {"y = x"}) +
                                        "    require: ['all[i](x[i] > -5)']\n",
                                    {})
                              .program;
  CHECK(Spread(checked, {2}, "x: [0]").kinds() == std::set{TransferKind::Reduction});
}

TEST_CASE("a failure on one rank reaches all, and the next run works") {
  Spread spread(
      on_grid({"at: input i32[12]", "table: input f32[5]", "y: output f32[12]", "total: output f32"},
              {"v[i] = table[at[i]]", "y[i] = v[i] + (v[i - 1] if i > 0 else 0)", "total = sum[i](y[i])"}),
      {3}, "at: [0]\ntable: replicated");
  CHECK_FALSE(spread.runs());
  NamedTensors inputs = {{"at", Tensor(DType::I32, {12})},
                         {"table", Tensor(real_scalar(2, DType::F32)).broadcast_to({5})}};
  for (const int64_t position : {0, 6, 11}) {
    inputs.at("at").set(position, integer_scalar(5));
    check_refusal([&] { return spread.kernel().run(inputs); }, {"subscript of 'table'"});
    inputs.at("at").set(position, integer_scalar(4));
    CHECK(spread.kernel().run(inputs).at("total").at(0).real == 46);
  }
}

TEST_CASE("what cannot be split is replicated, and said") {
  const Spread spread(
      on_grid({"at: input i32[8]", "x: input f32[8]", "y: output f32[8]"}, {"y = x", "y[at[i] % 8] = x[i]"}),
      {2}, "x: [0]");
  CHECK(mpi::placement_notes(spread.plan().distributed, false)
            .find("y: its split axis is not written at a plain index") != std::string::npos);
}

TEST_CASE("a wrong placement is refused with its line") {
  const auto refused = [](const std::string& placement, const std::string& words) {
    check_refusal([&] { return Spread(grid_matmul(), {2, 2}, placement).plan(); }, {words});
  };
  refused("a: [0, 1]\ncc: [0, 1]", "placement.yaml:2:1: error: the design has no tensor 'cc'");
  refused("a: [0]", "'a' is f32[M, K]");
  refused("a: [0, 2]", "the grid 2x2 has no axis 2");
  refused("a: [0, 0+1]", "the same axis");
  refused("a: [rows, _]", "'rows' is no axis");
  check_refusal([] { return Spread(grid_matmul(), {2}, "").shard("Rows", 0).plan(); }, {"'Rows'", "M, K, N"});
}

TEST_CASE("random designs, placed at random, give the same results on a grid" *
          doctest::test_suite("sweep")) {
  check_random_designs(8, [](const Program& program, const SymbolValues& symbols, uint64_t seed) {
    std::mt19937 random(seed);
    const Counts grid = seed % 2 == 0 ? Counts{3} : Counts{2, 2};
    std::string placement;
    for (const Port& port : program.top->arguments) {
      std::vector<std::string> axes(program.top->value(port.value()).shape.size(), "_");
      for (size_t axis = 0; axis < grid.size() && !axes.empty(); ++axis) {
        std::string& item = axes[random() % axes.size()];
        if (random() % 4 != 0) item = (item == "_" ? "" : item + "+") + std::to_string(axis);
      }
      if (seed % 4 != 3 && random() % 3 != 0)
        placement += fmt::format("{}: [{}]\n", port.name, fmt::join(axes, ", "));
    }
    INFO(placement);
    return Spread(program, grid, placement, symbols).runs();
  });
}

}  // namespace
}  // namespace hdfg
