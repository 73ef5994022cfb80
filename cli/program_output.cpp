#include "cli/program_output.h"

#include <filesystem>

#include "hdfg/io/tensor_file.h"
#include "hdfg/print/listing.h"
#include "hdfg/store/store.h"

namespace hdfg {

std::string tensor_file_beside(const std::string& path) {
  return std::filesystem::path(path).replace_extension(".values.safetensors").filename();
}

void write_yaml(const WrittenDesign& written, const std::string& path, const DesignOptions& design) {
  const std::string tensor_file = std::filesystem::path(path).replace_filename(tensor_file_beside(path));
  const std::string tensors = encode_tensors(written.tensors, tensor_file);
  std::vector<FileToWrite> files = {{path, written.yaml}};
  if (!written.tensors.empty()) files.push_back({tensor_file, tensors});
  design.write(files);
}

void write_program(const Program& program, const std::string& path, const DesignOptions& design) {
  if (path.empty()) return print_result(listing(program));
  if (const auto format = stored_format_of(path)) return design.write(path, encode_program(program, *format));
  if (extension_of(path) == ".txt") return design.write(path, listing(program));
  write_yaml(write_design(program, tensor_file_beside(path)), path, design);
}

}  // namespace hdfg
