#include "frontends/model/foreign_file.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace hdfg::importing {
namespace {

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
    FileSignature{4, {"\0\0\0\0{", 5}, "a safetensors file, which holds weights and no graph"},
};

}  // namespace

std::optional<std::string_view> foreign_format(std::string_view head) {
  for (const FileSignature& signature : kSignatures) {
    if (head.substr(std::min(signature.offset, head.size())).starts_with(signature.bytes))
      return signature.what;
  }
  return std::nullopt;
}

bool is_text(std::string_view bytes) {
  return std::ranges::none_of(bytes,
                              [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; });
}

}  // namespace hdfg::importing
