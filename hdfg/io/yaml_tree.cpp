#include "hdfg/io/yaml_tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <optional>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "hdfg/io/files.h"
#include "hdfg/io/source_cursor.h"
#include "hdfg/io/utf8.h"
#include "hdfg/io/yaml_scalar.h"

namespace hdfg {
namespace {

using Form = YamlNode::Form;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
/// Below yaml-cpp's own limit, whose message is "bad file".
constexpr size_t kMaxDepth = 400;
/// The nodes that aliases may add to a document. Long text counts as several.
constexpr size_t kMaxAliasedNodes = 1'000'000;
constexpr size_t kBytesPerNode = 64;

/// A finished node, with the extent that it has once its aliases are expanded.
struct Subtree {
  YamlPtr node;
  size_t size = 1;
  size_t depth = 0;
};

/// A list or mapping whose end is still to come.
struct OpenNode {
  YamlNode node;
  YAML::anchor_t anchor;
  size_t size = 1;
  size_t depth = 1;
  std::optional<LocatedText> key = {};  ///< Of the entry whose value is next.
};

void refuse_repeats(const std::vector<YamlEntry>& entries) {
  if (entries.size() < 2) return;
  std::unordered_map<std::string_view, const Location*> seen(entries.size());
  for (const YamlEntry& entry : entries) {
    const auto [first, is_new] = seen.emplace(entry.key.text, &entry.key.at);
    if (is_new) continue;
    Error error(entry.key.at, "the key '{}' is repeated", entry.key.text);
    error.note(*first->second, "it first appears here");
    throw error;
  }
}

/// Replaces `<<` by the entries that it brings. The mapping's own keys win, then the earlier merge.
void apply_merge(std::vector<YamlEntry>& entries) {
  const auto merge = std::ranges::find_if(entries, [](const YamlEntry& e) { return e.key.text == "<<"; });
  if (merge == entries.end()) return;
  std::unordered_set<std::string_view> taken;
  for (const YamlEntry& entry : entries) taken.insert(entry.key.text);
  std::vector<YamlEntry> merged;
  for (const YamlPtr& from :
       merge->value->form == Form::List ? merge->value->items : std::vector{merge->value}) {
    if (from->form != Form::Mapping)
      throw Error(merge->key.at, "'<<' merges a mapping, or a list of mappings");
    for (const YamlEntry& entry : from->entries) {
      if (taken.insert(entry.key.text).second) merged.push_back(entry);
    }
  }
  entries.insert(entries.erase(merge), merged.begin(), merged.end());
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const std::shared_ptr<const Source>& source)
      : cursor_(source), text_(source->text), start_(text_.starts_with(kByteOrderMark) ? 3 : 0) {}

  [[nodiscard]] YamlPtr root() {
    return root_ ? root_ : std::make_shared<const YamlNode>(YamlNode{.at = cursor_.locate(0)});
  }

  /// yaml-cpp's complaint in the user's terms.
  [[nodiscard]] Error explain(const YAML::Exception& failure) {
    const std::string& reason = failure.msg;
    size_t offset = failure.mark.is_null() ? consumed_ : offset_of(failure.mark);
    if (reason == YAML::ErrorMsg::EOF_IN_SCALAR || reason == YAML::ErrorMsg::DOC_IN_SCALAR) {
      return {cursor_.locate(text_.find_first_of("\"'", consumed_)), "this quote is never closed"};
    }
    // The end of the file is no place to point at: show where the text stops.
    if (offset >= text_.size()) offset = text_.find_last_not_of(" \t\r\n") + 1;
    Error error(cursor_.locate(offset), "not valid YAML: {}{}", reason, advice(reason, offset));
    if (long_quote_) error.note(*long_quote_, "this quote runs over several lines; is its end missing?");
    return error;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (!root_) return;
    const size_t offset = offset_of(mark);
    if (text_.substr(offset).starts_with("---")) {
      throw Error(cursor_.locate(offset), "a second YAML document starts here; a file holds only one");
    }
    throw Error(cursor_.locate(offset),
                "this is outside the YAML document; is it indented less than the file's first line?");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t marked = offset_of(mark);
    const size_t offset = anchor == YAML::NullAnchor ? marked : skip_properties(text_, marked);
    const std::string_view word = null_spelling(offset);
    if (!word.empty()) return add_scalar(std::string(word), offset, anchor);
    add({std::make_shared<const YamlNode>(YamlNode{.at = place_of_empty(marked)})}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    consumed_ = offset_of(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Error(cursor_.locate(consumed_), "this alias is inside its own anchor, so it would never end");
    }
    aliased_nodes_ += found->second.size;
    if (aliased_nodes_ > kMaxAliasedNodes) {
      throw Error(cursor_.locate(consumed_), "aliases expand past the limit of {} nodes", kMaxAliasedNodes);
    }
    check_depth(found->second.depth, consumed_);
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const size_t offset = skip_properties(text_, offset_of(mark));
    refuse_tag(tag, offset_of(mark), offset);
    add_scalar(value, offset, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Form::List, mark, tag, anchor, style);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Form::Mapping, mark, tag, anchor, style);
  }
  void OnMapEnd() override {
    refuse_repeats(open_.back().node.entries);
    apply_merge(open_.back().node.entries);
    close();
  }

