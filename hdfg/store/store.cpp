#include "hdfg/store/store.h"

#include "hdfg/io/files.h"
#include "hdfg/io/yaml_tree.h"
#include "hdfg/store/messages.h"
#include "hdfg/verify.h"

namespace hdfg {

std::optional<StoredFormat> stored_format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".hdfg") return StoredFormat::Binary;
  if (extension == ".txtpb") return StoredFormat::Text;
  if (extension == ".json") return StoredFormat::Json;
  return std::nullopt;
}

std::string encode_program(const Program& program, StoredFormat format) {
  stored::Program message;
  message.set_format_version(kStoredFormatVersion);
  write_graphs(program, /*with_text=*/format != StoredFormat::Binary, message);
  return spell_message(message, format);
}

std::string encode_templates(const Module& design, StoredFormat format, const std::string& path) {
  stored::Program message;
  message.set_format_version(kStoredFormatVersion);
  write_templates(design, path, message);
  return spell_message(message, format);
}

Stored decode_stored(std::string_view bytes, StoredFormat format, const std::string& path) {
  try {
    stored::Program message;
    parse_message(bytes, format, path, message);
    if (message.has_design()) return read_templates(message, path);
    Program program = read_graphs(message);
    verify(program);
    return program;
  } catch (const InternalError& broken_rule) {
    throw Error(whole_file(path), "{}", damaged(broken_rule.what()).diagnostic().main.message);
  } catch (Error& error) {
    error.locate(whole_file(path));
    throw;
  }
}

Stored read_stored(const std::string& path) {
  const std::optional<StoredFormat> format = stored_format_of(path);
  if (!format) throw Error(whole_file(path), "a stored graph is a .hdfg, .txtpb or .json file");
  if (*format == StoredFormat::Binary)
    return decode_stored(read_file(path, kProtobufFileLimit), *format, path);
  return decode_stored(read_source(path, kProtobufFileLimit)->text, *format, path);
}

}  // namespace hdfg
