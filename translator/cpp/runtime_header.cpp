#include "translator/cpp/runtime_header.h"

#include "hdfg/diagnostic.h"
#include "hdfg/resources.h"

namespace hdfg::cpp {
namespace {

/// Appends a file of translator/runtime, after those that it includes.
void add_runtime_file(const std::string& file, std::set<std::string>& done, std::string& text) {
  constexpr std::string_view kInclude = "#include \"translator/runtime/";
  if (!done.insert(file).second) return;
  const std::optional<std::string_view> resource = find_resource("translator/runtime/" + file);
  ensure(resource.has_value(), "each run-time header is a resource");
  std::string own = "\n";
  for (std::string_view rest = *resource; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.starts_with(kInclude)) {
      add_runtime_file(std::string(line.substr(kInclude.size(), line.size() - kInclude.size() - 1)), done,
                       text);
    } else if (line != "#pragma once" && !(line.empty() && own.ends_with("\n\n"))) {
      own.append(line).push_back('\n');
    }
  }
  text += own;
}

}  // namespace

std::string write_runtime(const std::set<std::string>& files, const std::string& source) {
  std::string text = fmt::format(
      "// The run-time support of {}, which alone includes it. Written by hdfg.\n#pragma once\n", source);
  std::set<std::string> done;
  add_runtime_file("compiler.h", done, text);
  for (const std::string& file : files) add_runtime_file(file, done, text);
  return text;
}

}  // namespace hdfg::cpp
