#include "tests/support/behaviour.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "frontends/load.h"
#include "hdfg/interpret/formula.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/io/files.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/print/design.h"
#include "hdfg/verify.h"

namespace hdfg::testing {
namespace {

namespace fs = std::filesystem;

/// Integers are from 0 to 2, so that they can be subscripts; floats are between -1 and 1.
Tensor made_up(const std::string& name, DType type, const Sizes& shape) {
  std::seed_seq seed(name.begin(), name.end());
  std::mt19937 random(seed);
  const auto fraction = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  Tensor tensor(type, shape);
  for (int64_t offset = 0; offset < tensor.size(); ++offset) {
    const double real = fraction();
    const auto whole = static_cast<int64_t>(random() % (type == DType::Bool ? 2 : 3));
    tensor.set(offset, is_discrete(type) ? integer_scalar(whole) : complex_scalar(real, fraction()));
  }
  return tensor;
}

void check_same(const Tensor& actual, const Tensor& expected) {
  REQUIRE(describe(actual) == describe(expected));
  for (int64_t offset = 0; offset < actual.size(); ++offset) {
    if (actual.at(offset) == expected.at(offset)) continue;
    FAIL_CHECK("element ", offset, " is ", to_string(actual.at(offset)), ", not ",
               to_string(expected.at(offset)));
    return;
  }
}

}  // namespace

Program with_made_up_params(const Program& original) {
  Program program = original;
  const SymbolValues symbols = usual_sizes(program);
  for (const Variable& variable : variables_of(*program.top)) {
    if (!is_param(variable.port->kind) || !std::holds_alternative<std::monostate>(variable.port->initial))
      continue;
    program.values.emplace(
        variable.name, made_up(variable.name, variable.type, interpret::sizes_of(variable.shape, symbols)));
  }
  return program;
}

SymbolValues usual_sizes(const Program& program) {
  SymbolValues symbols;
  for (const std::string& symbol : program.symbols)
    symbols.emplace(symbol, 8 * (1 + std::ssize(symbols) % 3));
  return symbols;
}

NamedTensors made_up_inputs(const Program& program, const std::string& seed) {
  NamedTensors inputs;
  for (const Port& port : program.top->arguments) {
    if (port.kind != Kind::Input) continue;
    const Value& value = program.top->value(port.incoming);
    inputs.emplace(port.name, made_up(seed + port.name, value.type,
                                      interpret::sizes_of(value.shape, usual_sizes(program))));
  }
  return inputs;
}

Behaviour behaviour_of(const Program& program) {
  Interpreter interpreter(with_made_up_params(program), usual_sizes(program));
  Behaviour behaviour;
  for (const std::string step : {"first", "second", "third"}) {
    behaviour.push_back(interpreter.run(made_up_inputs(program, step)));
    behaviour.back().insert(interpreter.state().begin(), interpreter.state().end());
  }
  return behaviour;
}

void check_behaves_as(const Program& changed, const Behaviour& expected) {
  verify(changed);
  const Behaviour actual = behaviour_of(changed);
  for (size_t step = 0; step < expected.size(); ++step) {
    REQUIRE(actual[step].size() == expected[step].size());
    for (const auto& entry : expected[step]) {
      INFO("'", entry.first, "' after run ", step);
      REQUIRE(actual[step].contains(entry.first));
      check_same(actual[step].at(entry.first), entry.second);
    }
  }
}

Program through_yaml(const Program& program) {
  const fs::path values = fs::temp_directory_path() / fmt::format("hdfg_test_{}.safetensors", getpid());
  const WrittenDesign design = write_design(program, values.filename());
  if (!design.tensors.empty())
    std::ofstream(values, std::ios::binary) << encode_tensors(design.tensors, values);
  Program read = load_yaml(design.yaml, {}, values.parent_path() / "written.yaml").program;
  fs::remove(values);
  return read;
}

Program load_sample(const std::string& path) {
  const std::map<std::string, SymbolValues> needed = {
      {"biquad_cascade", {{"Stages", 3}}},
      {"fft_recursive", {{"Points", 8}}},
      {"resnet18", {{"Planes", 1}, {"Classes", 2}, {"Batch", 1}, {"Height", 9}, {"Width", 8}}}};
  const auto sizes = needed.find(fs::path(path).stem());
  return load(fs::path(PROJECT_ROOT) / path, {.dims = sizes != needed.end() ? sizes->second : SymbolValues()})
      .program;
}

std::vector<NamedProgram> sample_programs() {
  std::vector<NamedProgram> samples;
  for (const std::string folder : {"examples", "tests/cases/corners"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(fs::path(PROJECT_ROOT) / folder)) {
      const fs::path& path = entry.path();
      if (path.extension() == ".yaml")
        samples.push_back({path.stem(), load_sample(folder / path.filename())});
    }
  }
  std::ranges::sort(samples, {}, &NamedProgram::name);
  return samples;
}

Program program_of(const std::string& yaml) { return load_yaml(yaml).program; }

void check_golden(const std::string& name, const std::string& actual) {
  const std::string path = fs::path(PROJECT_ROOT) / "tests/golden" / name;
  if (std::getenv("UPDATE_GOLDEN") != nullptr) std::ofstream(path, std::ios::binary) << actual;
  INFO("golden file ", path, "; run with UPDATE_GOLDEN=1 to accept a change");
  CHECK(actual == read_file(path));
}

}  // namespace hdfg::testing
