// That a result takes the memory of an input that dies there, and only where that is safe.
#include "tests/support/behaviour.h"
#include "tests/translator/cpp/support.h"

namespace hdfg {
namespace {

int results_in_place(const std::vector<std::string>& body) {
  const Program program = testing::program_of(design_of({"x: input f32[N, N]", "y: output f32[N, N]"}, body));
  const TranslateOptions apart{.disabled_passes = {"fuse-elementwise", "forward-views", "fuse-rows",
                                                   "fuse-siblings", "fuse-stencils"}};
  CHECK(check_equals_reference(program, {{"N", 21}}, apart));
  return schedules_of(program, apart)[loops::Schedule::InPlace];
}

}  // namespace

TEST_CASE("elementwise work overwrites a temporary that it is the last to read") {
  CHECK(results_in_place({"a = x + 1", "b = a * x", "c = b - x", "y[i, j] = c[j, i]"}) == 2);
}

TEST_CASE("a temporary is kept while it is read later, elsewhere, or as another type") {
  CHECK(results_in_place({"a = x + 1", "b = a * x", "y[i, j] = b[j, i] + a[i, j]"}) == 0);
  CHECK(results_in_place({"a = x + 1", "b[i, j] = a[i, j] * a[j, i]", "y[i, j] = b[j, i]"}) == 0);
  CHECK(results_in_place({"a = x + 1", "b = i32(a)", "y[i, j] = f32(b[j, i])"}) == 0);
}

}  // namespace hdfg
