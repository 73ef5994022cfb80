#include "translator/cpp/constants.h"

#include <cstring>

#include "hdfg/io/tensor_formats.h"
#include "translator/runtime/weights.h"

namespace hdfg::cpp {
namespace {

/// Long arrays are slow to compile, and nobody reads them.
constexpr int64_t kLongestArray = 1024;
constexpr int64_t kMostElementsInSource = 32768;

/// The mark, then each constant with zeros up to the next one's offset.
void fill_file(const loops::Module& module, Constants& constants) {
  constants.checksum = static_cast<uint64_t>(constants.in_file.bytes);
  Tensor mark(DType::U8, {sizeof rt::kWeightsMark});
  std::memcpy(mark.mutable_bytes().data(), rt::kWeightsMark, sizeof rt::kWeightsMark);
  constants.file = {mark};
  const auto add = [&](const std::string_view bytes) {
    constants.checksum = rt::checksum(bytes.data(), bytes.size(), constants.checksum);
  };
  for (const auto& [buffer, offset] : constants.in_file.offsets) {
    const std::string_view bytes = bytes_of(constants.file.emplace_back(module.buffer(buffer).data));
    const size_t whole = bytes.size() / loops::kAlignment * loops::kAlignment;
    add(bytes.substr(0, whole));
    if (whole == bytes.size()) continue;
    std::string last(bytes.substr(whole));
    last.resize(loops::kAlignment);
    add(last);
    constants.file.emplace_back(DType::U8, Sizes{static_cast<int64_t>(whole + last.size() - bytes.size())});
  }
}

}  // namespace

Constants place_constants(const loops::Module& module) {
  std::set<loops::BufferId> used;
  for (const loops::Body* body : {&module.setup, &module.reset, &module.run})
    used.merge(uses_of(module, *body).all);
  Constants constants;
  int64_t room = kMostElementsInSource;
  for (const loops::BufferId buffer : used) {
    if (module.buffer(buffer).storage != loops::Storage::Constant) continue;
    const int64_t size = module.buffer(buffer).data.size();
    if (size <= std::min(kLongestArray, room)) {
      room -= size;
      constants.in_source.push_back(buffer);
    } else {
      constants.in_file.append(module, buffer);
    }
  }
  if (!constants.in_file.offsets.empty()) fill_file(module, constants);
  return constants;
}

Code array_definition(const std::string& name, const Tensor& data, ExprPrinter& exprs) {
  constexpr size_t kLineLength = 100;
  const bool as_bits = is_stored_as_bits(data.type());
  std::vector<std::string> lines(1);
  for (int64_t offset = 0; offset < data.size(); ++offset) {
    const Scalar element = data.at(offset);
    const std::string text = as_bits ? fmt::format("{:#06x}", to_half_bits(element.real, element.type))
                                     : exprs.literal(element, false).text;
    if (lines.back().size() + text.size() > kLineLength) lines.emplace_back();
    lines.back() += (lines.back().empty() ? "" : " ") + text + (offset + 1 < data.size() ? "," : "");
  }
  const std::string head = fmt::format("const {} {}[{}] =", as_bits ? "uint16_t" : exprs.type(data.type()),
                                       name, std::max<int64_t>(data.size(), 1));
  Code code;
  Code elements;
  for (const std::string& line : lines) elements.add(line);
  if (head.size() + lines[0].size() <= kLineLength && lines.size() == 1) {
    code.line("{} {{{}}};", head, lines[0]);
  } else {
    code.block(head, elements, ";");
  }
  return code;
}

}  // namespace hdfg::cpp
