#include "hdfg/io/source_cursor.h"

#include <algorithm>

#include "hdfg/io/utf8.h"

namespace hdfg {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

bool is_control(char byte) {
  return static_cast<unsigned char>(byte) < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
}

/// By its byte order mark, or by the zero byte that an ASCII character has beside it.
bool is_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         (text.size() > 3 && ((text[0] == 0 && text[2] == 0) != (text[1] == 0 && text[3] == 0)));
}

}  // namespace

Location SourceCursor::locate(size_t offset) {
  const std::string_view all = text();
  offset = std::min(offset, all.size());
  if (offset < offset_) {
    line_ -= static_cast<int>(std::ranges::count(all.substr(offset, offset_ - offset), '\n'));
    offset_ = all.substr(0, offset).rfind('\n') + 1;  // `npos` wraps to the start.
    column_ = 1;
  }
  for (; offset_ < offset; ++offset_) {
    if (all[offset_] == '\n') {
      ++line_;
      column_ = 1;
    } else if (starts_character(all[offset_])) {
      ++column_;
    }
  }
  return {source_, line_, column_};
}

void require_text(const std::shared_ptr<const Source>& source) {
  const std::string& text = source->text;
  if (is_utf16(text)) throw Error({source}, "this file is UTF-16; save it as UTF-8");
  const auto control = static_cast<size_t>(std::ranges::find_if(text, is_control) - text.begin());
  const size_t bad = std::min(control, find_invalid_utf8(text));
  if (bad == text.size()) return;
  // The excerpt stops before the byte, which a terminal could not show.
  SourceCursor cursor(std::make_shared<const Source>(Source{source->path, text.substr(0, bad)}));
  const auto byte = static_cast<unsigned char>(text[bad]);
  if (bad == control)
    throw Error(cursor.locate(bad), "a text file cannot hold the control byte {:#04x}", byte);
  throw Error(cursor.locate(bad), "byte {:#04x} is not valid UTF-8; save the file as UTF-8", byte);
}

}  // namespace hdfg
