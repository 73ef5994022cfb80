// A YAML document as a tree of text that remembers where each character came from.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hdfg/located_text.h"

namespace hdfg {

struct FileLimit;
struct YamlNode;
using YamlPtr = std::shared_ptr<const YamlNode>;

struct YamlEntry {
  LocatedText key;
  YamlPtr value;
};

/// Scalars are always text: `null`, `on` and `010` stay as typed. Aliases share their anchor's node, merge
/// keys are already merged, and a repeated key has been refused.
struct YamlNode {
  enum class Form : uint8_t { Empty, Scalar, List, Mapping };

  Form form = Form::Empty;
  Location at = {};      ///< An empty value is placed at its key or dash.
  bool is_flow = false;  ///< A list or mapping written in brackets.
  LocatedText scalar = {};
  std::vector<YamlPtr> items = {};
  std::vector<YamlEntry> entries = {};  ///< In the file's order.
};

/// Reads a text file whole, less any byte order mark. Throws Error unless it is valid UTF-8.
[[nodiscard]] std::shared_ptr<const Source> read_source(const std::string& path, const FileLimit& limit);
/// The same for YAML.
[[nodiscard]] std::shared_ptr<const Source> read_source(const std::string& path);

/// Parses the one document of `source`. Throws a located Error, which says how to mend the common slips.
[[nodiscard]] YamlPtr parse_yaml(const std::shared_ptr<const Source>& source);

}  // namespace hdfg
