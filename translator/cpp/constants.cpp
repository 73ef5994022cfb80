#include "translator/cpp/constants.h"

#include <cstring>

#include "hdfg/io/tensor_formats.h"
#include "translator/runtime/weights.h"

namespace hdfg::cpp {
namespace {

/// Long arrays are slow to compile, and nobody reads them.
constexpr int64_t kLongestArray = 1024;
constexpr int64_t kMostElementsInSource = 32768;

Tensor weights_mark() {
  Tensor mark(DType::U8, {sizeof rt::kWeightsMark});
  std::memcpy(mark.mutable_bytes().data(), rt::kWeightsMark, sizeof rt::kWeightsMark);
  return mark;
}

/// Appends each constant with zeros up to the next one's offset, and gives the checksum of all that.
uint64_t append_region(const loops::Module& module, const loops::Region& region, std::vector<Tensor>& file) {
  auto sum = static_cast<uint64_t>(region.bytes);
  for (const auto& [buffer, offset] : region.offsets) {
    const std::string_view bytes = bytes_of(file.emplace_back(module.buffer(buffer).data));
    const size_t whole = bytes.size() / loops::kAlignment * loops::kAlignment;
    sum = rt::checksum(bytes.data(), whole, sum);
    if (whole == bytes.size()) continue;
    std::string last(bytes.substr(whole));
    last.resize(loops::kAlignment);
    sum = rt::checksum(last.data(), last.size(), sum);
    file.emplace_back(DType::U8, Sizes{static_cast<int64_t>(whole + last.size() - bytes.size())});
  }
  return sum;
}

}  // namespace

Constants place_constants(const loops::Module& module) {
  const std::set<loops::BufferId> lasting = used_after_setup(module);
  std::set<loops::BufferId> used = uses_of(module, module.setup).all;
  used.insert(lasting.begin(), lasting.end());
  Constants constants;
  std::set<loops::BufferId> passing;
  int64_t room = kMostElementsInSource;
  for (const loops::BufferId buffer : used) {
    if (module.buffer(buffer).storage != loops::Storage::Constant) continue;
    const int64_t size = module.buffer(buffer).data.size();
    if (size <= std::min(kLongestArray, room)) {
      room -= size;
      constants.in_source.push_back(buffer);
    } else if (lasting.contains(buffer)) {
      constants.in_file.append(module, buffer);
    } else {
      passing.insert(buffer);
    }
  }
  if (constants.in_file.offsets.empty() && passing.empty()) return constants;
  constants.file = {weights_mark()};
  constants.checksum = append_region(module, constants.in_file, constants.file);
  for (size_t step = 0; step < module.setup.size(); ++step) {
    for (const loops::BufferId buffer : uses_of(module, {module.setup[step]}).all) {
      if (passing.erase(buffer) == 0) continue;
      loops::Region alone;
      alone.append(module, buffer);
      constants.passing.push_back({buffer, step, alone.bytes, append_region(module, alone, constants.file)});
    }
  }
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