 private:
  [[nodiscard]] size_t offset_of(const YAML::Mark& mark) const {
    return std::min(start_ + static_cast<size_t>(mark.pos), text_.size());
  }
  [[nodiscard]] bool wants_key() const {
    return !open_.empty() && open_.back().node.form == Form::Mapping && !open_.back().key;
  }
  [[nodiscard]] bool in_flow() const { return !open_.empty() && open_.back().node.is_flow; }

  /// The word at `offset`, if it is a whole `null`. An empty value is marked at whatever comes next, which
  /// may be a key that starts with the same letters.
  [[nodiscard]] std::string_view null_spelling(size_t offset) const {
    for (const std::string_view word : {"null", "Null", "NULL", "~"}) {
      if (!text_.substr(offset).starts_with(word)) continue;
      const size_t next = text_.find_first_not_of(" \t", offset + word.size());
      const std::string_view ends = in_flow() ? "\r\n#,]}" : "\r\n#";
      if (wants_key() || next == std::string_view::npos || ends.find(text_[next]) != std::string_view::npos) {
        return word;
      }
    }
    return {};
  }

  Location place_of_empty(size_t marked) {
    if (!open_.empty()) {
      const OpenNode& parent = open_.back();
      if (parent.key) return parent.key->at;
      if (parent.node.form == Form::List && !parent.node.is_flow) return cursor_.locate(next_dash(marked));
    }
    return cursor_.locate(marked);
  }

  /// The last dash before `end` that is in no comment and comes after what has been read.
  size_t next_dash(size_t end) {
    size_t dash = end;
    for (; consumed_ < end; ++consumed_) {
      if (text_[consumed_] == '-') dash = consumed_;
      if (text_[consumed_] == '#') consumed_ = std::min(text_.find('\n', consumed_), end - 1);
    }
    return dash;
  }

  /// YAML's own tags say nothing that we need. Any other has swallowed a `!` that was meant as an operator.
  void refuse_tag(const std::string& tag, size_t begin, size_t end) {
    const std::string_view properties = text_.substr(begin, end - begin);
    const size_t bang = properties.substr(0, properties.find('#')).find('!');
    if (bang == std::string_view::npos || tag.starts_with("tag:yaml.org,")) return;
    throw Error(cursor_.locate(begin + bang), "YAML reads '!' as a tag; to negate a condition, write 'not'");
  }

  void check_depth(size_t below, size_t offset) {
    if (open_.size() + below <= kMaxDepth) return;
    throw Error(cursor_.locate(offset), "lists and mappings are nested past the limit of {} levels",
                kMaxDepth);
  }

  [[nodiscard]] std::string_view advice(const std::string& reason, size_t offset) const {
    namespace message = YAML::ErrorMsg;
    const size_t line = text_.substr(0, offset).rfind('\n') + 1;
    const std::string_view indent = text_.substr(line, text_.find_first_not_of(" \t", line) - line);
    if (indent.find('\t') != std::string_view::npos) return "; indent with spaces, not tabs";
    if (text_.substr(line).starts_with("```")) return "; remove this fence, which belongs to Markdown";
    // YAML takes the line for text, and trips at the next.
    if (text_.substr(0, text_.find('\n', offset)).find(":\u00a0") != std::string_view::npos)
      return "; a no-break space (U+00A0) follows a colon here or above; retype it as a plain one";
    if (reason == message::END_OF_SEQ_FLOW || reason == message::END_OF_MAP_FLOW) {
      return "; if an item between these brackets holds brackets itself, quote it";
    }
    if (reason == message::MAP_VALUE) {
      return "; check the indentation, and if ': ' is part of a statement or a text, quote it";
    }
    if (reason == message::UNKNOWN_TOKEN || reason == message::FLOW_END) {
      return "; if this character is part of a name or a statement, quote it whole";
    }
    if (reason != message::END_OF_MAP && reason != message::END_OF_SEQ) return {};
    if (offset <= line + indent.size()) return "; check the indentation of this line";
    return "; if a statement or a value starts with a quote or a bracket, quote it whole";
  }

