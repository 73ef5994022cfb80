#include "translator/run/mpi_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "hdfg/io/tensor_formats.h"
#include "hdfg/resources.h"
#include "translator/cpp/interface.h"
#include "translator/mpi/mpi.h"
#include "translator/run/c_interface.h"

namespace hdfg {
namespace {

using loops::Storage;

constexpr std::string_view kMpiAdvice =
    "the mpi target needs Open MPI: install libopenmpi-dev and openmpi-bin, or name the commands in MPICXX "
    "and MPIRUN";

/// What mpi_driver.inc needs to know of the design.
std::string driver_source(const loops::Module& ports, const TargetConfig& config,
                          const SymbolValues& symbols) {
  std::string sizes;
  for (const int64_t size : sizes_for(ports, symbols)) sizes += fmt::format("{}, ", size);
  std::vector<loops::BufferId> order = cpp::run_buffers(ports);
  std::ranges::copy(ports.buffers_in(Storage::State), std::back_inserter(order));
  std::string tensors;
  for (const loops::BufferId id : order) {
    const loops::Buffer& port = ports.buffer(id);
    const char kind = port.storage == Storage::Input ? 'i' : port.storage == Storage::Output ? 'o' : 's';
    tensors += fmt::format("{{{}, '{}', {}, {}, {}}}, ", cpp::string_literal(port.name), kind,
                           port.shape.size(), byte_size(port.type), tensor_for(port, symbols).bytes().size());
  }
  return fmt::format("{}#define HDFG_SIZES {}\n#define HDFG_TENSORS {}\n{}", entry_source(ports, config),
                     sizes, tensors, *find_resource("translator/run/mpi_driver.inc"));
}

/// The wrapper is only asked for its options, so that `$CXX` is still the compiler.
void add_wrapper_options(std::vector<std::string>& words, const char* request) {
  std::vector<std::string> wrapper = command_in("MPICXX", "mpicxx");
  wrapper.emplace_back(request);
  try {
    const ProcessResult result = run_process(wrapper);
    if (!result.succeeded) throw Error({}, "'{}' failed: {}", fmt::join(wrapper, " "), result.output);
    std::istringstream text(result.output);
    for (std::string word; text >> word;) words.push_back(word);
  } catch (Error& error) {
    error.note({}, std::string(kMpiAdvice));
    throw;
  }
}

std::vector<std::string> mpirun_command(int64_t ranks) {
  std::vector<std::string> words = command_in("MPIRUN", "mpirun");
  // Shared memory is all that ranks on one machine need, and looking for networks takes long.
  words.insert(words.end(), {"-n", std::to_string(ranks), "--oversubscribe", "--allow-run-as-root",
                             "--bind-to", "none", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"});
  const int64_t threads = std::max<int64_t>(std::thread::hardware_concurrency() / ranks, 1);
  if (std::getenv("OMP_NUM_THREADS") == nullptr)
    words.insert(words.end(), {"-x", fmt::format("OMP_NUM_THREADS={}", threads)});
  return words;
}

}  // namespace

class MpiKernel::Ranks {
 public:
  Ranks(const Program& program, SymbolValues symbols, const TranslateOptions& options)
      : symbols_(std::move(symbols)) {
    constexpr int64_t kMostLocalRanks = 256;
    const TargetConfig& config = *options.config;
    const int64_t ranks = mpi::grid_of(options.grid).count();
    if (ranks > kMostLocalRanks)
      throw Error({},
                  "{} ranks are too many to start on one machine, where the limit is {}; translate the "
                  "design, or ask hdfg-report",
                  ranks, kMostLocalRanks);
    const mpi::Plan plan = mpi::plan_for_mpi(program, config, options);
    ports_ = plan.interface;
    std::vector<std::string> words = cpp_compiler();
    words.insert(words.end(), {"-O3", "-march=native", "-fopenmp", "-std=c++17", "-DOMPI_SKIP_MPICXX",
                               folder_ / "model.cpp", "-o", folder_ / "model"});
    for (const std::string& imports : config.folders) words.insert(words.end(), {"-iquote", imports});
    for (const char* request : {"--showme:compile", "--showme:link"}) add_wrapper_options(words, request);
    build_in(folder_, mpi::write_mpi(plan, config, options.name), driver_source(ports_, config, symbols_),
             words, "the mpi target needs a C++ compiler: install g++ or clang, or name one in CXX");
    words = mpirun_command(ranks);
    words.insert(words.end(), {folder_ / "model", folder_ / ""});
    try {
      child_ = std::make_unique<ChildProcess>(words, true);
    } catch (Error& error) {
      error.note({}, std::string(kMpiAdvice));
      throw;
    }
  }

  /// Gives what follows the status in the answer.
  [[nodiscard]] std::istringstream ask(char request, int64_t count = 0) const {
    const std::optional<std::string> reply = child_->ask(fmt::format("{} {}", request, count));
    std::istringstream words(reply.value_or(""));
    int status = 0;
    if (!(words >> status))
      throw Error({}, "the ranks have ended, for the reason that mpirun gives{}", reply ? ": " + *reply : "");
    check_status(ports_, status);
    return words;
  }

  void scatter(const NamedTensors& inputs) const {
    FileToWrite file{folder_ / "tensors", ""};
    for (const loops::BufferId id : ports_.buffers_in(Storage::Input))
      file.more.push_back(bytes_of(given_for(ports_.buffer(id), inputs, symbols_)));
    write_files({&file, 1});
    static_cast<void>(ask('i'));
  }

  [[nodiscard]] NamedTensors gather(Storage storage) const {
    static_cast<void>(ask(storage == Storage::Output ? 'o' : 's'));
    const std::string file = read_file(folder_ / "tensors");
    std::span<const std::byte> rest = std::as_bytes(std::span(file));
    NamedTensors tensors;
    for (const loops::BufferId id : ports_.buffers_in(storage)) {
      const loops::Buffer& port = ports_.buffer(id);
      const std::span<std::byte> bytes =
          tensors.emplace(port.name, tensor_for(port, symbols_)).first->second.mutable_bytes();
      if (rest.size() < bytes.size())
        throw Error({}, "the ranks could not write '{}' to the temporary folder", port.name);
      std::ranges::copy(rest.first(bytes.size()), bytes.begin());
      rest = rest.subspan(bytes.size());
    }
    return tensors;
  }

 private:
  SymbolValues symbols_;
  loops::Module ports_;
  TemporaryFolder folder_;
  std::unique_ptr<ChildProcess> child_;
};

MpiKernel::MpiKernel(const Program& program, const SymbolValues& symbols, TranslateOptions options) {
  options.name = "model";
  ranks_ = std::make_unique<Ranks>(program, symbols, with_config(std::move(options)));
}

MpiKernel::~MpiKernel() = default;

NamedTensors MpiKernel::run(const NamedTensors& inputs) {
  bind(inputs)();
  return ranks_->gather(Storage::Output);
}

NamedTensors MpiKernel::state() const { return ranks_->gather(Storage::State); }

std::function<void()> MpiKernel::bind(const NamedTensors& inputs) {
  return [timed = stopwatch(inputs)] { timed(1); };
}

std::function<double(int64_t)> MpiKernel::stopwatch(const NamedTensors& inputs) {
  ranks_->scatter(inputs);
  return [this](int64_t count) {
    double seconds = 0;
    ranks_->ask('r', count) >> seconds;
    return seconds;
  };
}

std::vector<MpiKernel::Usage> MpiKernel::usage() const {
  std::istringstream words = ranks_->ask('u');
  std::vector<Usage> all;
  for (Usage each{}; words >> each.held >> each.sent >> each.received;) all.push_back(each);
  return all;
}

}  // namespace hdfg
