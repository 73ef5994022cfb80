// That integer products, matrix-vector products and distances take the sums that they should and no others,
// and compute what the interpreter does.
#include <limits>
#include <random>

#include "hdfg/interpret/interpreter.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/compare.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

using loops::Schedule;

/// A design of many independent sums, whose operands are params or states that hold random numbers.
class ManySums {
 public:
  explicit ManySums(uint64_t seed = 1) : random_(seed) {}

  int64_t draw(int64_t least, int64_t greatest) {
    return least + static_cast<int64_t>(random_() % static_cast<uint64_t>(greatest - least + 1));
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  /// Gives its name. Narrow integers take their whole range, and often its ends.
  std::string operand(DType type, const Sizes& shape, bool is_constant) {
    std::string name = fmt::format("t{}", args.size());
    args.push_back(fmt::format("{}: {} {}", name, is_constant ? "param" : "state", describe(type, shape)));
    Tensor data = small_numbers(type, shape, random_());
    for (int64_t n = 0; byte_size(type) < 4 && n < data.size(); ++n)
      data.set(n, one_of({lowest(type), highest(type), integer_scalar(draw(0, 65535), type)}));
    values_.emplace(name, std::move(data));
    return name;
  }

  /// `equation` follows the result's name.
  void result(DType type, const Sizes& shape, const std::string& equation) {
    const std::string name = fmt::format("y{}", body.size());
    args.push_back(fmt::format("{}: output {}", name, describe(type, shape)));
    body.push_back(name + equation);
  }

  [[nodiscard]] Program program() const {
    Program program = load_yaml("import: [nn, onnx_quantized]\n" + design_of(args, body), {}).program;
    program.values = values_;
    return program;
  }

  std::vector<std::string> args;
  std::vector<std::string> body;

 private:
  std::mt19937_64 random_;
  NamedTensors values_;
};

/// A read of a new matrix at `[first, second]`, in either layout.
std::string matrix_read(ManySums& sums, DType type, std::pair<const char*, int64_t> first,
                        std::pair<const char*, int64_t> second, bool is_constant) {
  if (sums.draw(0, 1) == 1) std::swap(first, second);
  return fmt::format("{}[{}, {}]", sums.operand(type, {first.second, second.second}, is_constant),
                     first.first, second.first);
}

int uses_of_schedule(Schedule schedule, const std::vector<std::string>& args, const std::string& equation) {
  return schedules_of(load_yaml(design_of(args, {equation}), {}).program)[schedule];
}

}  // namespace

TEST_CASE("integer products of random shapes, types and zero points are exact") {
  constexpr int kCases = 10;
  ManySums sums(7);
  for (int n = 0; n < kCases; ++n) {
    const int64_t rows = sums.draw(8, 40);
    const int64_t columns = sums.draw(16, 75);
    const int64_t depth = sums.draw(16, 45);
    const auto factor = [&](const char* index, int64_t count, bool is_constant) {
      const DType type = sums.one_of({DType::U8, DType::I8, DType::U8, DType::I8, DType::I16, DType::U16});
      const std::string read = matrix_read(sums, type, {index, count}, {"k", depth}, is_constant);
      const int64_t zero_point = sums.draw(0, 3);
      if (zero_point < 2 || byte_size(type) == 2) return fmt::format("i32({})", read);
      if (zero_point == 2) return fmt::format("(i32({}) - 77)", read);
      return fmt::format("(i32({}) - i32({}[{}]))", read, sums.operand(type, {count}, is_constant), index);
    };
    const std::string left = factor("i", rows, false);
    sums.result(DType::I32, {rows, columns},
                fmt::format("[i, j] = sum[k]({} * {}) + i32(j)", left, factor("j", columns, n % 2 == 0)));
  }
  CHECK(schedules_of(sums.program())[Schedule::IntegerProducts] == kCases);
  check_on_every_cpu(sums.program());
}

