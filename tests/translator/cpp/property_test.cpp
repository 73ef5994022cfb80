#include <utility>

#include "tests/translator/cpp/random_design.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/framework_kernel.h"

namespace hdfg {
namespace {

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
