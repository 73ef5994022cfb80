#include "translator/target/output_file.h"

#include <algorithm>
#include <filesystem>

#include "hdfg/io/tensor_formats.h"

namespace hdfg {

void OutputFile::append(std::string_view more) {
  Tensor& part = tail.emplace_back(DType::U8, Sizes{std::ssize(more)});
  std::ranges::copy(std::as_bytes(std::span(more)), part.mutable_bytes().begin());
}

void OutputFile::join() {
  size_t size = bytes.size();
  for (const Tensor& part : tail) size += part.bytes().size();
  bytes.reserve(size);
  for (const Tensor& part : tail) bytes += bytes_of(part);
  tail.clear();
}

FileToWrite OutputFile::in(const std::string& folder) const {
  FileToWrite file{std::filesystem::path(folder) / name, bytes};
  for (const Tensor& part : tail) file.more.push_back(bytes_of(part));
  return file;
}

}  // namespace hdfg