  void add_scalar(const std::string& value, size_t offset, YAML::anchor_t anchor) {
    if (!is_utf8(value)) {
      throw Error(cursor_.locate(offset), R"(an escape here gives invalid UTF-8; write it as \uXXXX)");
    }
    consumed_ = offset;
    LocatedText scalar = locate_scalar(value, consumed_, cursor_);
    const bool is_quoted = offset < text_.size() && (text_[offset] == '"' || text_[offset] == '\'');
    const bool is_long = is_quoted && !scalar.runs.empty() && scalar.runs.back().line != scalar.at.line;
    long_quote_ = is_long ? std::optional(scalar.at) : std::nullopt;
    if (wants_key() && anchor == YAML::NullAnchor) {
      open_.back().key = std::move(scalar);
      return;
    }
    YamlNode node{.form = Form::Scalar, .at = scalar.at};
    node.scalar = std::move(scalar);
    add({std::make_shared<const YamlNode>(std::move(node)), 1 + value.size() / kBytesPerNode}, anchor);
  }

  void add(const Subtree& done, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = done;
    if (open_.empty()) {
      root_ = done.node;
      return;
    }
    OpenNode& parent = open_.back();
    parent.size += done.size;
    parent.depth = std::max(parent.depth, done.depth + 1);
    if (parent.node.form == Form::List) {
      parent.node.items.push_back(done.node);
    } else if (parent.key) {
      parent.node.entries.push_back({std::move(*parent.key), done.node});
      parent.key.reset();
    } else if (done.node->form == Form::Scalar) {
      parent.key = done.node->scalar;
    } else {
      throw Error(done.node->at,
                  "YAML reads this as a key, which must be text; if it is a statement, quote it");
    }
  }

  void open(Form form, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    const size_t marked = offset_of(mark);
    consumed_ = skip_properties(text_, marked);
    refuse_tag(tag, marked, consumed_);
    check_depth(1, marked);
    const bool is_flow = style == YAML::EmitterStyle::Flow;
    open_.push_back({{.form = form, .at = cursor_.locate(consumed_), .is_flow = is_flow}, anchor});
  }

  void close() {
    OpenNode done = std::move(open_.back());
    open_.pop_back();
    add({std::make_shared<const YamlNode>(std::move(done.node)), done.size, done.depth}, done.anchor);
  }

  SourceCursor cursor_;
  std::string_view text_;
  size_t start_;         ///< Where yaml-cpp counts from.
  size_t consumed_ = 0;  ///< How far the events so far reach.
  std::vector<OpenNode> open_;
  std::unordered_map<YAML::anchor_t, Subtree> anchors_;
  size_t aliased_nodes_ = 0;
  std::optional<Location> long_quote_;  ///< The last scalar, if it is quoted and has several lines.
  YamlPtr root_;
};

}  // namespace

std::shared_ptr<const Source> read_source(const std::string& path) {
  return read_source(path, kYamlFileLimit);
}

std::shared_ptr<const Source> read_source(const std::string& path, const FileLimit& limit) {
  std::string text = read_file(path, limit);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  // A lone carriage return ends a line in the user's editor, but not for yaml-cpp.
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  auto source = std::make_shared<const Source>(Source{path, std::move(text)});
  require_text(source);
  return source;
}

YamlPtr parse_yaml(const std::shared_ptr<const Source>& source) {
  require_text(source);
  TreeBuilder builder(source);
  std::istringstream stream(source->text);
  try {
    YAML::Parser parser(stream);
    // The builder refuses a second document. Never loop here: after some slips, empty ones follow for ever.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& failure) {
    throw builder.explain(failure);
  }
  return builder.root();
}

}  // namespace hdfg
