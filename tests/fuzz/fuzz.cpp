// libFuzzer's entry to each of our parsers, which --parser=NAME chooses. Any input may be refused with an
// Error. A crash, a sanitiser's report or an InternalError is a finding.
#include <map>

#include "frontends/load.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/io/files.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/print/listing.h"
#include "hdfg/syntax/parser.h"

namespace hdfg {
namespace {

/// The first byte chooses the extension, and the rest is the file, in the working folder.
std::string as_file(const std::string& bytes, const std::vector<std::string>& extensions) {
  std::string path = "input" + extensions[static_cast<uint8_t>(bytes[0]) % extensions.size()];
  write_file(path, std::string_view(bytes).substr(1));
  return path;
}

/// What was accepted must also be fit for the next stages.
void use(const Loaded& loaded) { static_cast<void>(listing(flatten(loaded.program))); }

void fuzz_expression(const std::string& bytes) {
  const auto source = std::make_shared<const Source>(Source{"input", bytes.substr(1)});
  const LocatedText text{source->text, {source, 1, 1}};
  switch (static_cast<uint8_t>(bytes[0]) % 5) {
    case 0: return static_cast<void>(parse_assignment(text));
    case 1: return static_cast<void>(parse_declaration({"x", text.at}, text));
    case 2: return static_cast<void>(parse_expression(text));
    case 3: return static_cast<void>(parse_loop_range(text));
    default: return static_cast<void>(parse_rule_expression(text));
  }
}

void fuzz_design(const std::string& bytes) { use(load_yaml(bytes)); }

void fuzz_tensor(const std::string& bytes) {
  static_cast<void>(read_tensor(as_file(bytes, {".npy", ".npz", ".safetensors", ".csv", ".pb"})));
}

void fuzz_stored(const std::string& bytes) { use(load(as_file(bytes, {".hdfg", ".txtpb", ".json"}))); }

void fuzz_model(const std::string& bytes) { use(load(as_file(bytes, {".onnx", ".pb", ".pbtxt"}))); }

void (*chosen_parser)(const std::string&) = nullptr;

}  // namespace
}  // namespace hdfg

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::map<std::string_view, void (*)(const std::string&)> parsers = {
      {"--parser=expression", hdfg::fuzz_expression},
      {"--parser=design", hdfg::fuzz_design},
      {"--parser=tensor", hdfg::fuzz_tensor},
      {"--parser=stored", hdfg::fuzz_stored},
      {"--parser=model", hdfg::fuzz_model}};
  for (const char* word : std::span(*argv, static_cast<size_t>(*argc))) {
    if (parsers.contains(word)) hdfg::chosen_parser = parsers.at(word);
  }
  hdfg::ensure(hdfg::chosen_parser != nullptr, "--parser= names expression, design, tensor, stored or model");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    if (size > 0) hdfg::chosen_parser(std::string(data, data + size));
  } catch (const hdfg::Error& error) {
    static_cast<void>(error.what());  // Rendering reads the source again.
  }
  return 0;
}
