#include "hdfg/store/store.h"

#include <array>
#include <random>

#include "frontends/load.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/io/files.h"
#include "hdfg/print/listing.h"
#include "hdfg/syntax/template.h"
#include "hdfg/syntax/tensor_text.h"
#include "tests/support/refusal.h"
#include "tests/support/tensors.h"

namespace hdfg {
namespace {

constexpr std::array kFormats = {StoredFormat::Binary, StoredFormat::Text, StoredFormat::Json};

std::string file(const std::string& name) { return PROJECT_ROOT "/tests/hdfg/store/files/" + name; }
Bindings with_bias() { return {.params = {{"bias", "[10, 20]"}}}; }
Program sample() { return load_yaml(read_file(file("sample.yaml")), with_bias()).program; }

Program decode(const std::string& bytes, StoredFormat format) {
  return std::get<Program>(decode_stored(bytes, format, "stored"));
}

NamedTensors run(const Program& program) {
  return Interpreter(program, {{"N", 3}}).run({{"x", floats("[[1, 2, 3], [-4, -5, -6]]")}});
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

TEST_CASE("files of format 1 stay readable") {
  for (const char* name : {"sample.hdfg", "sample.txtpb", "sample.json", "templates.hdfg"}) {
    CAPTURE(std::string(name));
    const NamedTensors outputs = run(load(file(name), name[0] == 't' ? with_bias() : Bindings()).program);
    CHECK(outputs.at("y") == floats("[2.75, 1]"));
    CHECK(outputs.at("even") == floats("[1, 3]"));
  }
}

TEST_CASE("a stored program is the same program") {
  for (const Program& program : {sample(), flatten(sample())}) {
    for (const StoredFormat format : kFormats) {
      const Program back = decode(encode_program(program, format), format);
      CHECK(listing(back) == listing(program));
      CHECK((run(back) == run(program)));
      CHECK(encode_program(back, StoredFormat::Binary) == encode_program(program, StoredFormat::Binary));
      CHECK(back.top->nodes.back().at.source->path == "design.yaml");
      CHECK(back.top->nodes.back().at.line == program.top->nodes.back().at.line);
    }
  }
}

TEST_CASE("values keep every bit in every format") {
  std::mt19937 random(1);
  for (const DTypeInfo& row : all_types()) {
    const std::string design = fmt::format(
        "components: {{main: {{args: [w: 'state {0}[N]', y: 'output {0}[N]'], body: [y = w]}}}}", row.name);
    for (const int64_t size : {0, 2, 16, 40}) {
      Tensor values(row.type, {size});
      for (std::byte& byte : values.mutable_bytes())
        byte = static_cast<std::byte>(random() % (row.type == DType::Bool ? 2 : 256));
      if (size == 2) values = parse_tensor_text("[-0.0, inf]").converted(row.type);
      const Program program = load_yaml(design, {.params = {{"w", values}}}).program;
      for (const StoredFormat format : kFormats)
        CHECK(decode(encode_program(program, format), format).values.at("w") == values);
    }
  }
}

TEST_CASE("a callee is stored once and stays shared") {
  const Program program = load_yaml(R"(
components:
  twice: {args: [x: input f32, y: output f32], body: [y = 2 * x]}
  main: {args: [x: input f32, y: output f32], body: [y = twice(twice(x))]}
)")
                              .program;
  std::vector<const Graph*> callees;
  const Program back = decode(encode_program(program, StoredFormat::Binary), StoredFormat::Binary);
  for (const Node& node : back.top->nodes) {
    if (const Call* call = node.as<Call>()) callees.push_back(call->callee.get());
  }
  REQUIRE(callees.size() == 2);
  CHECK(callees[0] == callees[1]);
}

TEST_CASE("stored templates keep their text and places") {
  const auto design = load_templates(file("sample.yaml"));
  for (const StoredFormat format : kFormats) {
    const std::string bytes = encode_templates(*design, format, "stored");
    const auto back = std::get<std::shared_ptr<const Module>>(decode_stored(bytes, format, "stored"));
    CHECK(encode_templates(*back, format, "stored") == bytes);
    const auto& loop = std::get<WhileBlock>(back->components.at("main").body.back().form);
    const LocatedText& folded = std::get<Assignment>(loop.body.at(0).form).source;
    CHECK(folded.text == "y = y / [2, 1]");
    CHECK(folded.place(folded.text.find('/')).line == 38);
  }
}

TEST_CASE("a foreign or edited file is refused with the reason") {
  const std::string text = encode_program(sample(), StoredFormat::Text);
  const auto refused = [](const std::string& bytes, StoredFormat format, const std::string& words) {
    check_refusal([&] { return decode(bytes, format); }, {"stored:", words});
  };
  refused("", StoredFormat::Binary, "no format_version");
  refused(R"({"name": "other"})", StoredFormat::Json, "no format_version");
  refused(R"({"format_version": 2, "novelty": 1})", StoredFormat::Json, "newer");
  refused("format_version: 2 novelty { }", StoredFormat::Text, "newer");
  refused("format_version: 1\nnovelty { }", StoredFormat::Text, "stored:2:");
  refused(encode_program(sample(), StoredFormat::Binary) + "\x78\x01", StoredFormat::Binary, "unknown field");
  refused(std::string(100'000, '['), StoredFormat::Json, "not a stored graph");
  refused(replaced(text, R"(op: "mul")", R"(op: "frob")"), StoredFormat::Text, "'frob'");
  refused(replaced(text, R"(op: "mul" type: "f32")", R"(op: "mul" type: "i8")"), StoredFormat::Text,
          "damaged");
  refused(replaced(text, " component: 0", " component: 1"), StoredFormat::Text, "component 1");
  refused(replaced(text, R"("gain")", R"("\377")"), StoredFormat::Text, "UTF-8");
}

TEST_CASE("a file that is cut short is refused") {
  const std::string bytes = encode_program(sample(), StoredFormat::Binary);
  for (size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(decode(bytes.substr(0, size), StoredFormat::Binary), Error);
  }
}

TEST_CASE("a damaged file is refused or is a program that works") {
  std::mt19937 random(1);
  int refused = 0;
  int worked = 0;
  for (const Program& program : {sample(), flatten(sample())}) {
    const std::string good = encode_program(program, StoredFormat::Binary);
    for (int trial = 0; trial < 3000; ++trial) {
      std::string bytes = good;
      bytes[random() % bytes.size()] = static_cast<char>(random() % 8);
      CAPTURE(trial);
      try {
        const Program flat = flatten(decode(bytes, StoredFormat::Binary));
        worked += listing(flat).empty() || run(flat).empty() ? 0 : 1;
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 0);
  CHECK(worked > 0);
}

}  // namespace
}  // namespace hdfg
