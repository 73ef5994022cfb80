// Builds and runs the programs that check the run-time support for threads and for integer products.
#include "tests/translator/cpp/support.h"

namespace hdfg {
namespace {

/// Gives the path of what the command made.
std::string build_check(const TemporaryFolder& folder, const std::string& name,
                        std::vector<std::string> words) {
  const std::string root = PROJECT_ROOT;
  words.insert(words.end(), {"-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", "-I", root,
                             root + "/tests/translator/cpp/programs/" + name + ".cpp", "-o", folder / name});
  succeed(words);
  return folder / name;
}

}  // namespace

TEST_CASE("threads share loops, alone and as a team, and rest after stalls") {
  const TemporaryFolder folder;
  CHECK(succeed({build_check(folder, "threads", {"g++", "-fopenmp"})}) == "");
}

TEST_CASE("integer products are exact on this CPU's instructions and on models of the others") {
  const TemporaryFolder folder;
  CHECK(succeed({build_check(folder, "dots", {"g++", "-march=native", "-DWITH_MODELS"})}) == "0 faults\n");
#ifdef __x86_64__
  // Only built, since this CPU may lack them.
  build_check(folder, "dots", {"g++", "-c", "-march=icelake-server"});
  build_check(folder, "dots", {"clang++", "-c", "-march=alderlake"});
#endif
}

}  // namespace hdfg
