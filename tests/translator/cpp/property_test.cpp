#include <cstdlib>
#include <sstream>
#include <utility>

#include "tests/translator/cpp/random_design.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/framework_kernel.h"

namespace hdfg {
namespace {

/// `check` says whether the design ran. HDFG_SEEDS="FIRST COUNT" tries other seeds.
void check_random_designs(
    uint64_t count, const std::function<bool(const Program&, const SymbolValues&, uint64_t seed)>& check) {
  uint64_t first = 0;
  if (const char* const seeds = std::getenv("HDFG_SEEDS")) std::istringstream(seeds) >> first >> count;
  uint64_t ran = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const RandomDesign design = random_design(seed);
    std::string sizes;
    for (const auto& [name, size] : design.bindings.dims) sizes += fmt::format(" {} fixed at {}", name, size);
    for (const auto& [name, size] : design.symbols) sizes += fmt::format(" {} given as {}", name, size);
    INFO("seed ", seed, " with", sizes, ":\n", design.yaml);
    CHECK_NOTHROW(ran += check(load_yaml(design.yaml, design.bindings).program, design.symbols, seed));
  }
  // A design that fails on both compares no numbers.
  CHECK(4 * ran >= 3 * count);
}

void check_random_designs_on(const std::string& target) {
  std::shared_ptr<PythonDriver> last;
  check_random_designs(60, [&](const Program& program, const SymbolValues& symbols, uint64_t) {
    // One that throws is not used again, since its process may have ended.
    const auto driver = last ? std::exchange(last, nullptr) : std::make_shared<PythonDriver>();
    const bool ran = check_equals_reference(
        *make_framework_kernel(program, symbols, {.target = target}, driver), program, symbols);
    last = driver;
    return ran;
  });
}

}  // namespace

TEST_CASE("random designs give the same results as C++ and on the interpreter") {
  check_random_designs(40, [](const Program& program, const SymbolValues& symbols, uint64_t seed) {
    return check_equals_reference(program, symbols, {.optimize = seed % 10 != 9});
  });
}

TEST_CASE("random designs give the same results in NumPy and on the interpreter") {
  check_random_designs_on("numpy");
}

TEST_CASE("random designs give the same results in ONNX Runtime and on the interpreter") {
  check_random_designs_on("onnx");
}

}  // namespace hdfg
