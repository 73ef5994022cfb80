#include "tests/translator/cpp/support.h"

#include <optional>
#include <random>

#include "hdfg/interpret/interpreter.h"
#include "hdfg/io/files.h"
#include "translator/cpp/target.h"
#include "translator/run/compare.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

/// The outputs and the state, or nothing if the run fails.
std::optional<NamedTensors> results_of(auto& runner, const NamedTensors& inputs, std::string& failure) {
  try {
    NamedTensors results = runner.run(inputs);
    for (const auto& [name, state] : runner.state()) results.emplace(name, state);
    return results;
  } catch (const Error& error) {
    failure = error.what();
    return std::nullopt;
  }
}

}  // namespace

std::string design_of(const std::vector<std::string>& args, const std::vector<std::string>& body,
                      const std::vector<std::string>& locals) {
  std::string text = "components:\n  main:\n";
  for (const auto& [key, items] :
       {std::pair("args", args), std::pair("locals", locals), std::pair("body", body)}) {
    if (!items.empty()) text += fmt::format("    {}:\n", key);
    for (const std::string& item : items) text += fmt::format("      - {}\n", item);
  }
  return text;
}

Tensor small_numbers(DType type, const Sizes& shape, uint64_t seed) {
  std::mt19937_64 random(seed);
  Tensor tensor(type, shape);
  for (int64_t offset = 0; offset < tensor.size(); ++offset) {
    const auto draw = static_cast<int64_t>(random() % 9);
    tensor.set(offset, integer_scalar(type == DType::Bool    ? draw % 2
                                      : info(type).is_signed ? draw - 4
                                                             : draw / 2,
                                      type));
  }
  return tensor;
}

NamedTensors small_inputs(const Program& program, const SymbolValues& symbols, uint64_t seed) {
  NamedTensors inputs;
  for (const Port& port : program.top->arguments) {
    if (port.kind != Kind::Input) continue;
    const Value& value = program.top->value(port.incoming);
    Sizes shape;
    for (const Dim& size : value.shape) shape.push_back(substitute_symbols(size, symbols).offset());
    inputs.emplace(port.name, small_numbers(value.type, shape, 1000 * seed + inputs.size()));
  }
  return inputs;
}

namespace {

bool check_kernel(auto& kernel, const Program& program, const SymbolValues& symbols) {
  constexpr double kRoundings = 1e-5;
  Interpreter reference(program, symbols);
  for (const uint64_t step : {1, 2}) {
    const NamedTensors inputs = small_inputs(program, symbols, step);
    std::string failure;
    const std::optional<NamedTensors> wanted = results_of(reference, inputs, failure);
    const std::optional<NamedTensors> got = results_of(kernel, inputs, failure);
    CHECK_MESSAGE(got.has_value() == wanted.has_value(), failure);
    if (!got || !wanted) return false;
    CHECK(got->size() == wanted->size());
    for (const auto& [name, tensor] : *wanted) {
      CHECK(
          difference(name, got->at(name), tensor, name.starts_with("rough") ? kRoundings : 0).value_or("") ==
          "");
    }
  }
  return true;
}

}  // namespace

bool check_equals_reference(const Program& program, const SymbolValues& symbols,
                            const TranslateOptions& options) {
  CppKernel kernel(program, symbols, options);
  return check_kernel(kernel, program, symbols);
}

void check_on_every_cpu(const Program& program, const SymbolValues& symbols,
                        const TranslateOptions& options) {
  CHECK(check_equals_reference(program, symbols, options));
  const std::string cache = std::string(PROJECT_ROOT) + "/tools/cached_cxx";
  for (const std::vector<std::string>& build :
       {std::vector<std::string>{cache, "g++", "-O1"},
        {cache, "clang++", "-O1", "-DHDFG_VECTOR_BYTES=64", "-Wno-psabi"}}) {
    INFO(build[1]);
    CppKernel kernel(program, symbols, options, {.command = build});
    CHECK(check_kernel(kernel, program, symbols));
  }
}

std::map<loops::Schedule, int> schedules_of(const Program& program, const TranslateOptions& options) {
  return cpp::plan_for_cpp(program, *with_config(options).config, options).module.schedules_used;
}

bool check_equals_reference(Runner& target, const Program& program, const SymbolValues& symbols) {
  return check_kernel(target, program, symbols);
}

std::string source_of(const Program& program, const TranslateOptions& options) {
  for (OutputFile& file : translate(program, options)) {
    if (file.name.ends_with(".cpp")) return std::move(file.bytes);
  }
  throw InternalError("there is no source file");
}

size_t count_of(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void translate_into(const TemporaryFolder& folder, const Program& program, const TranslateOptions& options) {
  for (const OutputFile& file : translate(program, options)) write_file(folder / file.name, file.bytes);
}

std::string succeed(const std::vector<std::string>& words) {
  const ProcessResult result = run_process(words);
  REQUIRE_MESSAGE(result.succeeded, words[0], " failed:\n", result.output);
  return result.output;
}

}  // namespace hdfg