TEST_CASE("integer products take ONNX's quantised operators, batches, vectors and symbols") {
  ManySums sums;
  const std::string zero_point = sums.operand(DType::U8, {}, false);
  const auto u8 = [&](const Sizes& shape, bool is_constant) {
    return sums.operand(DType::U8, shape, is_constant);
  };
  sums.result(DType::I32, {3, 13, 37},
              fmt::format(" = onnx_quantized.matmul_integer({}, {}, {}, {})", u8({3, 13, 21}, false),
                          u8({3, 21, 37}, true), zero_point, u8({37}, true)));
  sums.result(
      DType::U8, {9, 300},
      fmt::format(" = onnx_quantized.matmul({}, f32(0.125), u8(3), {}, f32(0.25), i8(0), f32(16), u8(128))",
                  u8({9, 11}, false), sums.operand(DType::I8, {11, 300}, true)));
  sums.result(DType::I32, {1, 10, 7, 9},
              fmt::format(" = onnx_quantized.conv_integer({}, {}, {}, {}, pads=1)", u8({1, 5, 7, 9}, false),
                          u8({10, 5, 3, 3}, true), zero_point, u8({10}, true)));
  sums.result(DType::I32, {1, 10, 7, 9},
              fmt::format(" = onnx_quantized.conv_integer({}, {}, u8(9), pads=1)", u8({1, 5, 7, 9}, false),
                          u8({10, 5, 3, 3}, true)));
  sums.result(DType::I32, {70},
              fmt::format("[j] = sum[k](i32({}[j, k]) * i32({}[k]))", u8({70, 33}, true), u8({33}, false)));
  sums.args.insert(sums.args.end(), {"a: input i8[M, K]", "b: input u8[K, N]", "open: output i32[M, N]"});
  sums.body.emplace_back("open[i, j] = sum[k]((i32(a[i, k]) + 5) * i32(b[k, j]))");
  const Program program = sums.program();
  CHECK(schedules_of(program)[Schedule::IntegerProducts] == 6);
  for (const SymbolValues& symbols : {SymbolValues{{"M", 29}, {"K", 7}, {"N", 261}},
                                      {{"M", 2}, {"K", 0}, {"N", 3}},
                                      {{"M", 0}, {"K", 5}, {"N", 3}}})
    CHECK(check_equals_reference(program, symbols));
}

TEST_CASE("integer products leave factors that may need more than 16 bits") {
  const auto uses = [](const std::string& term) {
    return uses_of_schedule(Schedule::IntegerProducts,
                            {"a: input i16[40, 40]", "b: input i32[40, 40]", "y: output i32[40, 40]"},
                            "y[i, j] = sum[k](" + term + ")");
  };
  CHECK(uses("i32(a[i, k]) * i32(a[k, j])") == 1);
  CHECK(uses("i32(a[i, k]) * b[k, j]") == 0);
  CHECK(uses("(i32(a[i, k]) + i32(a[k, i])) * i32(a[k, j])") == 0);
}

TEST_CASE("matrix-vector products of random shapes and layouts") {
  constexpr int kCases = 10;
  ManySums sums(3);
  for (int n = 0; n < kCases; ++n) {
    const DType type = n % 3 == 0 ? DType::F64 : DType::F32;
    const int64_t rows = n % 5 + 1;
    const int64_t columns = sums.draw(50, 300);
    const int64_t depth = sums.draw(42, 90);
    const std::string left = matrix_read(sums, type, {"i", rows}, {"k", depth}, false);
    const std::string value = fmt::format("max(sum[k]({} * {}) + {}[j], 0)", left,
                                          matrix_read(sums, type, {"k", depth}, {"j", columns}, n % 4 == 0),
                                          sums.operand(type, {columns}, true));
    if (sums.draw(0, 1) == 0) {
      sums.result(type, {rows, columns}, "[i, j] = " + value);
    } else {
      sums.result(type, {columns, rows}, "[j, i] = " + value);
    }
  }
  CHECK(schedules_of(sums.program())[Schedule::MatrixVector] == kCases);
  check_on_every_cpu(sums.program());
}

TEST_CASE("matrix-vector products take short convolutions, batches, two sums and symbols, and pack once") {
  ManySums sums;
  const auto f32 = [&](const Sizes& shape, bool is_constant) {
    return sums.operand(DType::F32, shape, is_constant);
  };
  sums.result(
      DType::F32, {1, 45, 2},
      fmt::format(" = nn.conv({}, {}, stride=2, padding=1)", f32({1, 19, 4}, false), f32({45, 19, 3}, true)));
  sums.result(
      DType::F32, {3, 40},
      fmt::format("[h, j] = sum[k]({}[h, k] * {}[h, k, j])", f32({3, 60}, false), f32({3, 60, 40}, true)));
  const std::string twice = f32({60, 40}, true);
  sums.result(DType::F32, {40},
              fmt::format("[j] = sum[k]({1}[k] * {0}[k, j]) * sum[k]({2}[k] * {0}[k, j])", twice,
                          f32({60}, false), f32({60}, false)));
  sums.args.insert(sums.args.end(), {"a: input f32[M, N]", "u: input f32[M]", "v: input f32[N]",
                                     "au: output f32[N]", "av: output f32[M]"});
  sums.body.insert(sums.body.end(), {"au[j] = sum[i](u[i] * a[i, j])", "av[i] = sum[j](a[i, j] * v[j])"});
  const Program program = sums.program();
  CHECK(schedules_of(program)[Schedule::MatrixVector] == 5);
  CHECK(count_of(source_of(program), "rt::pack_stream(") == 3);
  for (const SymbolValues& symbols :
       {SymbolValues{{"M", 133}, {"N", 517}}, {{"M", 0}, {"N", 35}}, {{"M", 3}, {"N", 1}}})
    CHECK(check_equals_reference(program, symbols));
}

