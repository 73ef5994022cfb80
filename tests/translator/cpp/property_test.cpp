#include <cstdlib>
#include <sstream>

#include "tests/translator/cpp/random_design.h"
#include "tests/translator/cpp/support.h"

namespace hdfg {

// HDFG_SEEDS="FIRST COUNT" tries others.
TEST_CASE("random designs give the same results as C++ and on the interpreter") {
  uint64_t first = 0;
  uint64_t count = 40;
  if (const char* const seeds = std::getenv("HDFG_SEEDS")) std::istringstream(seeds) >> first >> count;
  uint64_t ran = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const RandomDesign design = random_design(seed);
    std::string sizes;
    for (const auto& [name, size] : design.bindings.dims) sizes += fmt::format(" {} fixed at {}", name, size);
    for (const auto& [name, size] : design.symbols) sizes += fmt::format(" {} given as {}", name, size);
    INFO("seed ", seed, " with", sizes, ":\n", design.yaml);
    CHECK_NOTHROW(ran += check_equals_reference(load_yaml(design.yaml, design.bindings).program,
                                                design.symbols, {.optimize = seed % 10 != 9}));
  }
  // A design that fails on both compares no numbers.
  CHECK(4 * ran >= 3 * count);
}

}  // namespace hdfg
