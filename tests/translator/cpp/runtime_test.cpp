#include <cmath>
#include <filesystem>
#include <limits>
#include <set>

#include "hdfg/arithmetic.h"
#include "tests/translator/cpp/support.h"
#include "translator/runtime/half.h"
#include "translator/runtime/memory.h"

namespace hdfg {
namespace {

template <class T>
void check_integers(DType type) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> samples = {
      0, 1, 2, 3, 7, 31, 63, 64, T(-1), T(-2), T(-7), Limits::min(), Limits::max()};
  for (const T a : samples) {
    for (const T b : samples) {
      const std::vector<std::pair<Op, T>> results = {{Op::Add, rt::add(a, b)},
                                                     {Op::Sub, rt::sub(a, b)},
                                                     {Op::Mul, rt::mul(a, b)},
                                                     {Op::FloorDiv, rt::floor_div(a, b)},
                                                     {Op::Mod, rt::mod(a, b)},
                                                     {Op::Pow, rt::pow(a, b)},
                                                     {Op::ShiftLeft, rt::shift_left(a, b)},
                                                     {Op::ShiftRight, rt::shift_right(a, b)},
                                                     {Op::Neg, rt::neg(a)},
                                                     {Op::Abs, rt::abs(a)},
                                                     {Op::Sign, rt::sign(a)},
                                                     {Op::Popcount, rt::popcount(a)},
                                                     {Op::Clz, rt::clz(a)}};
      for (const auto& result : results) {
        INFO(std::string(info(result.first).name), " of ", int64_t(a), " and ", int64_t(b));
        CHECK(int64_t(result.second) == evaluate_integer(result.first, type, int64_t(a), int64_t(b)));
      }
    }
  }
  for (const double value :
       {0.0, -0.9, 1.9, -200.5, 300.5, 0x1p31, -0x1p31, 0x1p63, 0x1p64, -1e30, HUGE_VAL, std::nan("")}) {
    CHECK(int64_t(rt::saturate<T>(value)) == real_scalar(value, type).integer);
    CHECK(int64_t(rt::saturate<T>(float(value))) == real_scalar(float(value), type).integer);
  }
}

/// Every stored value, and the numbers around each point at which rounding changes.
template <class Narrow>
void check_narrow(DType type) {
  int faults = 0;
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const double value = from_half_bits(uint16_t(bits), type);
    const auto widened = float(rt::bits_as<Narrow>(uint16_t(bits)));
    faults +=
        std::isnan(value) ? !std::isnan(widened) || !std::isnan(float(Narrow(value))) : widened != value;
    const double halfway = (value + from_half_bits(uint16_t(bits + 1), type)) / 2;
    for (const double near :
         {value, halfway, std::nextafter(halfway, 0), std::nextafter(halfway, 2 * halfway), value * 1.5}) {
      faults += !std::isnan(near) && rt::bits_as<uint16_t>(Narrow(near)) != to_half_bits(near, type);
    }
  }
  CHECK(faults == 0);
}

}  // namespace

TEST_CASE("the run-time integers are the language's") {
  check_integers<int8_t>(DType::I8);
  check_integers<uint16_t>(DType::U16);
  check_integers<int32_t>(DType::I32);
  check_integers<int64_t>(DType::I64);
  check_integers<uint64_t>(DType::U64);
}

TEST_CASE("the run-time floats are the language's") {
  const std::vector<double> samples = {0.0,  -0.0,  0.1,      1,         -1,          2.5,
                                       -7.5, 1e300, HUGE_VAL, -HUGE_VAL, std::nan("")};
  for (const double a : samples) {
    for (const double b : samples) {
      const std::vector<std::pair<Op, double>> results = {{Op::FloorDiv, rt::floor_div(a, b)},
                                                          {Op::Mod, rt::mod(a, b)},
                                                          {Op::Min, rt::min(a, b)},
                                                          {Op::Max, rt::max(a, b)},
                                                          {Op::Sign, rt::sign(a)},
                                                          {Op::Round, rt::round(a)}};
      for (const auto& result : results) {
        const double wanted = evaluate_real(result.first, a, b);
        CHECK_MESSAGE((result.second == wanted || (std::isnan(result.second) && std::isnan(wanted))), a,
                      " and ", b);
      }
    }
  }
}

TEST_CASE("16-bit floats widen exactly and round once") {
  check_narrow<rt::Half>(DType::F16);
  check_narrow<rt::BFloat16>(DType::BF16);
  // Just above a halfway point, by less than a double can hold.
  const int64_t above = (int64_t{257} << 54) + 1;
  CHECK(float(rt::BFloat16(above)) == float(int64_t{258} << 54));
}

TEST_CASE("a layout aligns its regions, takes a negative axis as empty, and notices overflow") {
  rt::Layout layout(64);
  CHECK(layout.add({rt::bytes_of<float>({3, 7}), rt::bytes_of<double>({-2, -100})}) == 64);
  CHECK(layout.add({rt::bytes_of<char>({1})}) == 192);
  CHECK(!layout.bytes().overflowed);
  layout.admit(rt::bytes_of<float>({int64_t{1} << 31, int64_t{1} << 31}));
  CHECK(layout.bytes().overflowed);
  CHECK(!rt::Memory().reserve(layout.bytes()));
}

TEST_CASE("any run-time headers can serve one kernel") {
  std::vector<std::string> words = {"g++",        "-std=c++17", "-fopenmp", "-fsyntax-only", "-I",
                                    PROJECT_ROOT, "-x",         "c++",      "/dev/null"};
  for (const auto& file : std::filesystem::directory_iterator(PROJECT_ROOT "/translator/runtime")) {
    // These need MPI or CUDA, and the tests of those targets build them.
    const std::set<std::string> of_other_targets = {"cublas", "device", "grid", "threads", "transfers"};
    if (file.path().extension() == ".h" && !of_other_targets.contains(file.path().stem()))
      words.insert(words.end(), {"-include", file.path()});
  }
  CHECK(succeed(words) == "");
}

TEST_CASE("vectors agree with scalars and with libm at each width" * doctest::test_suite("sweep")) {
  const TemporaryFolder folder;
  // The last runs 64-byte code on any CPU, through the compiler's slow emulation.
  const std::vector<std::vector<std::string>> builds = {
      {"g++", "-O2"},
      {"g++", "-O2", "-fopenmp", "-march=native"},
      {"clang++", "-O1", "-march=native"},
      {"g++", "-O1", "-DHDFG_VECTOR_BYTES=64", "-Wno-psabi"}};
  for (std::vector<std::string> words : builds) {
    INFO(words[0], " ", words.back());
    words.insert(words.end(), {"-std=c++17", "-Wall", "-Wextra", "-Werror", "-I", PROJECT_ROOT,
                               std::string(PROJECT_ROOT) + "/tests/translator/cpp/programs/vectors.cpp", "-o",
                               folder / "vectors"});
    succeed(words);
    CHECK(count_of(succeed({folder / "vectors"}), " ulp") == 8);
  }
}

}  // namespace hdfg
