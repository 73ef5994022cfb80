#include "frontends/onnx/model_file.h"

#include <fcntl.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <limits>
#include <system_error>

#include "frontends/model/foreign_file.h"
#include "hdfg/diagnostic.h"
#include "hdfg/io/files_read.h"

namespace hdfg::importing {
namespace {

constexpr int kBlockBytes = 1 << 16;
constexpr size_t kHeadBytes = 256;

/// A TensorProto starts with its sizes in field 1, then a number in field 2, where a model has text.
bool is_lone_tensor(std::string_view head) {
  google::protobuf::io::CodedInputStream fields(reinterpret_cast<const uint8_t*>(head.data()),
                                                static_cast<int>(head.size()));
  constexpr uint32_t kSizeTag = 0x08;
  constexpr uint32_t kTypeTag = 0x10;
  uint32_t tag = fields.ReadTag();
  for (uint64_t size = 0; tag == kSizeTag && fields.ReadVarint64(&size);) tag = fields.ReadTag();
  return tag == kTypeTag;
}

/// Why a file that starts with `head` gave no model.
std::string diagnose(std::string_view head) {
  if (head.empty()) return "this file is empty";
  const auto foreign = [](std::string_view what) {
    return fmt::format("this is not an ONNX model: it is {}", what);
  };
  if (const auto format = foreign_format(head)) return foreign(*format);
  if (is_text(head) || head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return foreign("text, where the binary form that `onnx.save` writes is needed");
  }
  if (is_lone_tensor(head)) return foreign("a single tensor (a TensorProto)");
  // A list of nodes in field 1, where a model has a number.
  if (head.starts_with('\x0a')) return foreign("a bare graph; if it is a TensorFlow GraphDef, name it .pb");
  if (head.starts_with('\x08')) return "this ONNX model is cut short or damaged";
  return "this is not an ONNX model, or it is damaged";
}

Error cannot_read_model(int reason) {
  return {{}, "cannot read this file: {}", std::generic_category().message(reason)};
}

}  // namespace

onnx::ModelProto parse_onnx_file(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw cannot_read_model(errno);
  google::protobuf::io::FileInputStream stream(descriptor, kBlockBytes);
  stream.SetCloseOnDelete(true);
  FilesRead::note(path);
  std::error_code has_no_size;
  if (std::filesystem::file_size(path, has_no_size) > std::numeric_limits<int32_t>::max() && !has_no_size)
    throw Error({}, "an ONNX model cannot be larger than 2 GiB; save its weights as external data");

  std::string head;
  const void* block = nullptr;
  if (int size = 0; stream.Next(&block, &size)) {
    head.assign(static_cast<const char*>(block), std::min(static_cast<size_t>(size), kHeadBytes));
    stream.BackUp(size);
  }
  onnx::ModelProto model;
  const bool parsed = model.ParseFromZeroCopyStream(&stream);
  if (stream.GetErrno() != 0) throw cannot_read_model(stream.GetErrno());
  if (parsed && model.has_graph()) return model;
  throw Error({}, "{}", diagnose(head));
}

}  // namespace hdfg::importing
