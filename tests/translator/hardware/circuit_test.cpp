#include <algorithm>
#include <cmath>
#include <random>

#include "hdfg/arithmetic.h"
#include "hdfg/io/files.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/support.h"
#include "translator/verilog/verilog.h"

namespace hdfg {
namespace {

using verilog::Circuit;
using verilog::Wide;

Circuit circuit_of(const std::vector<std::string>& args, const std::vector<std::string>& body,
                   const HardwareOptions& hardware = {}) {
  const TranslateOptions options = with_config({.target = "verilog", .hardware = hardware});
  return verilog::plan_circuit(load_yaml(design_of(args, body), {}).program, *options.config, options);
}

/// The text must be clean, and do in Icarus what the model does.
void check_text_of(const Circuit& circuit) {
  const TemporaryFolder folder;
  for (const OutputFile& file : write_verilog(circuit, "unit")) write_file(folder / file.name, file.bytes);
  CHECK(succeed({"verilator", "--lint-only", "-Wall", folder / "unit.v"}) == "");
  succeed({"iverilog", "-o", folder / "test", folder / "unit_tb.v", folder / "unit.v"});
  CHECK(succeed({"vvp", folder / "test"}).starts_with("PASS"));
}

std::string call_of(const OpInfo& op, const std::string& a, const std::string& b) {
  if (op.symbol.empty())
    return op.arity == 1 ? fmt::format("{}({})", op.name, a) : fmt::format("{}({}, {})", op.name, a, b);
  return op.arity == 1 ? fmt::format("{}{}", op.symbol, a) : fmt::format("{} {} {}", a, op.symbol, b);
}

TEST_CASE("each operation on each integer type is exact, with variables and with constants") {
  std::mt19937_64 random(1);
  for (const DType type : {DType::I8, DType::U8, DType::I32, DType::U32, DType::I64, DType::U64}) {
    std::vector<std::string> body;
    std::vector<std::pair<Op, std::optional<int64_t>>> cases;
    for (const OpInfo& op : all_ops()) {
      if (op.arity == 0 || !op.takes(Family::Integer)) continue;
      for (const std::optional<int64_t> constant :
           std::initializer_list<std::optional<int64_t>>{{}, 7, 8, 100, info(type).is_signed ? -3 : 1}) {
        if (constant && (op.arity == 1 || (op.op == Op::Pow && *constant < 0))) continue;
        body.push_back(
            fmt::format("y[{}] = {}", cases.size(),
                        call_of(op, "a", constant ? fmt::format("{}({})", name_of(type), *constant) : "b")));
        cases.emplace_back(op.op, constant);
      }
    }
    const std::string name(name_of(type));
    const Circuit circuit = circuit_of(
        {"a: input " + name, "b: input " + name, fmt::format("y: output {}[{}]", name, cases.size())}, body,
        {.logic_depth = 12});
    verilog::CircuitModel model(circuit);
    const auto operand = [&] {
      const std::array choices{lowest(type),
                               highest(type),
                               integer_scalar(static_cast<int64_t>(random() % 70) - 3, type),
                               integer_scalar(static_cast<int64_t>(random() % 5) - 2, type),
                               integer_scalar(static_cast<int64_t>(random()) >> random() % 64, type),
                               integer_scalar(static_cast<int64_t>(random()), type)};
      return choices[random() % choices.size()];
    };
    for (int trial = 0; trial < 300; ++trial) {
      const std::array given{operand(), operand()};
      const std::vector<Wide> got =
          model.run(std::array{scalars::wide_value(given[0]), scalars::wide_value(given[1])});
      for (size_t n = 0; n < cases.size(); ++n) {
        const auto [op, constant] = cases[n];
        const std::array operands{given[0], constant ? integer_scalar(*constant, type) : given[1]};
        const Scalar wanted = evaluate(op, std::span(operands).first(static_cast<size_t>(info(op).arity)));
        if (got[n] != scalars::wide_value(wanted))
          FAIL(body[n], " of ", name, " at ", to_string(given[0]), ", ", to_string(given[1]));
      }
    }
    if (type == DType::I8 || type == DType::U32) check_text_of(circuit);
  }
}

TEST_CASE("each function of floats is within its stated error, in several formats") {
  std::mt19937_64 random(2);
  for (const FixedFormat format :
       {FixedFormat{32, 16}, {16, 8}, {8, 4}, {18, 17}, {12, 0}, {48, 20}, {64, 48}}) {
    const double step = std::ldexp(1, -format.fraction);
    const double most = std::ldexp(1, format.bits - format.fraction - 1);
    std::vector<std::string> body;
    std::vector<Op> ops;
    for (const OpInfo& op : all_ops()) {
      if (op.arity == 0 || !op.takes(Family::Float) || op.op >= Op::Real) continue;
      body.push_back(fmt::format("y[{}] = {}", ops.size(), call_of(op, "a", "b")));
      ops.push_back(op.op);
    }
    const Circuit circuit =
        circuit_of({"a: input f64", "b: input f64", fmt::format("y: output f64[{}]", ops.size())}, body,
                   {.fixed = format, .logic_depth = 12});
    verilog::CircuitModel model(circuit);
    const auto word = [&] {
      return Wide{static_cast<int64_t>(random()) >> (64 - format.bits) >>
                  random() % std::min(format.bits, format.bits - format.fraction + 8)};
    };
    for (int trial = 0; trial < 1500; ++trial) {
      const std::array words{word(), word()};
      const double a = static_cast<double>(words[0]) * step;
      const double b = static_cast<double>(words[1]) * step;
      const std::vector<Wide> got = model.run(words);
      for (size_t n = 0; n < ops.size(); ++n) {
        const Op op = ops[n];
        const double exact = evaluate_real(op, a, b);
        const bool is_by_zero = (op == Op::FloorDiv && b == 0);
        const bool is_steep = (op == Op::Tan && std::abs(exact) > 2) || (op == Op::Pow && std::abs(b) > 4);
        if (std::isnan(exact) || is_by_zero || is_steep ||
            (format.bits == 64 && (op == Op::Mod || op == Op::FloorDiv)))
          continue;
        const double wanted = std::clamp(exact, -most, most - step);
        const double allowed =
            (op == Op::Tan                      ? 8
             : op == Op::Asin || op == Op::Acos ? 3
                                                : 1.5) *
                step +
            (op == Op::Tan || op == Op::Pow ? 4e-6 : 1e-6) * std::max(std::abs(wanted), 1.0);
        if (std::abs(static_cast<double>(got[n]) * step - wanted) > allowed)
          FAIL(body[n], " in ", format.bits, ".", format.fraction, " at ", a, ", ", b, " is ",
               static_cast<double>(got[n]) * step, ", not ", wanted);
      }
    }
    if (format.bits == 16 || format.bits == 64) check_text_of(circuit);
  }
}

TEST_CASE("a sum of products is rounded once, a half upward, and then saturates") {
  const Circuit circuit = circuit_of({"x: input f32[3]", "y: output f32", "n: output i8"},
                                     {"y = x[0] * x[1] + x[0] * x[1] * 1 - x[2] * 0.5", "n = i8(x[0])"},
                                     {.fixed = FixedFormat{8, 2}});
  verilog::CircuitModel model(circuit);
  const auto gives = [&](std::array<Wide, 3> quarters, Wide y, Wide n) {
    return model.run(quarters) == std::vector{y, n};
  };
  CHECK(gives({1, 1, 0}, 1, 0));
  CHECK(gives({-7, 1, 0}, -3, -1));
  CHECK(gives({127, 127, 0}, 127, 31));
  CHECK(gives({-128, 127, 0}, -128, -32));
  CHECK(gives({80, 4, 100}, 110, 20));
}

TEST_CASE("only a recurrence through state keeps runs apart") {
  const auto pipeline = [](const std::string& update, int64_t depth) {
    const Circuit circuit = circuit_of({"x: input i16", "s: state i16[2] = 3", "y: output i16"},
                                       {"y = s[1] * x", "s[1] = s[0]", update}, {.logic_depth = depth});
    CHECK(circuit.pipeline.logic_depth <= depth);
    check_text_of(circuit);
    return circuit.pipeline;
  };
  const verilog::Pipeline delayed = pipeline("s[0] = x * x * x * x", 6);
  CHECK(delayed.interval == 1);
  CHECK(delayed.latency() == 3);
  CHECK(pipeline("s[0] += x * x * x", 6).interval == 1);
  CHECK(pipeline("s[0] = s[0] * s[0] * x * s[0] + 1", 6).interval == 4);
  CHECK(pipeline("s[0] = s[0] * s[0] * x * s[0] + 1", 20).interval == 1);
}

TEST_CASE("what a circuit cannot hold is refused at its line") {
  check_refusal(
      [] {
        return circuit_of({"x: input f32", "y: output f32"}, {"y = x"});
      },
      {"design.yaml:4:", "'x' has floats", "--fixed W.F"});
  check_refusal(
      [] {
        return circuit_of({"x: input i8", "y: output i8"}, {"y = i8(x / 3)"});
      },
      {"design.yaml:7:", "--fixed"});
  const HardwareOptions small{.fixed = FixedFormat{8, 4}};
  check_refusal(
      [&] {
        return circuit_of({"x: input bool", "y: output f32"}, {"y = 300 if x else 0"}, small);
      },
      {"design.yaml:7:", "300.0 does not fit", "-8 to below 8"});
  check_refusal(
      [&] {
        return circuit_of({"w: param f32", "y: output f32"}, {"y = w"}, small);
      },
      {"param 'w' has no value"});
  check_refusal(
      [&] {
        return circuit_of({"x: input c64", "y: output c64"}, {"y = tan(x)"}, small);
      },
      {"design.yaml:7:", "'tan' of a complex"});
  check_refusal(
      [] {
        return circuit_of({"y: output i8"}, {"y = 1"}, {.fixed = FixedFormat{16, 16}});
      },
      {"W is the whole width"});
}

}  // namespace
}  // namespace hdfg
