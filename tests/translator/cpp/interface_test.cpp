// The generated files, as their users build and call them.
#include <algorithm>

#include "hdfg/instantiate/bind.h"
#include "hdfg/io/files.h"
#include "tests/support/behaviour.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/support.h"
#include "translator/cpp/text.h"

namespace hdfg {
namespace {

using Words = std::vector<std::string>;

Words with(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words strict(const std::string& compiler) { return {compiler, "-std=c++17", "-Wall", "-Wextra", "-Werror"}; }

void translate_caller_designs(const TemporaryFolder& folder) {
  Tensor weights(DType::F32, {51, 41});
  for (int64_t n = 0; n < weights.size(); ++n) weights.set(n, integer_scalar(n < 50 * 41 ? 1 : n % 41));
  const std::string fixed = design_of({"x: input f32[64, 50]", "w: param f32[51, 41]",
                                       "total: state f32[64, 50] = 1", "y: output f32[64, 41]"},
                                      {"total += x", "flipped[i, k] = abs(total[63 - i, k]) for i < 64",
                                       "y[i, j] = sum[k < 50](flipped[i, k] * w[k, j]) + w[50, j]"});
  translate_into(folder, load_yaml(fixed, {.params = {{"w", weights}}}).program, {.name = "fixed"});
  const std::string sized = design_of({"x: input f64[N]", "at: input i32", "y: output f64"},
                                      {"d[i] = (x[i + 1] - x[i]) ** 2", "y = d[at]"}, {"d: f64[N - 1]"});
  translate_into(folder, load_yaml(sized + "    require: [N % 2 == 0]\n").program, {.name = "sized"});

  std::string bytes = read_file(folder / "fixed.weights");
  write_file(folder / "short.weights", bytes.substr(0, bytes.size() - 1));
  bytes[bytes.size() / 2] ^= 1;
  write_file(folder / "damaged.weights", bytes);
}

/// With sizes for the symbols that its params and state use, and values for its params. Other sizes stay
/// open.
Program with_params(const Program& open) {
  std::set<std::string> needed;
  for (const Variable& variable : variables_of(*open.top)) {
    for (const Dim& size : variable.shape) collect_names(size, Atom::Kind::Symbol, needed);
  }
  Bindings bindings;
  for (const std::string& symbol : needed) bindings.dims[symbol] = 16;
  std::vector<Diagnostic> warnings;
  Program program = hdfg::bind(open, bindings, warnings);
  for (const Variable& variable : variables_of(*program.top)) {
    if (is_param(variable.port->kind) && std::holds_alternative<std::monostate>(variable.port->initial)) {
      program.values.emplace(variable.name, small_numbers(variable.type, *constant_sizes(variable.shape), 1));
    }
  }
  return program;
}

}  // namespace

TEST_CASE("two designs link into one C program, and keep the promises of their headers") {
  const TemporaryFolder folder;
  translate_caller_designs(folder);
  succeed({"gcc", "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I", folder / "", "-c",
           std::string(PROJECT_ROOT) + "/tests/translator/cpp/programs/caller.c", "-o", folder / "caller.o"});
  for (const Words& flags : {Words{"-O3", "-march=native", "-fopenmp"},
                             Words{"-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover"}}) {
    succeed(with(with(strict("g++"), flags), {folder / "caller.o", folder / "fixed.cpp", folder / "sized.cpp",
                                              "-Wl,--wrap=aligned_alloc", "-o", folder / "caller"}));
    CHECK(succeed({folder / "caller", folder / ""}) == "done\n");
  }
}

TEST_CASE("a kernel exports its interface and nothing of its run-time support") {
  const TemporaryFolder folder;
  translate_caller_designs(folder);
  succeed({"g++", "-std=c++17", "-c", folder / "fixed.cpp", "-o", folder / "fixed.o"});
  const std::string symbols =
      succeed({"nm", "--extern-only", "--defined-only", "--demangle", folder / "fixed.o"});
  CHECK(count_of(symbols, " T fixed_") == 6);
  CHECK(count_of(symbols, "rt::") == 0);
}

TEST_CASE("every example and corner builds with no warning" * doctest::test_suite("sweep")) {
  // Each design gets one build that optimises, since some warnings need that, and one by the other compiler.
  const std::vector<Words> options = {{"-march=native", "-fopenmp"}, {}, {"-march=native"}, {"-fopenmp"}};
  size_t count = 0;
  for (const testing::NamedProgram& sample : testing::sample_programs()) {
    INFO(sample.name);
    const TemporaryFolder folder;
    translate_into(folder, with_params(sample.program));
    succeed(with(with(strict("g++"), options[count++ % 4]),
                 {"-O2", "-c", folder / "model.cpp", "-o", folder / "model.o"}));
    succeed(with(with(strict("clang++"), options[count % 4]), {"-fsyntax-only", folder / "model.cpp"}));
  }
  CHECK(count >= 40);
}

TEST_CASE("names stay text in comments, strings and identifiers") {
  const std::string hostile = R"(a */ b // "c" \ ??/ d\)";
  const std::string design =
      design_of(
          {"'`" + hostile + "`': input f32[`0 x`]", "rt: state f32[2]", "'`s\"\\`': state f32",
           "lanes: output f32[`0 x`]", "EOF: output f32", "model_run: output f32", "int64_t: output f32"},
          {"'lanes[self] = `" + hostile + "`[self] + rt[0]'", "EOF = sum[status](lanes[status])",
           "model_run = EOF", "'`s\"\\` += EOF'", "int64_t = 2 * EOF"}) +
      "    doc: \"one\\n#error two */ \\\\\"\n";
  const Program program = load_yaml(design).program;
  CHECK(check_equals_reference(program, {{"0 x", 20}}));
  const TemporaryFolder folder;
  translate_into(folder, program);
  succeed(with(strict("g++"), {"-fsyntax-only", folder / "model.cpp"}));
  CHECK(cpp::safe_identifier("block1/dense.0") == "block1_dense_0");
  CHECK(cpp::comment_text("a\xc3\nb") == "a b");
  CHECK(cpp::safe_identifier("__class") == "class_");
}

TEST_CASE("equal input gives equal bytes, from any folder") {
  const std::string design = read_file(std::string(PROJECT_ROOT) + "/examples/cholesky.yaml");
  const std::vector<OutputFile> here = translate(load_yaml(design, {}, "here/design.yaml").program, {});
  const std::vector<OutputFile> there = translate(load_yaml(design, {}, "/far/away/design.yaml").program, {});
  CHECK(std::ranges::equal(here, there, {}, &OutputFile::bytes, &OutputFile::bytes));
}

TEST_CASE("a name must be an identifier, and a file's stem is made into one") {
  CHECK(identifier_from_stem("2-layer net") == "_2_layer_net");
  CHECK(identifier_from_stem("fir_stream") == "fir_stream");
  CHECK(identifier_from_stem("滤波") == "model");
  const Program program = load_yaml(design_of({"y: output f32"}, {"y = 1"})).program;
  check_refusal([&] { return translate(program, {.name = "../up"}); }, {"'../up'", "identifier"});
}

}  // namespace hdfg
