#include "frontends/onnx/model_file.h"

#include <fcntl.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <limits>
#include <system_error>

#include "hdfg/diagnostic.h"

namespace hdfg::importing {
namespace {

using namespace std::string_view_literals;

constexpr int kBlockBytes = 1 << 16;
constexpr size_t kHeadBytes = 256;

struct FileSignature {
  size_t offset;
  std::string_view bytes;
  std::string_view what;
};

constexpr std::array kSignatures = {
    FileSignature{0, "version https://git-lfs", "a Git LFS pointer; fetch the model with `git lfs pull`"},
    FileSignature{0, "PK\x03\x04",
                  "a zip archive, such as a PyTorch or Keras checkpoint; export that to ONNX"},
    FileSignature{0, "\x80", "a Python pickle, such as a PyTorch checkpoint; export that to ONNX"},
    FileSignature{0, "\x89HDF", "an HDF5 file, such as a Keras checkpoint; export that to ONNX"},
    FileSignature{0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    FileSignature{0, "\x93NUMPY", "a NumPy array"},
    FileSignature{0, "GGUF", "a GGUF file"},
    FileSignature{4, "TFL3", "a TensorFlow Lite model"},
    FileSignature{4, "ORTM", "in ONNX Runtime's own format; use the model that it was converted from"},
    FileSignature{4, "\0\0\0\0{"sv, "a safetensors file, which holds weights and no graph"},
};

bool is_text(std::string_view head) {
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return true;
  return std::ranges::none_of(head, [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; });
}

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
  for (const FileSignature& signature : kSignatures) {
    if (head.substr(std::min(signature.offset, head.size())).starts_with(signature.bytes)) {
      return foreign(signature.what);
    }
  }
  if (is_text(head)) return foreign("text, where the binary form that `onnx.save` writes is needed");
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
  if (::lseek(descriptor, 0, SEEK_END) > std::numeric_limits<int32_t>::max() && head.starts_with('\x08')) {
    throw Error({}, "an ONNX model cannot be larger than 2 GiB; save its weights as external data");
  }
  throw Error({}, "{}", diagnose(head));
}

}  // namespace hdfg::importing
