#include "translator/config/config.h"

#include "hdfg/io/files.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

Program exponential() {
  return load_yaml(design_of({"x: input f32[20]", "wide: input f64", "mine: output f32[20]", "y: output f64"},
                             {"mine = exp(x) + x", "y = exp(wide)"}))
      .program;
}

}  // namespace

TEST_CASE("the built-in config spells every type and operation") {
  const TargetConfig config = load_config("cpp");
  for (const DTypeInfo& type : all_types()) {
    CHECK(config.types.contains(type.type));
    for (const OpInfo& op : all_ops()) CHECK((op.arity == 0 || config.rule_for(op.op, type.type) != nullptr));
  }
}

TEST_CASE("a user's config respells an operation, through a chain of files") {
  const TemporaryFolder folder;
  write_file(folder / "base/mine.h", "inline float mine(float scale, float x) { return scale * x; }\n");
  write_file(folder / "base/base.yaml", "extends: cpp\nimports: ['#include \"mine.h\"']\n");
  write_file(
      folder / "own.yaml",
      "\xef\xbb\xbf"
      "extends: base/base.yaml\r\nops:\r\n  exp: {types: [F32], call: mine, args: [{literal: 10}, x]}\r\n");
  NamedTensors inputs = {{"x", Tensor(real_scalar(2, DType::F32)).broadcast_to({20})},
                         {"wide", Tensor(real_scalar(0))}};
  const NamedTensors results = CppKernel(exponential(), {}, {.target = folder / "own.yaml"}).run(inputs);
  CHECK(results.at("mine").at(19).real == 22);
  CHECK(results.at("y").at(0).real == 1);
  CHECK(count_of(source_of(exponential(), {.target = "own", .include_folders = {folder / ""}}),
                 "mine(10, x[") == 1);
}

TEST_CASE("a config named cpp in an include folder can extend the built-in one") {
  const TemporaryFolder folder;
  write_file(folder / "cpp.yaml", "extends: cpp\nops: {exp: {call: fast_exp, vectors: true}}\n");
  CHECK(count_of(source_of(exponential(), {.include_folders = {folder / ""}}), "fast_exp(x_value)") == 1);
}

TEST_CASE("a bad config is refused at its line") {
  const TemporaryFolder folder;
  const auto check_config = [&](const std::string& text, std::initializer_list<std::string> words) {
    write_file(folder / "bad.yaml", text);
    check_refusal([&] { return translate(exponential(), {.target = folder / "bad.yaml"}); }, words);
  };
  check_config("extends: cpp\nopts: {}\n", {"bad.yaml:2:1", "did you mean 'ops'"});
  check_config("extends: cpp\nops:\n  exq: {call: f}\n", {"bad.yaml:3:3", "did you mean 'exp'"});
  check_config("extends: cpp\nops:\n  primitive.conv: {call: f}\n", {"bad.yaml:3:3", "no array primitives"});
  check_config("extends: cpp\nops:\n  exp: {call: f, when: K < 3}\n",
               {"bad.yaml:3:18", "'when' is not supported"});
  check_config("extends: cpp\nops:\n  exp: {call: f, args: [y]}\n", {"bad.yaml:3:25", "no argument 'y'"});
  check_config("extends: cpp\nops:\n  exp: {types: [f32]}\n", {"bad.yaml:3", "'call' or 'operator'"});
  check_config("extends: cpp\nops:\n  exp: {operator: '*'}\n", {"bad.yaml:3", "no unary operator '*'"});
  check_config("extends: cpp\nimports:\n  - #include <x.h>\n", {"bad.yaml:3", "quote it"});
  check_config("extends: cpp\ntypes: {f33: float}\n", {"bad.yaml:2:9", "unknown type 'f33'"});
  check_config("extends: bad.yaml\n", {"bad.yaml:1:10", "extends itself"});
  check_config("extends: absent.yaml\n", {"absent.yaml", "bad.yaml:1:10"});
  check_config("ops: {}\n", {"extends: cpp"});
  check_config("writer: cpp\n", {"bad.yaml", "no rule for 'add'"});
  check_config("- cpp\n", {"must be a mapping"});
  CHECK(load_config("PyTorch").writer == "python");
  check_refusal([] { return load_config("cppp"); }, {"unknown target 'cppp'", "did you mean 'cpp'"});
}

}  // namespace hdfg
