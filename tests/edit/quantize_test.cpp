#include "edit/quantize.h"

#include <algorithm>
#include <cmath>

#include "edit/scales.h"
#include "tests/edit/support.h"

namespace hdfg::testing {
namespace {

edit::QuantizeOptions calibrated(const Program& program, DType type = DType::I8) {
  return {
      type,
      {{"first.npz", made_up_inputs(program, "first")}, {"second.npz", made_up_inputs(program, "second")}}};
}

Program layer_design(const Texts& body, const std::string& weights = "f32[24, 16]") {
  std::string text =
      "components:\n  main:\n    args:\n      - x: input f32[8, 24]\n      - y: output f32[8, 16]\n    "
      "locals:\n      - w: param " +
      weights + "\n    body:\n";
  for (const std::string& statement : body) text += "      - " + statement + "\n";
  return runnable(program_of(text));
}

constexpr const char* kProduct = "y[i, j] = sum[k](x[i, k] * w[k, j])";

double error_of(const Program& quantized, const Program& exact, const NamedTensors& inputs) {
  return edit::error_between(Interpreter(quantized, {}).run(inputs).at("y"),
                             Interpreter(exact, {}).run(inputs).at("y"))
      .relative();
}

TEST_CASE("every sample that has a layer stays near its float results, and can be written") {
  int quantized = 0;
  for (const NamedProgram& sample : runnable_samples()) {
    for (const DType type : {DType::I8, DType::BF16}) {
      INFO(sample.name, " as ", name_of(type));
      try {
        const edit::Quantized result = edit::quantize(sample.program, calibrated(sample.program, type));
        ++quantized;
        for (const edit::Quantized::Row& row : result.layers)
          CHECK((row.weights == 0 || row.error.value() < 0.05));
        CHECK(outputs_of(through_yaml(through_store(result.program))) == outputs_of(result.program));
      } catch (const Error& error) {
        const std::string_view message = error.what();
        CHECK_MESSAGE((message.find("nothing to quantise") != std::string::npos ||
                       message.find("NaN") != std::string::npos),
                      message);
      }
    }
  }
  CHECK(quantized >= 16);
}

TEST_CASE("the reported error is the measured one, the float weights are gone, and zero stays zero") {
  const Program program = layer_design({kProduct});
  for (const auto& [type, most] : {std::pair{DType::I8, 1e-2}, {DType::BF16, 4e-3}, {DType::F16, 5e-4}}) {
    edit::QuantizeOptions options = calibrated(program, type);
    options.samples.resize(1);
    const edit::Quantized result = edit::quantize(program, options);
    const double error = error_of(result.program, program, options.samples[0].inputs);
    CHECK(error > most / 10);
    CHECK(error < most);
    CHECK(result.layers.at(0).error.value() == doctest::Approx(error));
    CHECK(result.output_errors.at(0).second == doctest::Approx(error));
    CHECK_FALSE(result.program.values.contains("w"));
    CHECK(result.program.values.at(fmt::format("w_{}", name_of(type))).type() == type);
    CHECK(Interpreter(result.program, {}).run({{"x", Tensor(DType::F32, {8, 24})}}).at("y") ==
          Tensor(DType::F32, {8, 16}));
  }
}

TEST_CASE("each filter has its own scale, and a loud channel does not drown the others") {
  Program program = layer_design({kProduct});
  Tensor& weights = program.values.at("w");
  edit::QuantizeOptions options = calibrated(program);
  options.samples.resize(1);
  Tensor& x = options.samples[0].inputs.at("x");
  for (int64_t j = 0; j < 16; ++j) weights.set(j, real_scalar(weights.at(j).real / 50));
  for (int64_t i = 0; i < 8; ++i) x.set(24 * i, real_scalar(50 * x.at(24 * i).real));
  for (int64_t k = 0; k < 24; ++k) weights.set(16 * k, real_scalar(weights.at(16 * k).real * 1e-6));
  const edit::Quantized balanced = edit::quantize(program, options);
  CHECK(balanced.program.values.at("w_scale").at(0).real <
        1e-5 * balanced.program.values.at("w_scale").at(1).real);
  options.balances_channels = false;
  const edit::Quantized plain = edit::quantize(program, options);
  CHECK(plain.program.values.at("x_scale").rank() == 0);
  CHECK(*balanced.layers[0].error < *plain.layers[0].error / 4);
}

TEST_CASE("guards, filters, loops and mapped weights keep their meaning") {
  const std::vector<Program> programs = {
      layer_design({"p = x + 3", "y[i, j] = sum[k]((p[i - 1, k] if i > 0 else 0) * w[k, j])"}),
      layer_design({"p = x - 3", "y[i, j] = sum[k if k <= j](w[k, j] * p[i, k])"}),
      layer_design({"y[i, j] = sum[k if j < 12](x[i, k] * w[k, j]) for j < 16"}, "f32[24, 12]"),
      layer_design({"{for: t < 8, do: ['y[t, j] = sum[k](x[t, k] * w[k, j])']}"}),
      runnable(program_of(R"(import: [linalg]
components:
  main:
    args: [x: 'input f32[24]', w: 'param f32[3, 16, 24]', y: 'output f32[3, 16]']
    body: ['y[h] = linalg.matvec(w[h], x)']
)"))};
  for (const Program& program : programs) {
    const edit::QuantizeOptions options = calibrated(program);
    const double error =
        error_of(edit::quantize(program, options).program, program, options.samples[0].inputs);
    CHECK(error > 0);
    CHECK(error < 0.02);
  }
}

TEST_CASE("the hierarchy stays, and scopes can be excluded") {
  const Program lenet = runnable(load_sample("examples/lenet.yaml"));
  edit::QuantizeOptions options = calibrated(lenet);
  options.excluded = {"conv*", "fc2"};
  const edit::Quantized result = edit::quantize(lenet, options);
  Texts expected = instances_of(lenet);
  *std::ranges::find(expected, "fc1: linear") = "fc1: linear_quantized_i8";
  CHECK(instances_of(result.program) == expected);
  CHECK(result.layers.at(0).reason == "it is excluded");
  options.excluded = {"fc3"};
  check_refusal([&] { return edit::quantize(lenet, options); }, {"'fc3'", "matches no scope"});
}

TEST_CASE("what cannot be quantised is refused with the reason") {
  const Program program = layer_design({kProduct});
  check_refusal([&] { return edit::quantize(program, {}); }, {"--calibrate"});
  check_refusal([&] { return edit::quantize({program.top}, {DType::F16}); }, {"'w'"});
  check_refusal(
      [&] {
        return edit::quantize(program, {DType::I8, {{"data.npz", {{"X", Tensor()}}}}});
      },
      {"data.npz", "input 'x'"});
  edit::QuantizeOptions options = calibrated(program);
  options.samples[1].inputs.at("x").set(3, real_scalar(NAN));
  check_refusal([&] { return edit::quantize(program, options); }, {"NaN goes into 'y'"});
  check_refusal(
      [&] {
        return edit::quantize(program, {DType::I8, {{"zeros.npz", {{"x", Tensor(DType::F32, {8, 24})}}}}});
      },
      {"only zeros"});
  Program large = program;
  large.values.at("w").set(0, real_scalar(1e5));
  check_refusal([&] { return edit::quantize(large, {DType::F16}); }, {"too large"});
  const Program deep = layer_design({"y[i, j] = sum[k, r < 3000](x[i, k] * w[k, j])"});
  check_refusal([&] { return edit::quantize(deep, calibrated(deep)); }, {"overflow"});
}

}  // namespace
}  // namespace hdfg::testing
