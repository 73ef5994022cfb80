#include "hdfg/io/tensor_formats.h"

#include <random>

#include "hdfg/syntax/tensor_text.h"
#include "tests/support/refusal.h"

namespace hdfg {
namespace {

using namespace std::string_literals;

Tensor random_tensor(DType type, std::mt19937& random) {
  Sizes shape(random() % 4);
  for (int64_t& size : shape) size = static_cast<int64_t>(random() % 4);
  Tensor tensor(type, shape);
  for (std::byte& byte : tensor.mutable_bytes())
    byte = static_cast<std::byte>(random() % (type == DType::Bool ? 2 : 256));
  return tensor;
}

Tensor csv(const std::string& text) {
  return decode_csv(std::make_shared<const Source>(Source{"a.csv", text}));
}

TEST_CASE("tensors of every type and any bits come back from their files") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    NamedTensors tensors;
    for (const DTypeInfo& row : all_types())
      tensors.emplace(fmt::format("größe/{}.npy", row.name), random_tensor(row.type, random));
    CHECK((decode_safetensors(encode_safetensors(tensors)) == tensors));
    const std::string archive = encode_npz(tensors);
    Tensor& widened = tensors.at("größe/bf16.npy");
    widened = widened.converted(DType::F32);
    CHECK((decode_npz(archive) == tensors));
  }
  CHECK(decode_npz(encode_npz({})).empty());
  CHECK(decode_safetensors(encode_safetensors({})).empty());
}

TEST_CASE("a file that is cut short is refused and a damaged one never crashes") {
  const NamedTensors tensors = {{"x", parse_tensor_text("[[1, 2, 3], [4, 5, 6]]")}};
  const auto try_damage = [](const std::string& good, const auto& decode) {
    for (size_t size = 0; size < good.size(); ++size) CHECK_THROWS_AS(decode(good.substr(0, size)), Error);
    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::string bytes = good;
      bytes[random() % bytes.size()] = static_cast<char>(random());
      try {
        decode(bytes);
      } catch (const Error&) {
        ++refused;
      }
    }
    CHECK(refused > 0);
  };
  try_damage(encode_npy(tensors.at("x")), decode_npy);
  try_damage(encode_npz(tensors), decode_npz);
  try_damage(encode_safetensors(tensors), decode_safetensors);
}

TEST_CASE("a header cannot claim more than its file holds") {
  const auto safetensors = [](const std::string& entry) {
    const std::string header = R"({"x":{"dtype":"U8",)" + entry + "}}";
    return decode_safetensors(static_cast<char>(header.size()) + std::string(7, '\0') + header + "ab");
  };
  CHECK(safetensors(R"("shape":[2],"data_offsets":[0,2])").at("x").size() == 2);
  for (const char* shape : {"[60000000000]", "[-1,-2]", "[1.5]", "[4294967296,4294967296]", "[[[2]]]"}) {
    CHECK_THROWS_AS(safetensors(fmt::format(R"("shape":{},"data_offsets":[0,2])", shape)), Error);
  }
  CHECK_THROWS_AS(safetensors(R"("shape":[3],"data_offsets":[0,3])"), Error);
}

TEST_CASE("an ONNX tensor holds raw bytes or a typed list") {
  // dims: 2, then data_type, then the elements.
  CHECK(decode_onnx_tensor("\x08\x02\x10\x05\x4A\x04\xFF\xFF\x07\x00"s) ==
        parse_tensor_text("[-1, 7]").converted(DType::I16));
  CHECK(decode_onnx_tensor("\x08\x02\x10\x02\x2A\x02\x03\x04"s) ==
        parse_tensor_text("[3, 4]").converted(DType::U8));
  CHECK(decode_onnx_tensor("\x10\x01\x22\x04\x00\x00\xC0\x3F"s) == Tensor(real_scalar(1.5, DType::F32)));
  check_refusal([] { return decode_onnx_tensor("\x08\x03\x10\x02\x2A\x02\x03\x04"s); }, {"u8[3]"});
  check_refusal([] { return decode_onnx_tensor("\x10\x08"s); }, {"strings"});
  check_refusal([] { return decode_onnx_tensor(""); }, {"not an ONNX tensor"});
}

TEST_CASE("a table reads the same however it was saved") {
  const Tensor wanted = parse_tensor_text("[[1.5, -2], [3000, 0.25]]");
  for (const char* text : {
           "1.5,-2\n3000,0.25",
           "\uFEFF1.5,-2\r\n3000,0.25\r\n",
           "1.5,-2\r3000,0.25\r",
           "a;b\n1,5;-2\n3.000;0,25\n",
           "sep=;\n1.5;-2\n3000;.25\n",
           "1.5\t-2\n3E3\t2.5e-1\n",
           "# saved by NumPy\n 1.5   -2\n 3e+03 0.25\n",
           "Readings, May 2024\nExported:,2024,\"by, me\"\n\na,b\n1.5,-2\n,\n\n3000,0.25\n\n",
           "\"1.5\", \"-2\",\n\"3,000\", +0.25,\n",
           ",a,b\n0,1.5,-2\n1,3000,0.25\n",
           ",0,1\n0,1.5,-2\n1,3000,0.25\n",
           ",,\n,caf\xE9,b\n,1.5,\u22122\n,3000,0.25\n",
       }) {
    CAPTURE(std::string(text));
    CHECK(csv(text) == wanted);
  }
  CHECK(csv("9007199254740993\n010") == parse_tensor_text("[[9007199254740993], [10]]"));
  CHECK(csv("18446744073709551615") == parse_tensor_text("[[18446744073709551615]]"));
  CHECK(csv("TRUE,false") == parse_tensor_text("[[true, false]]"));
  CHECK(csv("-Inf,NaN").shape() == Sizes{1, 2});
}

TEST_CASE("a table that could be misread is refused at the cell") {
  const auto refused = [](const std::string& text, std::initializer_list<std::string> words) {
    check_refusal([&] { return csv(text); }, words);
  };
  refused("1,2\n3\n", {"a.csv:2:1", "this row has 1"});
  refused("1,,3\n4,5,6\n", {"a.csv:1:3", "empty"});
  refused("1,2x\n3,4\n", {"a.csv:1:3", "'2x'"});
  refused("#N/A\n1\n", {"a.csv:1:1", "not a number"});
  refused("1,2\nTotal,3\n", {"a.csv:2:1", "'Total'"});
  refused("1,234;5\n", {"a.csv:1:1", "decimals or thousands"});
  refused("5;6.000\n", {"a.csv:1:3", "decimals or thousands"});
  refused("1,5;2.5\n", {"a.csv:1:5", "decimal mark"});
  refused("a,b\n", {"no row of numbers"});
  refused("", {"no row of numbers"});
  refused(
      "\xFF\xFE"
      "1\0"s,
      {"UTF-16"});
}

}  // namespace
}  // namespace hdfg