TEST_CASE("matrix-vector products leave filters and products of many rows") {
  CHECK(uses_of_schedule(Schedule::MatrixVector,
                         {"x: input f32[1063]", "w: input f32[64]", "y: output f32[1000]"},
                         "y[n] = sum[k](w[k] * x[n + k])") == 0);
  CHECK(uses_of_schedule(Schedule::MatrixVector, {"a: input f32[64, 64]", "y: output f32[64, 64]"},
                         "y[i, j] = sum[k](a[i, k] * a[k, j])") == 0);
}

TEST_CASE("distances of random shapes, terms and consumers") {
  const std::vector<std::string> distances = {"sum[d](({0} - {1}) ** 2)", "sum[d](abs({0} - {1}))",
                                              "max[d](abs({0} - {1}))", "min[d]({0} + 2 * {1})"};
  const std::vector<std::string> consumers = {"argmin[k]({})", "argmax[k](1 - {})", "min[k]({})"};
  constexpr size_t kCases = 10;
  ManySums sums(5);
  for (size_t n = 0; n < kCases; ++n) {
    const DType type = sums.one_of({DType::F32, DType::F32, DType::F64, DType::I32});
    const int64_t rows = sums.draw(90, 130);
    const int64_t columns = sums.draw(5, 50);
    const int64_t depth = sums.draw(10, 20);
    const std::string point = matrix_read(sums, type, {"n", rows}, {"d", depth}, false);
    const std::string centre = matrix_read(sums, type, {"k", columns}, {"d", depth}, n % 2 == 0);
    const std::string distance =
        fmt::format(fmt::runtime(n == 0 ? "sum[d]({0} * {1})" : distances[n % 4]), point, centre);
    if (n >= 7) {
      sums.result(type, {rows, columns}, "[n, k] = 1 + " + distance);
    } else {
      sums.result(n % 3 == 2 ? type : DType::I64, {rows},
                  "[n] = " + fmt::format(fmt::runtime(consumers[n % 3]), distance));
    }
  }
  CHECK(schedules_of(sums.program())[Schedule::Distances] == kCases);
  check_on_every_cpu(sums.program());
}

TEST_CASE("a search among distances keeps the rules for ties, NaN and infinity at any size") {
  const Program program =
      load_yaml(design_of({"x: input f32[B, N, D]", "c: input f32[B, K, D]", "near: output i64[B, N]",
                           "far: output i64[B, N]", "all: output f32[B, N, K]"},
                          {"near[b, n] = argmin[k](sum[d]((x[b, n, d] - c[b, k, d]) ** 2))",
                           "far[b, n] = argmax[k](sum[d](x[b, n, d] * c[b, k, d]))",
                           "all[b, n, k] = max[d](x[b, n, d] - c[b, k, d])"}),
                {})
          .program;
  CHECK(schedules_of(program)[Schedule::Distances] == 3);
  for (const auto& [columns, depth] :
       {std::pair<int64_t, int64_t>{1, 2}, {13, 2}, {16, 1}, {270, 3}, {5, 0}}) {
    const SymbolValues symbols = {{"B", 3}, {"N", 31}, {"K", columns}, {"D", depth}};
    NamedTensors inputs = small_inputs(program, symbols);
    if (depth > 0) {
      constexpr double kInfinite = std::numeric_limits<double>::infinity();
      inputs.at("x").set(4, real_scalar(kInfinite));
      inputs.at("c").set(columns * depth - 1, real_scalar(kInfinite));
      inputs.at("c").set(columns * depth * 3 / 2, real_scalar(std::numeric_limits<double>::quiet_NaN()));
    }
    const NamedTensors got = CppKernel(program, symbols).run(inputs);
    for (const auto& [name, wanted] : Interpreter(program, symbols).run(inputs))
      CHECK(difference(name, got.at(name), wanted, 0).value_or("") == "");
  }
}

TEST_CASE("distances leave plain products, single queries and terms that have no vector form") {
  const auto uses = [](const std::string& rows, const std::string& term) {
    return uses_of_schedule(
        Schedule::Distances,
        {"x: input f32[" + rows + ", 64]", "c: input f32[90, 64]", "y: output f32[" + rows + ", 90]"},
        "y[n, k] = sum[d](" + term + ")");
  };
  CHECK(uses("50", "abs(x[n, d] - c[k, d])") == 1);
  CHECK(uses("50", "x[n, d] * c[k, d]") == 0);
  CHECK(uses("1", "abs(x[n, d] - c[k, d])") == 0);
  CHECK(uses("50", "atan2(x[n, d], c[k, d])") == 0);
}

}  // namespace hdfg
